package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/authz"
)

// These names are in the canonical form of net/http, which spares each create their conversion.
const (
	limitHeader     = "X-Ratelimit-Limit"
	remainingHeader = "X-Ratelimit-Remaining"
	resetHeader     = "X-Ratelimit-Reset"
)

// responseHeaderKey is the context key of the response's http.Header.
type responseHeaderKey struct{}

// ownersFunc returns the names of the owners whose limits hold for a request. An empty name means the principal.
type ownersFunc[I any] func(auth.Principal, *I) []string

// withQuota returns a handler that adds the X-RateLimit headers to the responses of handle.
//
// They normally come from the one step in which the request's links are counted. A request that counts none, such as
// an invalid or a repeated one, looks at the limits of its owners in place of that step.
func withQuota[I, O any](a *API, handle handler[I, O], ownersOf ownersFunc[I]) handler[I, O] {
	return func(ctx context.Context, p auth.Principal, input *I) (*O, error) {
		ctx, quota := ratelimit.WithQuota(ctx)
		output, err := handle(ctx, p, input)
		if !quota.Checked && !httpx.IsServerFault(err) && a.Links.AuthorizeCreate(p) == nil {
			a.Links.NoteQuota(ctx, p, ownersOf(p, input))
		}
		if quota.Limit > 0 {
			header := ctx.Value(responseHeaderKey{}).(http.Header)
			header.Set(limitHeader, strconv.Itoa(quota.Limit))
			header.Set(remainingHeader, strconv.Itoa(quota.Remaining))
			header.Set(resetHeader, strconv.FormatInt(quota.FullAt.Add(time.Second-1).Unix(), 10))
		}
		return output, err
	}
}

func ownerOfCreate(_ auth.Principal, in *createLinkInput) []string {
	return []string{in.body.Owner.OrZero()}
}

func ownersOfBatch(_ auth.Principal, in *createInput[batch]) []string {
	var names []string
	for _, item := range in.body.Links {
		var fields struct{ Owner string }
		_ = json.Unmarshal(item.RawMessage, &fields) // An item that cannot be read counts as the principal's.
		names = append(names, fields.Owner)
	}
	if len(names) == 0 {
		return []string{""}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func ownerOfImport(p auth.Principal, in *importInput) []string {
	if authz.Can(p, authz.ImportInstallation) { // Such an import has no limit.
		return nil
	}
	return []string{in.Owner}
}

// quotaHeaders describes the headers of withQuota for the OpenAPI document.
func quotaHeaders() map[string]*huma.Param {
	number := func(description string) *huma.Param {
		return &huma.Param{
			Description: description + " Absent if no limit applies.",
			Schema:      &huma.Schema{Type: huma.TypeInteger},
		}
	}
	return map[string]*huma.Param{
		"X-RateLimit-Limit":     number("How many new links the tightest limit allows at once."),
		"X-RateLimit-Remaining": number("How many of them can be created now."),
		"X-RateLimit-Reset":     number("When all of them can again, in Unix seconds."),
	}
}
