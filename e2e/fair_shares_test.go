//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/url"
	"sync"
	"testing"
)

func TestFloodOfPasswordsFromOneSourceLeavesTheQueueToOthers(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t), "--trusted-proxies", "127.0.0.1")
	n.binary = nonRaceBinary(t) // Under the race detector, a few hashes can outlast the wait in the queue.
	n.start()
	n.setUpAdmin()
	member := n.newMember("mallory")
	var locked []string
	for range 10 {
		locked = append(locked, n.admin.create(object{"password": "open sesame"}).Code)
	}

	// fillQueue sends more requests at once than a queue holds, and returns when the first has been rejected.
	var flood sync.WaitGroup
	defer flood.Wait()
	defer n.kill()
	fillQueue := func(request func(i int) (response, error)) {
		const size = 100
		responses := make(chan response, size)
		for i := range size {
			flood.Go(func() {
				r, _ := request(i) // The test ends the server while some requests still wait.
				responses <- r
			})
		}
		for range size {
			if r := <-responses; r.status == 429 {
				r.expectRetryAfter()
				contains(t, "the rejection", r.body, "passwords are being checked")
				return
			}
		}
		t.Fatal("no request was rejected")
	}
	signIn := func(address, name, password string) (response, error) {
		form := url.Values{"name": {name}, "password": {password}}
		return n.visitorFrom(address).with("Content-Type", formContentType).try("POST", "/-/sign-in", form.Encode())
	}

	fillQueue(func(i int) (response, error) { return signIn("203.0.113.7", fmt.Sprint("name", i), "guess") })
	r, err := signIn("198.51.100.1", "admin", userPassword)
	must(t, err)
	r.expect(303)

	fillQueue(func(i int) (response, error) {
		return n.visitorFrom(fmt.Sprintf("2001:db8::%x", i)).tryPassword(locked[i%len(locked)], "guess")
	})
	n.visitorFrom("198.51.100.1").unlock(locked[0], "open sesame").expectSeeOther(target)

	fillQueue(func(int) (response, error) {
		return member.try("POST", "/api/links", object{"url": target, "password": "another"})
	})
	n.admin.create(object{"password": "open sesame"})
}

func TestOneUserCannotHoldAllExports(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "off")
	browser := n.setUpAdmin()
	n.admin.post("/api/links/batch", longLinks(300)).expect(200) // More than the buffers of a connection hold.

	var stalled []rawConn
	for range 8 {
		conn := n.dial().send(requestHead("GET /api/export", "X-Api-Key: "+n.admin.newKey("admin", "admin").Key))
		_, err := io.ReadFull(conn, make([]byte, 1))
		must(t, err)
		stalled = append(stalled, conn)
	}
	n.newMember("ana").get("/api/export").expect(200)
	n.admin.get("/api/export").expectProblem(429, "exports running").expectRetryAfter()
	browser.request("GET", "/-/export?format=csv", nil).expect(429).expectRetryAfter()

	for _, conn := range stalled {
		must(t, conn.Close())
	}
	eventually(t, "the user may export again", func() bool {
		return n.admin.do("HEAD", "/api/export", nil).status == 200
	})
}

func TestAnonymousLinksAreLimitedForAWholeIPv6Network(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--trusted-proxies", "127.0.0.1", "--anonymous", "--anonymous-rate-limit", "1/h")
	create := func(address string) response { return n.visitorFrom(address).post("/api/links", object{"url": target}) }
	for i := range 4 {
		create(fmt.Sprintf("2001:db8:0:%x00::1", i)).expect(201)
	}
	create("2001:db8:0:ff00::1").expectProblem(429).expectRetryAfter()
	create("2001:db8:1::1").expect(201)
}
