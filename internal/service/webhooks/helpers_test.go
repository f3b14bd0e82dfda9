package webhooks_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/service"
	"atajo/internal/service/webhooks"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const waitTimeout = time.Minute

type site struct {
	*servicetest.Site
	t *testing.T
}

func newSite(t *testing.T, db *sqldb.DB) site {
	return site{t: t, Site: servicetest.On(t, db, func(c *service.Config) {
		c.ShowLink = func(l *link.Link, _ *service.Services) any {
			return map[string]string{"code": l.Code, "url": l.URL}
		}
	})}
}

// run starts a dispatcher, and returns a function that stops it.
func (s site) run() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Webhooks.Run(ctx, slog.Default(), nil) })
	s.t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

// record records a batch of clicks on a link.
func (s site) record(l *link.Link, count int) {
	s.recordAt(time.Now(), slices.Repeat([]*link.Link{l}, count)...)
}

// recordAt records a batch with one click on each of the links.
func (s site) recordAt(at time.Time, clicked ...*link.Link) {
	clicks := make([]click.Click, len(clicked))
	for i, l := range clicked {
		clicks[i] = click.Click{Route: &l.Route, At: at.Unix()}
	}
	dbtest.Record(s.t, s.DB, clicks)
}

// delivery is a request that an endpoint has received.
type delivery struct {
	id, body string
	Type     string
	Data     []struct {
		ID, Code, URL  string
		Deleted, Moved bool
	}
}

// endpoint is a webhook with its listener.
type endpoint struct {
	*webhook.Webhook
	t        *testing.T
	status   atomic.Int64 // of the answers; 0 for none at all
	echoes   atomic.Bool  // whether they repeat the request
	received chan delivery
}

func (s site) addEndpoint(p auth.Principal, events ...webhook.Event) *endpoint {
	e := &endpoint{t: s.t, received: make(chan delivery, 100)}
	e.status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d := delivery{id: r.Header.Get("Webhook-Id"), body: string(body)}
		_ = json.Unmarshal(body, &d)
		status := e.status.Load()
		e.received <- d
		if status == 0 {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status))
		if e.echoes.Load() {
			_, _ = w.Write(body)
		}
		_, _ = io.WriteString(w, "an\x00answer"+strings.Repeat("\xff", 1000))
	}))
	s.t.Cleanup(server.Close)
	var err error
	e.Webhook, err = s.Webhooks.Create(s.t.Context(), p, webhooks.Request{URL: server.URL + "/token", Events: events})
	servicetest.Check(s.t, err)
	return e
}

func (e *endpoint) next() delivery {
	e.t.Helper()
	select {
	case d := <-e.received:
		return d
	case <-time.After(waitTimeout):
		e.t.Fatal("nothing is delivered")
		return delivery{}
	}
}

// expect checks the next events, each written as its type, its code, and "deleted" or "moved" if it has no URL.
func (e *endpoint) expect(want ...string) {
	e.t.Helper()
	var got []string
	for len(got) < len(want) {
		d := e.next()
		for _, item := range d.Data {
			text := d.Type + " " + item.Code
			switch {
			case item.Deleted && item.URL == "":
				text += " deleted"
			case item.Moved && item.URL == "":
				text += " moved"
			}
			got = append(got, text)
		}
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		e.t.Fatalf("got %q, want %q", got, want)
	}
}

func (s site) awaitStatus(e *endpoint, want webhook.Status) {
	s.t.Helper()
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		w, err := s.Webhooks.Get(s.t.Context(), s.Admin, e.ID)
		servicetest.Check(s.t, err)
		if status, _ := webhooks.StatusOf(w); status == want {
			return
		}
	}
	s.t.Fatalf("the webhook never becomes %s", want)
}
