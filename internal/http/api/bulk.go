package api

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

func (a *API) registerBulkRoute() {
	register(a, route{
		id:      "changeLinks",
		pattern: "POST /api/links/bulk",
		summary: "Edit or delete many links, chosen by their codes or by a filter",
		needs:   authz.EditLinks,
		errors:  []errs.Code{errs.CodeNotFound, errs.CodeHostBlocked},
	}, a.changeLinks)
}

// bulkChange is the body of a request to change many links.
type bulkChange struct {
	Codes  []string    `json:"codes,omitempty" minItems:"1" maxItems:"2000" doc:"The links, unless there is a filter."`
	Domain string      `json:"domain,omitempty" doc:"The domain of the codes; the default one unless given."`
	Filter *bulkFilter `json:"filter,omitempty"`

	Set        linkChange `json:"set,omitempty"`
	AddTags    []string   `json:"addTags,omitempty" maxItems:"50"`
	RemoveTags []string   `json:"removeTags,omitempty" maxItems:"50"`
	Delete     bool       `json:"delete,omitempty" doc:"Deletes the links. It goes with no other action."`

	DryRun bool `json:"dryRun,omitempty" doc:"Give the same answer, and change nothing."`
}

func (c bulkChange) request() (links.BulkRequest, error) {
	request := links.BulkRequest{
		AddTags:    c.AddTags,
		RemoveTags: c.RemoveTags,
		Delete:     c.Delete,
		DryRun:     c.DryRun,
	}
	var err error
	request.Selection, err = c.selection()
	if err != nil {
		return links.BulkRequest{}, err
	}
	request.Set, err = c.Set.serviceFields(c.Set.URL.Change())
	return request, errs.WithFieldPrefix("set.", err)
}

func (c bulkChange) selection() (links.Selection, error) {
	switch {
	case c.Filter == nil:
		return links.Selection{Refs: refsOf(c.Domain, c.Codes)}, nil
	case c.Codes != nil: // An empty list must not leave the filter to select everything.
		return links.Selection{}, errs.Invalid("codes", "cannot be combined with a filter; give one of the two")
	case c.Domain != "":
		return links.Selection{}, errs.Invalid("domain", "goes with codes; move it into the filter")
	}
	filter, err := c.Filter.serviceFilter()
	return links.Selection{Filter: &filter}, err
}

func refsOf(domain string, codes []string) []link.Ref {
	return showEach(codes, func(code string) link.Ref { return link.Ref{Domain: domain, Code: code} })
}

// ParseLinkChange reads the JSON body of an edit, for the command line.
func ParseLinkChange(data []byte) (links.Fields, error) {
	var change linkChange
	if err := httpx.Decode(data, &change); err != nil {
		return links.Fields{}, err
	}
	return change.serviceFields(change.URL.Change())
}

// BulkResult is the JSON form of what a change to many links has done, or would do.
//
//nolint:lll // A struct tag cannot be wrapped.
type BulkResult struct {
	Matched    int64       `json:"matched" doc:"How many links were selected."`
	Changed    int64       `json:"changed" doc:"How many were edited or deleted. One that was already as asked is not counted."`
	Errors     []BulkError `json:"errors" nullable:"false" doc:"The first 100 links that could not be changed, and codes without a link."`
	ErrorCount int64       `json:"errorCount" doc:"How many there are in all."`
	DryRun     bool        `json:"dryRun"`
}

// BulkError is the JSON form of a link that could not be changed.
type BulkError struct {
	Code   string  `json:"code" doc:"The link's code."`
	Domain string  `json:"domain"`
	Error  problem `json:"error"`
}

// ShowBulkResult returns the JSON form of a result.
func ShowBulkResult(result links.BulkResult, dryRun bool) BulkResult {
	showError := func(e links.BulkError) BulkError {
		return BulkError{Code: e.Ref.Code, Domain: e.Ref.Domain, Error: *problemOf(httpx.ToHTTPError(e.Err))}
	}
	return BulkResult{
		Matched:    result.Matched,
		Changed:    result.Changed,
		Errors:     showEach(result.Errors, showError),
		ErrorCount: result.Failed,
		DryRun:     dryRun,
	}
}

type changeLinksInput struct{ jsonBody[bulkChange] }

func (a *API) changeLinks(
	ctx context.Context, p auth.Principal, in *changeLinksInput,
) (*jsonResponse[BulkResult], error) {
	request, err := in.body.request()
	if err != nil {
		return nil, err
	}
	// A bulk change may take longer than httpx.RequestTimeout.
	result, err := a.Links.Bulk(context.WithoutCancel(ctx), p, request)
	return respond(ShowBulkResult(result, request.DryRun), err)
}
