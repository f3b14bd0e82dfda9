package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/service/idempotency"
	"atajo/internal/service/links"
)

// createInput is the input of a route that creates links, and honours Idempotency-Key.
type createInput[T any] struct {
	jsonBody[T]
	key string // empty if the request has none
}

func (in *createInput[T]) readBody(r *http.Request) (err error) {
	in.key, err = idempotencyKey(r.Header)
	if err != nil {
		return err
	}
	return in.jsonBody.readBody(r)
}

// createLinkInput is a createInput that also keeps the body as it was sent, if there is a key.
type createLinkInput struct {
	createInput[newLink]
	sent bytes.Buffer
}

func (in *createLinkInput) readBody(r *http.Request) error {
	if len(r.Header[idempotencyKeyHeader]) > 0 {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &in.sent))
	}
	return in.createInput.readBody(r)
}

// item returns the body as it was sent, without the byte order mark that httpx.ReadJSON allows.
func (in *createLinkInput) item() batchItem {
	return batchItem{RawMessage: bytes.TrimPrefix(in.sent.Bytes(), []byte("\ufeff"))}
}

// keyedRequest returns the request with the given key, for links that were sent to the named route.
//
// Its digest covers the links in a canonical form, with sorted members and without spaces, so that a client may encode
// its retry anew.
func keyedRequest(key, routeID string, items []batchItem) (idempotency.KeyedRequest, error) {
	request := idempotency.KeyedRequest{Key: key}
	digest := sha256.New()
	digest.Write([]byte(routeID + "\n"))
	canonical := json.NewEncoder(digest)
	for _, item := range items {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(item.RawMessage))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return request, err
		}
		if err := canonical.Encode(value); err != nil {
			return request, err
		}
		members, _ := value.(map[string]any)
		for name, member := range members {
			// encoding/json matches the name of a field in any case.
			request.HasPassword = request.HasPassword || (member != nil && strings.EqualFold(name, "password"))
		}
	}
	digest.Sum(request.Digest[:0])
	return request, nil
}

// newAnswer returns an answer whose body is encoded as huma would do it.
func newAnswer(status int, etag string, body any) (idempotency.Answer, error) {
	var encoded bytes.Buffer
	err := huma.DefaultJSONFormat.Marshal(&encoded, body)
	return idempotency.Answer{Status: status, ETag: etag, Body: encoded.Bytes()}, err
}

// replayedHeader returns the value of Idempotent-Replayed, which is empty if the header is to be left out.
func replayedHeader(answer idempotency.Answer) string {
	if answer.Replayed {
		return "true"
	}
	return ""
}

// createLinkOnce is createLink for a request with a key.
func (a *API) createLinkOnce(
	ctx context.Context, p auth.Principal, in *createLinkInput, request links.CreateRequest,
) (*createLinkOutput, error) {
	keyed, err := keyedRequest(in.key, "createLink", []batchItem{in.item()})
	if err != nil {
		return nil, err
	}
	render := func(results []links.CreateResult) (idempotency.Answer, error) {
		output, err := a.showCreated(results[0])
		if err != nil {
			return idempotency.Answer{}, err
		}
		return newAnswer(output.Status, output.ETag, output.Body)
	}
	answer, err := a.Links.CreateOnce(ctx, p,
		links.KeyedBatch{KeyedRequest: keyed, Requests: []links.CreateRequest{request}, Render: render})
	if err != nil {
		return nil, err
	}
	return &createLinkOutput{
		Status:      answer.Status,
		ETag:        answer.ETag,
		Replayed:    replayedHeader(answer),
		ContentType: "application/json",
		Body:        answer.Body,
	}, nil
}

// createLinksOnce is createLinks for a request with a key. show turns the results of the requests into the body.
func (a *API) createLinksOnce(
	ctx context.Context, p auth.Principal, in *createInput[batch], requests []links.CreateRequest,
	show func([]links.CreateResult) batchResults,
) (*createLinksOutput, error) {
	keyed, err := keyedRequest(in.key, "createLinks", in.body.Links)
	if err != nil {
		return nil, err
	}
	render := func(results []links.CreateResult) (idempotency.Answer, error) {
		return newAnswer(http.StatusOK, "", show(results))
	}
	answer, err := a.Links.CreateOnce(ctx, p, links.KeyedBatch{KeyedRequest: keyed, Requests: requests, Render: render})
	if err != nil {
		return nil, err
	}
	return &createLinksOutput{Replayed: replayedHeader(answer), ContentType: "application/json", Body: answer.Body}, nil
}
