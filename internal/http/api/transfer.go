package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
)

func (a *API) registerTransferRoutes() {
	register(a, route{
		id:      "importLinks",
		pattern: "POST /api/import",
		summary: "Import a file of links",
		needs:   authz.ImportLinks,
	}, withQuota(a, a.importLinks, ownerOfImport))

	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	register(a, route{
		id:      "exportLinks",
		pattern: "GET /api/export",
		summary: "Export links",
		needs:   authz.ExportLinks,
		content: map[string]*huma.MediaType{transfer.JSONLines.ContentType(): text, "text/csv": text},
	}, a.exportLinks)
}

// fileBody gives an input a body that is a file to import.
type fileBody struct {
	file io.ReaderAt
	size int64
}

func (*fileBody) describeBody(huma.Registry) *huma.RequestBody {
	return &huma.RequestBody{
		Required: true,
		Description: "The file itself, of 64 MiB at most: CSV, .xlsx, JSON, JSON Lines, " +
			"a YOURLS dump, _redirects or a list of URLs. Several pages of JSON may follow each other.",
		Content: map[string]*huma.MediaType{
			"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		},
	}
}

func (b *fileBody) readBody(r *http.Request) error {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return httpx.NewError(http.StatusBadRequest,
			"the body is a form; send the file itself, as curl --data-binary @FILE does")
	}
	// Package server provides a body that is already in memory, and need not be copied.
	if file, ok := r.Body.(io.ReaderAt); ok {
		b.file = file
		b.size = r.ContentLength
		return nil
	}
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	b.file = bytes.NewReader(data)
	b.size = int64(len(data))
	return nil
}

type importInput struct {
	DryRun      bool   `query:"dryRun" doc:"Report what would happen, and change nothing."`
	KeepDomains bool   `query:"keepDomains" doc:"Put links on the domains that the file names, and add those."`
	Owner       string `query:"owner" doc:"The user or team that gets the links; the caller unless set."`
	AnyCase     bool   `query:"anyCase" doc:"Whether codes match in any case; as at the source unless set."`
	StripPrefix string `query:"stripPrefix" doc:"A sub-path to drop from the codes, such as /s."`
	AddHTTPS    bool   `query:"addHttps" doc:"Add https:// to targets without a scheme."`

	Columns   []string `query:"column,explode" doc:"FIELD=NAME or FIELD=NUMBER, such as code=Slug. May be repeated."`
	DateOrder string   `query:"dateOrder" doc:"day-first or month-first, for dates such as 03/04/2024."`
	TimeZone  string   `query:"timeZone" doc:"The IANA name of the zone of times that have none; UTC unless set."`
	Encoding  string   `query:"encoding" doc:"For a file that is not in UTF-8, and has no byte-order mark."`
	Separator string   `query:"separator" doc:"comma, semicolon, tab, pipe or none, if the file does not settle it."`

	// hasAnyCase distinguishes anyCase=false from no anyCase, since huma allows no pointers as parameters.
	hasAnyCase bool
	fileBody
}

// readBody also rejects a boolean parameter without a value. huma takes that for false, so a bare "?dryRun" would
// import for real.
func (in *importInput) readBody(r *http.Request) error {
	query := r.URL.Query()
	for _, name := range []string{"dryRun", "keepDomains", "anyCase", "addHttps"} {
		if query.Has(name) && query.Get(name) == "" {
			return errs.Invalid(name, "has no value; write %s=true", name)
		}
	}
	in.hasAnyCase = query.Has("anyCase")
	return in.fileBody.readBody(r)
}

func (in *importInput) options() transfer.Options {
	options := transfer.Options{
		DryRun:      in.DryRun,
		KeepDomains: in.KeepDomains,
		Owner:       in.Owner,
		StripPrefix: in.StripPrefix,
		AddHTTPS:    in.AddHTTPS,
		Columns:     in.Columns,
		DateOrder:   in.DateOrder,
		TimeZone:    in.TimeZone,
		Encoding:    in.Encoding,
		Separator:   in.Separator,
	}
	if in.hasAnyCase {
		options.AnyCase = &in.AnyCase
	}
	return options
}

func (a *API) importLinks(
	ctx context.Context, p auth.Principal, in *importInput,
) (*jsonResponse[transfer.Report], error) {
	// An import may take longer than httpx.RequestTimeout, so it gets a timeout of its own.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transfer.UploadTimeout)
	defer cancel()
	release, err := a.Transfer.AcquireImportSlot(ctx, p)
	if err != nil {
		return nil, err
	}
	defer release()
	files := []transfer.File{{Content: in.file, Size: in.size}}
	return respond(a.Transfer.Import(ctx, p, files, in.options()))
}

type exportInput struct {
	Format transfer.Format `query:"format" default:"jsonl" enum:"jsonl,csv"`
	Owner  string          `query:"owner" doc:"A user or a team. Unless set, the caller, or everybody for an admin."`
	Search string          `query:"q" doc:"A search, as in the list."`
	Domain string          `query:"domain" doc:"Only the links on this domain; or the domain of the codes."`
	Status string          `query:"status" enum:"active,scheduled,expired,exhausted,disabled,blocked,suspended"`
	Codes  []string        `query:"code,explode" doc:"May be repeated: exactly these links, in place of a filter."`
	LinkFilterParams
}

func (in *exportInput) selection(ctx context.Context) (links.Selection, error) {
	criteria, err := in.criteria(ctx)
	filter := links.SelectionFilter{Search: in.Search, Owner: in.Owner, Status: in.Status, Criteria: criteria}
	// huma drops an empty value, which would export everything.
	codes := ctx.Value(requestKey{}).(*http.Request).URL.Query()["code"]
	return links.NewSelection(refsOf(in.Domain, codes), in.Domain, filter), err
}

func (a *API) exportLinks(ctx context.Context, p auth.Principal, in *exportInput) (*huma.StreamResponse, error) {
	selection, err := in.selection(ctx)
	if err != nil {
		return nil, err
	}
	// Once the stream has begun, an error can no longer be sent as a problem.
	export, err := a.Transfer.ExportSelection(ctx, p, selection, in.Format)
	if err != nil {
		return nil, err
	}
	reqlog.FromContext(ctx).Fail(export.AuditErr)
	stream := func(humaCtx huma.Context) {
		defer export.Close()
		_, w := humago.Unwrap(humaCtx)
		httpx.Stream(ctx, w, in.Format.ContentType(), in.Format.Disposition(), func() error {
			// An export may take longer than httpx.RequestTimeout.
			return export.Stream(context.WithoutCancel(ctx), w)
		})
	}
	return &huma.StreamResponse{Body: stream}, nil
}
