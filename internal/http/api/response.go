package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/paging"
)

// jsonResponse is the output of a handler that returns a JSON body with the route's usual status.
type jsonResponse[T any] struct{ Body T }

// respond returns body as a jsonResponse, or only the error if there is one.
func respond[T any](body T, err error) (*jsonResponse[T], error) {
	if err != nil {
		return nil, err
	}
	return &jsonResponse[T]{Body: body}, nil
}

// noContent is the output of a handler whose response has no body.
type noContent = struct{}

// download is the output of a handler that chooses its content type. huma sends a Body of type []byte as it is, and
// encodes any other.
type download struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        any
}

const octetStream = "application/octet-stream"

// binaryContent describes a download that has one of the given media types. It adds application/octet-stream, which is
// the only type that some generators of clients read as bytes.
func binaryContent(mediaTypes ...string) map[string]*huma.MediaType {
	content := map[string]*huma.MediaType{}
	for _, mediaType := range append(mediaTypes, octetStream) {
		content[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	return content
}

// binaryContentType returns the Content-Type for a route with binaryContent: the file's own, unless the request accepts
// only application/octet-stream.
func binaryContentType(ctx context.Context, own string) string {
	if ctx.Value(requestKey{}).(*http.Request).Header.Get("Accept") == octetStream {
		return octetStream
	}
	return own
}

// PageParams are the query parameters of every list.
type PageParams struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The nextCursor of the page before."`
}

func (p PageParams) pageRequest() paging.Request {
	return paging.Request{Limit: p.Limit, Cursor: p.Cursor}
}

// List is one page of a list.
type List[T any] struct {
	Items      []T    `json:"items" nullable:"false"`
	NextCursor string `json:"nextCursor,omitempty" doc:"Absent on the last page."`
}

// ListOf returns the JSON form of a page, using show for each item.
func ListOf[S, T any](page paging.Page[S], show func(S) T) List[T] {
	return List[T]{Items: showEach(page.Items, show), NextCursor: page.Next}
}

// showEach applies show to each item. It never returns nil, which JSON would show as null instead of [].
func showEach[S, T any](items []S, show func(S) T) []T {
	shown := make([]T, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}
