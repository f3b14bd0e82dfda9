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
	"atajo/internal/service/transfer"
)

func (a *API) addTransferRoutes() {
	add(a, operation{id: "importLinks", route: "POST /api/import", summary: "Import a file of links"}, a.importLinks)
	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	add(a, operation{id: "exportLinks", route: "GET /api/export", summary: "Export links", content: map[string]*huma.MediaType{
		transfer.JSONLines.ContentType(): text, "text/csv": text,
	}}, a.exportLinks)
}

// fileBody gives an input a body of any bytes.
type fileBody struct {
	file io.ReaderAt
	size int64
}

func (*fileBody) describe(huma.Registry) *huma.RequestBody {
	return &huma.RequestBody{
		Required: true, Description: "The file itself, of 64 MiB at most: CSV, .xlsx, JSON, JSON Lines, " +
			"a YOURLS dump, _redirects or a list of URLs. Several pages of JSON may follow each other.",
		Content: map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}
}

// read makes no copy of a body that is in memory already.
func (b *fileBody) read(r *http.Request) error {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return httpx.NewError(http.StatusBadRequest, "the body is a form; send the file itself, as curl --data-binary @FILE does")
	}
	if file, ok := r.Body.(io.ReaderAt); ok {
		b.file, b.size = file, r.ContentLength
		return nil
	}
	data, err := io.ReadAll(r.Body)
	b.file, b.size = bytes.NewReader(data), int64(len(data))
	return err
}

type importInput struct {
	DryRun      bool   `query:"dryRun" doc:"Report what would happen, and change nothing."`
	KeepDomains bool   `query:"keepDomains" doc:"Put links on the domains that the file names, and add those."`
	Owner       string `query:"owner" doc:"The user who gets the links; the caller unless set."`
	AnyCase     bool   `query:"anyCase" doc:"Whether codes match in any case; as at the source unless set."`
	StripPrefix string `query:"stripPrefix" doc:"A sub-path to drop from the codes, such as /s."`
	AddHTTPS    bool   `query:"addHttps" doc:"Add https:// to targets without a scheme."`

	Columns   []string `query:"column,explode" doc:"FIELD=NAME or FIELD=NUMBER, such as code=Slug. May be repeated."`
	DateOrder string   `query:"dateOrder" doc:"day-first or month-first, for dates such as 03/04/2024."`
	TimeZone  string   `query:"timeZone" doc:"The IANA name of the zone of times that have none; UTC unless set."`
	Encoding  string   `query:"encoding" doc:"For a file that is not in UTF-8, and has no byte-order mark."`
	Separator string   `query:"separator" doc:"comma, semicolon, tab, pipe or none, if the file does not settle it."`

	hasAnyCase bool
	fileBody
}

// read refuses a switch without a value, which huma takes for false: a bare dryRun would import for real.
func (in *importInput) read(r *http.Request) error {
	query := r.URL.Query()
	for _, name := range []string{"dryRun", "keepDomains", "anyCase", "addHttps"} {
		if query.Has(name) && query.Get(name) == "" {
			return errs.Invalid(name, "has no value; write %s=true", name)
		}
	}
	in.hasAnyCase = query.Has("anyCase")
	return in.fileBody.read(r)
}

func (a *API) importLinks(ctx context.Context, c auth.Principal, in *importInput) (*reply[transfer.Report], error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transfer.UploadTimeout)
	defer cancel()
	options := transfer.Options{
		DryRun: in.DryRun, KeepDomains: in.KeepDomains, Owner: in.Owner,
		StripPrefix: in.StripPrefix, AddHTTPS: in.AddHTTPS, Columns: in.Columns,
		DateOrder: in.DateOrder, TimeZone: in.TimeZone, Encoding: in.Encoding, Separator: in.Separator,
	}
	if in.hasAnyCase {
		options.AnyCase = &in.AnyCase
	}
	return replyWith(a.Transfer.Import(ctx, c, []transfer.File{{Content: in.file, Size: in.size}}, options))
}

type exportInput struct {
	Format transfer.Format `query:"format" default:"jsonl" enum:"jsonl,csv"`
}

func (a *API) exportLinks(ctx context.Context, c auth.Principal, in *exportInput) (*huma.StreamResponse, error) {
	if err := transfer.CheckExport(c, in.Format); err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		_, w := humago.Unwrap(reply)
		httpx.Stream(a.Log, w, in.Format.ContentType(), in.Format.Disposition(), func() error {
			reply.SetStatus(http.StatusOK) // for the metrics
			return a.Transfer.Export(context.WithoutCancel(ctx), c, w, in.Format)
		})
	}}, nil
}
