package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

type exportClicksInput struct {
	Format clicks.Format `query:"format" default:"jsonl" enum:"jsonl,csv,parquet"`
	Code   string        `query:"code" doc:"Only this link's clicks. domain then says which link it is."`
	Owner  string        `query:"owner" doc:"An admin gets everybody's clicks, unless this is given."`
	ClickParams
	ManyLinksFilterParams
}

func (a *API) exportClicks(ctx context.Context, p auth.Principal, in *exportClicksInput) (*huma.StreamResponse, error) {
	// Once the stream has begun, an error can no longer be sent as a problem.
	export, err := a.prepareClickExport(ctx, p, in)
	if err != nil {
		return nil, err
	}
	reqlog.FromContext(ctx).Fail(export.AuditErr)
	stream := func(humaCtx huma.Context) {
		defer export.Close()
		_, w := humago.Unwrap(humaCtx)
		httpx.Stream(ctx, w, binaryContentType(ctx, in.Format.ContentType()), in.Format.Disposition(), func() error {
			// An export may take longer than httpx.RequestTimeout.
			_, err := export.Stream(context.WithoutCancel(ctx), w)
			return err
		})
	}
	return &huma.StreamResponse{Body: stream}, nil
}

func (a *API) prepareClickExport(ctx context.Context, p auth.Principal, in *exportClicksInput) (*clicks.Export, error) {
	if !in.values.Has("code") {
		return a.Clicks.Export(ctx, p, in.Owner, in.query(in.Filter()), in.Format)
	}
	ref, err := in.ref()
	if err != nil {
		return nil, err
	}
	l, err := a.Links.Get(ctx, p, ref)
	if err != nil {
		return nil, err
	}
	return a.Clicks.ExportOfLink(ctx, p, l, in.query(in.FilterParams.Filter()), in.Format)
}

// ref returns the link that the parameters code and domain name.
func (in *exportClicksInput) ref() (link.Ref, error) {
	switch {
	case in.Code == "":
		return link.Ref{}, errs.Invalid("code", "is empty; leave it out to export the clicks of all links")
	case in.Owner != "":
		return link.Ref{}, errs.Invalid("owner", "chooses among many links, so it cannot go with code")
	case len(in.values[stats.FilterDomain]) > 1:
		return link.Ref{}, errs.Invalid("domain", "a link has one domain; leave out code to filter by several")
	}
	return link.Ref{Domain: in.values.Get(stats.FilterDomain), Code: in.Code}, nil
}
