package api

import (
	"bufio"
	"context"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
)

// loadBlocklistPattern is the route whose body is a blocklist.
const loadBlocklistPattern = "PUT /api/blocklists/{name}"

func (a *API) registerBlocklistRoutes() {
	register(a, route{
		id:      "loadBlocklist",
		pattern: loadBlocklistPattern,
		summary: "Load a blocklist, or replace it as a whole",
		needs:   authz.ManageBlocks,
	}, a.loadBlocklist)
	register(a, route{
		id:      "listBlocklists",
		pattern: "GET /api/blocklists",
		summary: "List the blocklists",
		needs:   authz.ManageBlocks,
	}, a.listBlocklists)
	register(a, route{
		id:      "getBlocklist",
		pattern: "GET /api/blocklists/{name}",
		summary: "Get the size of a blocklist, and the bad lines of its last load",
		needs:   authz.ManageBlocks,
	}, a.getBlocklist)
	register(a, route{
		id:      "deleteBlocklist",
		pattern: "DELETE /api/blocklists/{name}",
		summary: "Remove a blocklist with all its entries",
		needs:   authz.ManageBlocks,
		status:  http.StatusNoContent,
	}, a.deleteBlocklist)
}

// Blocklist is the JSON form of a named set of blocks.
type Blocklist struct {
	Name       string      `json:"name" example:"phishing"`
	Entries    int         `json:"entries" doc:"How many different hosts and URLs it blocks."`
	Errors     []LineError `json:"errors" nullable:"false" doc:"The first lines that the last load left out."`
	ErrorCount int         `json:"errorCount" doc:"How many errors the last load had in all."`
	CreatedAt  time.Time   `json:"createdAt"`
	LoadedAt   time.Time   `json:"loadedAt" doc:"The last load."`
	ChangedAt  time.Time   `json:"changedAt" doc:"The last load that added or removed an entry."`
}

// LineError is the JSON form of a line of a blocklist that could not be read.
type LineError struct {
	Line    int    `json:"line" doc:"The first line is 1."`
	Message string `json:"message"`
}

// ShowBlocklist returns the JSON form of a blocklist.
func ShowBlocklist(list sqldb.Blocklist) Blocklist {
	return Blocklist{
		Name:       list.Name,
		Entries:    list.Entries,
		Errors:     showEach(list.Errors, func(e sqldb.LineError) LineError { return LineError(e) }),
		ErrorCount: list.ErrorCount,
		CreatedAt:  list.CreatedAt,
		LoadedAt:   list.LoadedAt,
		ChangedAt:  list.ChangedAt,
	}
}

type loadBlocklistInput struct {
	Name  string `path:"name"`
	Force bool   `query:"force" doc:"Replace the list even if the body looks cut off, which otherwise gets 409."`

	text io.Reader
}

func (*loadBlocklistInput) describeBody(huma.Registry) *huma.RequestBody {
	return &huma.RequestBody{
		Required: true,
		Description: "The list itself, as text of 64 MiB at most: a hosts file, or one host or URL to a line. " +
			"Any Content-Type will do.",
		Content: map[string]*huma.MediaType{
			octetStream: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		},
	}
}

func (in *loadBlocklistInput) readBody(r *http.Request) error {
	if query := r.URL.Query(); query.Has("force") && query.Get("force") == "" {
		return errs.Invalid("force", "has no value; write force=true")
	}
	text := bufio.NewReader(r.Body)
	if isMultipart(r.Header.Get("Content-Type"), text) {
		return httpx.NewError(http.StatusBadRequest,
			"the body is a form; send the file itself, as curl --data-binary @FILE does")
	}
	in.text = text
	return nil
}

// isMultipart reports whether a body begins with the boundary that its content type names, as that of curl -F does.
func isMultipart(contentType string, body *bufio.Reader) bool {
	mediaType, params, _ := mime.ParseMediaType(contentType) // A malformed type is no form.
	if !strings.HasPrefix(mediaType, "multipart/") {
		return false
	}
	delimiter := "--" + params["boundary"]
	start, _ := body.Peek(len(delimiter)) // A shorter body is no form. If its read has failed, so does the next.
	return string(start) == delimiter
}

func (a *API) loadBlocklist(
	ctx context.Context, p auth.Principal, in *loadBlocklistInput,
) (*jsonResponse[Blocklist], error) {
	// A load may take longer than httpx.RequestTimeout, so it gets the timeout of an import.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transfer.UploadTimeout)
	defer cancel()
	list, err := a.Blocks.LoadList(ctx, p, in.Name, in.text, in.Force)
	return respond(ShowBlocklist(list), err)
}

func (a *API) listBlocklists(
	ctx context.Context, p auth.Principal, in *PageParams,
) (*jsonResponse[List[Blocklist]], error) {
	page, err := a.Blocks.Lists(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowBlocklist), err)
}

type blocklistParams struct {
	Name string `path:"name"`
}

func (a *API) getBlocklist(
	ctx context.Context, p auth.Principal, in *blocklistParams,
) (*jsonResponse[Blocklist], error) {
	list, err := a.Blocks.GetList(ctx, p, in.Name)
	return respond(ShowBlocklist(list), err)
}

func (a *API) deleteBlocklist(ctx context.Context, p auth.Principal, in *blocklistParams) (*noContent, error) {
	// Removing a long list takes about as long as loading it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), transfer.UploadTimeout)
	defer cancel()
	return nil, a.Blocks.RemoveList(ctx, p, in.Name)
}
