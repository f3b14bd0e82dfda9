package api

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

type batch struct {
	Links []batchItem `json:"links" nullable:"false" maxItems:"1000"`
}

// batchItem is a newLink that is decoded later, so that a bad one fails alone.
type batchItem struct{ json.RawMessage }

// Schema describes the item as what it should be.
func (batchItem) Schema(schemas huma.Registry) *huma.Schema {
	return schemas.Schema(reflect.TypeFor[newLink](), true, "")
}

func (b batchItem) request() (links.CreateRequest, error) {
	var n newLink
	if err := httpx.Decode(b.RawMessage, &n); err != nil {
		return links.CreateRequest{}, err
	}
	return n.request()
}

type batchResult struct {
	Link   *Link            `json:"link,omitempty"`
	Reused bool             `json:"reused,omitempty"`
	Error  *huma.ErrorModel `json:"error,omitempty"`
}

type batchResults struct {
	Results []batchResult `json:"results" nullable:"false" doc:"A link or an error for each one sent, in order."`
}

func (a *API) createLinks(ctx context.Context, c auth.Principal, in *jsonBody[batch]) (*reply[batchResults], error) {
	items := in.body.Links
	if items == nil {
		return nil, errs.Invalid("links", `is required; send {"links": [{"url": "https://..."}]}`)
	}
	if err := links.CheckBatchSize(len(items)); err != nil {
		return nil, err
	}

	results := make([]batchResult, len(items))
	var (
		requests []links.CreateRequest
		places   []int // of the requests in results
	)
	for i, item := range items {
		if request, err := item.request(); err != nil {
			results[i].Error = problemOf(err)
		} else {
			requests, places = append(requests, request), append(places, i)
		}
	}
	created, err := a.Links.CreateBatch(ctx, c, requests)
	for i, result := range created {
		if result.Err != nil {
			results[places[i]].Error = problemOf(result.Err)
		} else {
			results[places[i]].Link = new(a.showLink(result.Link))
			results[places[i]].Reused = result.Reused
		}
	}
	return replyWith(batchResults{results}, err)
}
