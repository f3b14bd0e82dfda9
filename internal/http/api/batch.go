package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

type batch struct {
	Links []batchItem `json:"links" nullable:"false" maxItems:"1000"`
}

// batchItem is a newLink that has not been decoded yet. Each item is decoded separately, so that a malformed one does
// not fail the whole batch.
type batchItem struct{ json.RawMessage }

// Schema implements huma.SchemaProvider. It describes the item as a newLink.
func (batchItem) Schema(schemas huma.Registry) *huma.Schema {
	return schemaFor[newLink](schemas)
}

func (b batchItem) createRequest() (links.CreateRequest, error) {
	var body newLink
	if err := httpx.Decode(b.RawMessage, &body); err != nil {
		return links.CreateRequest{}, err
	}
	return body.createRequest()
}

// batchResult has either a link or an error.
type batchResult struct {
	Link   *Link    `json:"link,omitempty"`
	Reused bool     `json:"reused,omitempty"`
	Error  *problem `json:"error,omitempty"`
}

type batchResults struct {
	Results []batchResult `json:"results" nullable:"false" doc:"A link or an error for each one sent, in order."`
}

type createLinksOutput struct {
	Replayed    string `header:"Idempotent-Replayed" doc:"true if this is the answer to an earlier request."`
	ContentType string `header:"Content-Type"`
	Body        any    // batchResults, or their JSON as a []byte
}

func (a *API) createLinks(ctx context.Context, p auth.Principal, in *createInput[batch]) (*createLinksOutput, error) {
	items := in.body.Links
	if items == nil {
		return nil, errs.Invalid("links", `is required; send {"links": [{"url": "https://..."}]}`)
	}
	if err := links.CheckBatchSize(len(items)); err != nil {
		return nil, err
	}

	results := make([]batchResult, len(items))
	var requests []links.CreateRequest
	var resultIndexes []int // results[resultIndexes[i]] is the result of requests[i].
	for i, item := range items {
		request, err := item.createRequest()
		if err != nil {
			results[i] = failedBatchResult(ctx, err)
			continue
		}
		requests = append(requests, request)
		resultIndexes = append(resultIndexes, i)
	}

	show := func(created []links.CreateResult) batchResults {
		for i, result := range created {
			results[resultIndexes[i]] = a.showBatchResult(ctx, result)
		}
		return batchResults{Results: results}
	}
	if in.key != "" {
		return a.createLinksOnce(ctx, p, in, requests, show)
	}
	created, err := a.Links.CreateBatch(ctx, p, requests)
	if err != nil {
		return nil, err
	}
	return &createLinksOutput{Body: show(created)}, nil
}

func (a *API) showBatchResult(ctx context.Context, result links.CreateResult) batchResult {
	if result.Err != nil {
		return failedBatchResult(ctx, result.Err)
	}
	return batchResult{Link: new(a.showLink(result.Link)), Reused: result.Reused}
}

// failedBatchResult returns the result of an item that was not created. An item has no headers of its own.
func failedBatchResult(ctx context.Context, err error) batchResult {
	return batchResult{Error: problemOf(httpx.HandleError(ctx, http.Header{}, err))}
}
