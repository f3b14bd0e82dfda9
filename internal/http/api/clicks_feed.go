package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/clicks"
)

const (
	// keepAliveInterval is the longest silence on a stream. The server notices that a client has left only by writing.
	keepAliveInterval = 3 * time.Second
	// eventBufferBytes is how much of a stream is sent with one write.
	eventBufferBytes = 32 << 10
)

func (a *API) registerClickFeedRoute() {
	page := a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[ClickFeed](), true, "")
	register(a, route{
		id:      "getClickFeed",
		pattern: "GET /api/clicks/feed",
		summary: "Follow single clicks in the order in which they were recorded",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeNotFound, errs.CodeCursorExpired, errs.CodeCursorInvalid, errs.CodeRateLimited},
		content: map[string]*huma.MediaType{
			"application/json":    {Schema: page},
			httpx.EventStreamType: {Schema: &huma.Schema{Type: huma.TypeString}},
		},
	}, a.getClickFeed)
}

// ClickFeed is one page of the feed.
type ClickFeed struct {
	Items      []clicks.Click `json:"items" nullable:"false"`
	NextCursor string         `json:"nextCursor" doc:"Store it also if there are no items, or it expires."`
	HasMore    bool           `json:"hasMore" doc:"The feed goes on after this page, even if that has no items."`
}

type clickFeedInput struct {
	Cursor string `query:"cursor" doc:"An earlier nextCursor. The oldest click in the feed, unless given."`
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"1000"`
	Wait   int    `query:"wait" minimum:"0" maximum:"25" doc:"How many seconds to wait if there is no click yet."`
	Owner  string `query:"owner" doc:"An admin gets everybody's clicks, unless this is given."`
	First  bool   `query:"first" doc:"Only each link's first click by a person."`

	LastEventID string `header:"Last-Event-ID" doc:"Where a stream resumes. It takes the place of cursor."`
}

func (a *API) getClickFeed(ctx context.Context, p auth.Principal, in *clickFeedInput) (*huma.StreamResponse, error) {
	r := ctx.Value(requestKey{}).(*http.Request)
	isStream := strings.Contains(strings.ToLower(r.Header.Get("Accept")), httpx.EventStreamType)
	reader, err := a.Clicks.OpenFeed(ctx, p, clicks.FeedRequest{
		OwnerName:    in.Owner,
		FirstOnly:    in.First,
		Cursor:       cmp.Or(in.LastEventID, in.Cursor), // A browser reconnects with the URL that it began with.
		Limit:        in.Limit,
		Waits:        isStream || in.Wait > 0,
		Authenticate: func(ctx context.Context) (auth.Principal, error) { return a.authenticate(ctx, r) },
	})
	if err != nil {
		return nil, err
	}

	// Waiting may take longer than httpx.RequestTimeout. A stream reads its first page here too, and at once, because
	// an error can no longer be sent as a problem once it has begun.
	ctx = context.WithoutCancel(ctx)
	wait := time.Duration(in.Wait) * time.Second
	if isStream {
		wait = 0
	}
	page, err := reader.Next(ctx, wait)
	if err != nil {
		reader.Close()
		return nil, feedError(err)
	}
	return &huma.StreamResponse{Body: func(humaCtx huma.Context) {
		defer reader.Close()
		_, w := humago.Unwrap(humaCtx)
		w.Header().Set("Cache-Control", "no-store")
		if isStream {
			a.streamFeed(ctx, w, reader, page)
		} else {
			writeFeedPage(w, page)
		}
	}}, nil
}

// feedError gives an expired cursor its status.
func feedError(err error) error {
	if errors.Is(err, clicks.ErrCursorExpired) {
		return &httpx.HTTPError{Status: http.StatusGone, Code: errs.CodeCursorExpired, Message: err.Error()}
	}
	return err
}

func writeFeedPage(w http.ResponseWriter, page clicks.FeedPage) {
	body := ClickFeed{Items: page.Clicks, NextCursor: page.Next, HasMore: page.More}
	if body.Items == nil {
		body.Items = []clicks.Click{}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusOK)
	_ = newUnescapedEncoder(w).Encode(body) // The server buffers the response.
}

func newUnescapedEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// streamFeed sends a page and those that follow it as server-sent events. It ends when the client has left, when the
// server is stopping, or with an event that holds an error.
func (a *API) streamFeed(ctx context.Context, w http.ResponseWriter, reader *clicks.FeedReader, page clicks.FeedPage) {
	w.Header().Set("Content-Type", httpx.EventStreamType)
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	w.WriteHeader(http.StatusOK)
	controller := http.NewResponseController(w)
	out := bufio.NewWriterSize(w, eventBufferBytes)
	flush := func() error { return errors.Join(out.Flush(), controller.Flush()) }
	if flush() != nil {
		return
	}

	for {
		writeClickEvents(out, page)
		if flush() != nil || a.Clicks.IsStopping() {
			return
		}
		var err error
		page, err = reader.Next(ctx, keepAliveInterval)
		if err != nil {
			fmt.Fprint(out, "event: error\n")
			writeEventData(out, problemOf(httpx.HandleError(ctx, http.Header{}, feedError(err))))
			_ = flush() // The stream ends either way.
			return
		}
	}
}

// writeClickEvents writes an event for each click. For an empty page it writes a comment, and an ID without data,
// which moves the client's cursor and is no event.
func writeClickEvents(out *bufio.Writer, page clicks.FeedPage) {
	if len(page.Clicks) == 0 {
		fmt.Fprintf(out, ": keep-alive\nid: %s\n\n", page.Next)
	}
	for i := range page.Clicks {
		fmt.Fprintf(out, "id: %s\n", page.CursorAfter(i))
		writeEventData(out, &page.Clicks[i])
	}
}

// writeEventData ends an event with a value as one line of JSON. out keeps any error for its Flush.
func writeEventData(out *bufio.Writer, value any) {
	fmt.Fprint(out, "data: ")
	_ = newUnescapedEncoder(out).Encode(value)
	fmt.Fprint(out, "\n")
}
