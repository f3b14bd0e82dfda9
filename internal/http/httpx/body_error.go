package httpx

import (
	"context"
	"net/http"
)

type bodyErrorKey struct{}

// WithBodyError returns a request context that says why the server did not accept the request's body.
func WithBodyError(ctx context.Context, err *HTTPError) context.Context {
	return context.WithValue(ctx, bodyErrorKey{}, err)
}

// BodyError returns the error from WithBodyError, or nil if the request has its body.
func BodyError(r *http.Request) *HTTPError {
	err, _ := r.Context().Value(bodyErrorKey{}).(*HTTPError)
	return err
}
