//go:build soak

package e2e

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// soakFollowers learn of every click twice: by polling the feed on any node, and at a webhook that sometimes fails.
type soakFollowers struct {
	t *testing.T

	mu        sync.Mutex
	inFeed    map[string]int // how often each click's ID has come
	atWebhook map[string]int
}

func startSoakFollowers(t *testing.T, seed uint64, nodes []*node) *soakFollowers {
	f := &soakFollowers{t: t, inFeed: map[string]int{}, atWebhook: map[string]int{}}
	endpoint := httptest.NewServer(f.receiver(rand.New(rand.NewPCG(seed, 1<<32))))
	t.Cleanup(endpoint.Close)
	nodes[0].admin.post("/api/webhooks", object{"url": endpoint.URL, "events": []string{"link.clicked"}}).expect(201)

	var clients []client
	for _, n := range nodes {
		httpClient := *n.http
		httpClient.Timeout = 5 * time.Second
		snapshot := *n
		snapshot.http = &httpClient
		clients = append(clients, snapshot.withKey(clusterAdminKey))
	}
	var polling sync.WaitGroup
	polling.Go(func() { f.poll(t.Context(), clients) })
	t.Cleanup(polling.Wait)
	return f
}

func (f *soakFollowers) receiver(random *rand.Rand) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var delivery struct{ Data []exportedClick }
		err := json.NewDecoder(r.Body).Decode(&delivery)
		f.mu.Lock()
		defer f.mu.Unlock()
		if err != nil || random.IntN(20) == 0 { // A killed node leaves half a body.
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		for _, click := range delivery.Data {
			f.atWebhook[click.ID]++
		}
	}
}

// poll asks each node in turn for the page after the last one that it has got.
func (f *soakFollowers) poll(ctx context.Context, clients []client) {
	cursor := ""
	for i := 0; ctx.Err() == nil; i++ {
		time.Sleep(50 * time.Millisecond)
		r, err := clients[i%len(clients)].try("GET", "/api/clicks/feed?wait=1&limit=1000"+cursor, nil)
		if err != nil || r.status == 503 {
			continue
		}
		var page struct {
			Items      []exportedClick
			NextCursor string
		}
		if err := json.Unmarshal([]byte(r.body), &page); err != nil || r.status != 200 {
			f.t.Errorf("%s: got %d: %.200s", r.request, r.status, r.body)
			return
		}
		cursor = "&cursor=" + page.NextCursor
		f.mu.Lock()
		for _, click := range page.Items {
			f.inFeed[click.ID]++
		}
		f.mu.Unlock()
	}
}

// expect expects each of the log's clicks once in the feed, and at least once at the webhook, and no other clicks.
func (f *soakFollowers) expect(logged []exportedClick) {
	eventually(f.t, "the feed and the webhook have caught up", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.inFeed) >= len(logged) && len(f.atWebhook) >= len(logged)
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	repeated := 0
	for _, click := range logged {
		if f.inFeed[click.ID] != 1 || f.atWebhook[click.ID] == 0 {
			f.t.Fatalf("the click %s came %d times in the feed, and %d times at the webhook",
				click.ID, f.inFeed[click.ID], f.atWebhook[click.ID])
		}
		repeated += f.atWebhook[click.ID] - 1
	}
	equal(f.t, "the clicks in the feed", len(f.inFeed), len(logged))
	equal(f.t, "the clicks at the webhook", len(f.atWebhook), len(logged))
	f.t.Logf("all %d clicks came once in the feed; the webhook got all, with %d repeats", len(logged), repeated)
}
