package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"atajo/internal/testutil/servers"
)

// hookRequest is a request that a hookListener has received.
type hookRequest struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// hookListener is a webhook's endpoint on loopback.
type hookListener struct {
	t     *testing.T
	url   string
	hangs atomic.Bool // while set, requests get no answer

	mu       sync.Mutex
	requests []hookRequest
}

func startHookListener(t *testing.T) *hookListener {
	l := &hookListener{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := hookRequest{Headers: map[string]string{}, Body: string(body)}
		for name := range r.Header {
			request.Headers[strings.ToLower(name)] = r.Header.Get(name)
		}
		hangs := l.hangs.Load()
		l.mu.Lock()
		l.requests = append(l.requests, request)
		l.mu.Unlock()
		if hangs {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "<b>thanks</b>")
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

// await returns the requests so far, once there are at least count.
func (l *hookListener) await(count int) (requests []hookRequest) {
	l.t.Helper()
	eventually(l.t, "the webhook is delivered to", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		requests = slices.Clone(l.requests)
		return len(requests) >= count
	})
	return requests
}

func TestThePythonLibraryAcceptsTheSignatureOfEveryEvent(t *testing.T) {
	t.Parallel()
	python := servers.Program(t, "with-standard-webhooks")
	listener := startHookListener(t)
	n := startNode(t, "--webhook-allow", "127.0.0.1/32")
	secret := strings.TrimSpace(n.cli("webhooks", "create", listener.url).expectSuccess())

	n.admin.create(object{"alias": "offer", "title": "Año <nuevo>"})
	listener.await(1)
	n.visitor().with("User-Agent", linuxFirefox).get("/offer").expect(302)
	listener.await(3)
	n.admin.edit("offer", object{"title": "New"})
	n.admin.delete(linkPath("offer")).expect(204)
	listener.await(5)
	contains(t, "the test", n.cli("webhooks", "test", "1").expectSuccess(), "answered 200")
	requests := listener.await(6)
	contains(t, "the first delivery", requests[0].Body, `"code":"offer"`, `"url":"`+target)

	deliveries, err := json.Marshal(requests)
	must(t, err)
	script, err := filepath.Abs(filepath.Join("testdata", "verify_webhooks.py"))
	must(t, err)
	_, err = os.Stat(script) // This keeps "go test" from reusing a result after the script has changed.
	must(t, err)
	env := []string{"SECRET=" + secret, "DELIVERIES=" + string(deliveries)}
	types := jsonOutput[[]string](startProcess(t, python, env, script))
	slices.Sort(types)
	equal(t, "the events", strings.Join(types, " "),
		"link.clicked link.created link.created link.deleted link.first_clicked link.updated")

	contains(t, "the deliveries", n.cli("webhooks", "deliveries", "1").expectSuccess(), "link.clicked", "thanks")
	contains(t, "the pause", n.cli("webhooks", "pause", "1").expectSuccess(), "disabled")
	contains(t, "the edit", n.cli("webhooks", "edit", "1", "--events", "link.deleted").expectSuccess(), "Saved")
	contains(t, "the list", n.cli("webhooks").expectSuccess(), listener.url+"  link.deleted  disabled")
}

func TestAWebhookSurvivesARestartAndTheLossOfItsNode(t *testing.T) {
	t.Parallel()
	listener := startHookListener(t)
	listener.hangs.Store(true)
	nodes := newCluster(t, servers.Postgres(t), "--webhook-allow", "127.0.0.1/32")
	holder := nodes.start()
	holder.admin.post("/api/webhooks", object{"url": listener.url, "events": []string{"link.clicked"}}).expect(201)
	holder.admin.create(object{"alias": "first"})
	holder.admin.create(object{"alias": "second"})
	holder.visit("first").expect(302)
	listener.await(1)
	holder.restart()
	listener.await(2)

	other := nodes.start()
	other.visitor().with("User-Agent", linuxFirefox).get("/second").expect(302)
	other.admin.awaitClicks("second", 1)
	listener.hangs.Store(false)
	holder.kill()

	var requests []hookRequest
	eventually(t, "the other node delivers the second click", func() bool {
		requests = listener.await(4)
		return strings.Contains(requests[len(requests)-1].Body, `"second"`)
	})
	for _, repeat := range requests[1 : len(requests)-1] {
		equal(t, "the ID of a repeat", repeat.Headers["webhook-id"], requests[0].Headers["webhook-id"])
		equal(t, "the body of a repeat", repeat.Body, requests[0].Body)
	}
}

func TestAWebhookStopsWithItsOwner(t *testing.T) {
	t.Parallel()
	anas, admins := startHookListener(t), startHookListener(t)
	n := startNode(t, "--webhook-allow", "127.0.0.1/32")
	ana := n.newMember("ana")
	ana.post("/api/webhooks", object{"url": anas.url}).expect(201)
	n.admin.post("/api/webhooks", object{"url": admins.url}).expect(201)
	code := ana.create(nil).Code
	anas.await(1)
	admins.await(1)

	n.admin.patch("/api/users/ana", object{"deactivated": true}).expect(200)
	n.admin.edit(code, object{"title": "New"})
	admins.await(2)
	contains(t, "the webhook", n.admin.get("/api/webhooks/1").expect(200).body, `"stopped"`, "deactivated")
	n.admin.delete("/api/users/ana?transferTo=admin").expect(204)
	n.admin.get("/api/webhooks/1").expect(404)
	admins.await(3)
	equal(t, "the deliveries to ana", len(anas.await(1)), 1)
}
