//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFloodsLeaveTheServerServingInBoundedMemory(t *testing.T) {
	t.Parallel()
	program := nonRaceBinary(t) // The race detector multiplies the use of memory.
	for _, flood := range []struct {
		name      string
		run       func(*node)
		mebibytes int
	}{
		{"silent connections", silentConnections, 400},
		{"idle connections", idleConnections, 500},
		{"idle after large requests", idleAfterLargeRequests, 300},
		{"unfinished bodies", unfinishedBodies, 350},
		{"large batches", largeBatches, 900},
		// A page of /api/links would fit in the kernel's buffers.
		{"unread lists", unreadResponses("/rest/v3/short-urls?itemsPerPage=300", 503), 500},
		{"unread exports", unreadResponses("/api/export", 429), 400},
		{"expanding bodies", expandingBodies, 250},
	} {
		t.Run(flood.name, func(t *testing.T) {
			n := newNode(newStorage(t), "--rate-limit", "off")
			n.binary = program
			n.start()
			flood.run(n)
			n.expectWorking()
			n.expectPeakMemoryBelow(flood.mebibytes)
		})
	}
}

// openTenThousand opens 10,000 connections and passes each to use.
func openTenThousand(n *node, use func(rawConn)) {
	var files unix.Rlimit
	must(n.t, unix.Getrlimit(unix.RLIMIT_NOFILE, &files))
	if files.Cur < 15_000 {
		n.t.Skip("this needs 15,000 open files")
	}
	for range 10_000 {
		use(n.dial())
	}
}

// silentConnections opens connections that never send anything.
func silentConnections(n *node) { openTenThousand(n, func(rawConn) {}) }

// idleConnections opens connections that make one request each and then stay open.
func idleConnections(n *node) {
	visit := requestHead("GET /" + n.admin.create(nil).Code)
	var last rawConn
	openTenThousand(n, func(conn rawConn) {
		last = conn.send(visit)
		conn.readResponse().expect(302)
	})
	last.send(visit).readResponse().expect(302)
}

// idleAfterLargeRequests leaves connections open after a large body or very many
// headers, whose buffers the server must not keep.
func idleAfterLargeRequests(n *node) {
	const size = 1 << 20
	large := requestHead("POST /api/links", fmt.Sprint("Content-Length: ", size)) + strings.Repeat(" ", size)
	manyHeaders := requestHead("GET /-/healthy", slices.Repeat([]string{"a:"}, 4000)...)
	for range 500 {
		n.dial().send(large).readResponse().expectProblem(401)
		n.dial().send(manyHeaders).readResponse().expect(200)
	}
}

// unfinishedBodies starts more request bodies than the memory budget allows, and finishes none.
func unfinishedBodies(n *node) {
	const size = 1 << 20
	head := requestHead("POST /api/links", fmt.Sprint("Content-Length: ", size))
	almostAll := head + strings.Repeat(" ", size-1)
	for range 1000 {
		n.dial().send(head + strings.Repeat(" ", 8<<10))
	}
	var last rawConn
	for range 400 {
		last = n.dial().send(almostAll)
	}
	last.readResponse().expectProblem(503).expectRetryAfter()
	n.admin.createMany(500) // Authenticated batches have a separate budget.
}

// longLinks returns the body of a batch whose targets are close to the maximum length.
func longLinks(count int) object {
	return object{"links": slices.Repeat([]object{{"url": target + "/" + strings.Repeat("a", 32_000)}}, count)}
}

// largeBatches sends so many large batches at once that some must be rejected.
func largeBatches(n *node) {
	body, err := json.Marshal(longLinks(300))
	must(n.t, err)
	head := requestHead("POST /api/links/batch", "X-Api-Key: "+n.admin.key, fmt.Sprint("Content-Length: ", len(body)))
	conns := make([]rawConn, 40)
	for i := range conns {
		conns[i] = n.dial().send(head + string(body[:16<<10]))
	}
	rest := string(body[16<<10:])
	var senders sync.WaitGroup
	for _, conn := range conns {
		senders.Go(func() { conn.send(rest) })
	}
	senders.Wait()
	rejected := 0
	for _, conn := range conns {
		if r := conn.readResponse(); r.status != 200 {
			r.expectProblem(503).expectRetryAfter()
			rejected++
		}
	}
	if rejected == 0 {
		n.t.Error("all batches were taken at once")
	}
	eventually(n.t, "the budget is free again", func() bool {
		return n.admin.post("/api/links/batch", string(body)).status == 200
	})
}

// unreadResponses returns a flood that requests a large response on many
// connections, and reads only one byte of each. A further request gets the given status.
func unreadResponses(path string, status int) func(*node) {
	return func(n *node) {
		n.admin.post("/api/links/batch", longLinks(300)).expect(200)
		var stalled []rawConn
		for range 40 {
			conn := n.dial().send(requestHead("GET "+path, "X-Api-Key: "+n.admin.key))
			_, err := io.ReadFull(conn, make([]byte, 1))
			must(n.t, err)
			stalled = append(stalled, conn)
		}
		admin := n.visitor().with("X-Api-Key", n.admin.key)
		admin.get(path).expectProblem(status).expectRetryAfter()
		n.admin.get("/api/links?limit=1").expect(200)
		for _, conn := range stalled {
			must(n.t, conn.Close())
		}
		eventually(n.t, "the budget is free again", func() bool { return admin.get(path).status == 200 })
	}
}

// expandingBodies sends bodies that would take far more memory once decoded or decompressed.
func expandingBodies(n *node) {
	n.admin.post("/api/links", strings.Repeat("[", 1<<20)).expectProblem(400, "nested")
	n.admin.post("/api/links/batch", `{"links": [`+strings.Repeat("0,", 10<<20)+`0]}`).expectProblem(422, "send less")
	manyRules := `{"url": "` + target + `", "rules": [` + strings.Repeat("{},", 1900) + `{}]}`
	n.admin.post("/api/links/batch", `{"links": [`+strings.Repeat(manyRules+",", 999)+manyRules+`]}`).
		expectProblem(422, "send less")

	// This is 512 MiB of zeros, compressed as gzip members of 1 MiB each.
	var member bytes.Buffer
	compressor := gzip.NewWriter(&member)
	_, err := compressor.Write(make([]byte, 1<<20))
	must(n.t, err)
	must(n.t, compressor.Close())
	compressed := strings.Repeat(member.String(), 512)
	c := n.admin.with("Content-Encoding", "gzip")
	c.post("/api/links", compressed).expectProblem(400)
	locked := n.admin.create(object{"password": "open sesame"}).Code
	c.with("Content-Type", "multipart/form-data; boundary=x").post("/"+locked, compressed).expect(403)
}

func TestSlowRequestsAreCutOff(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const post = "POST /api/links"
	slow := []rawConn{
		n.dial(),
		n.dial().send("GET /-/healthy HTTP/1.1\r\nHost: local"),
		n.dial().send(requestHead(post, "Content-Length: 100") + "{"),
		n.dial().send(requestHead(post, "Content-Length: 100000") + strings.Repeat(" ", 50_000)),
		n.dial().send(requestHead(post, "Transfer-Encoding: chunked") + "1\r\n{\r\n"),
	}
	n.expectWorking()
	for _, conn := range slow {
		conn.readResponse().expectProblem(408)
	}
}

func TestChunkedBodiesHaveTheSameLimits(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	// send posts a body in one chunk, padded with spaces to the given size.
	send := func(path, body string, size int, headers ...string) response {
		head := requestHead("POST "+path, append(headers, "Transfer-Encoding: chunked", "X-Api-Key: "+n.admin.key)...)
		padded := body + strings.Repeat(" ", size-len(body))
		return n.dial().send(fmt.Sprintf("%s%x\r\n%s\r\n0\r\n\r\n", head, size, padded)).readResponse()
	}
	one := `{"url": "` + target + `"}`
	send("/api/links", one, 100).expect(201)
	send("/api/links", one, 1<<20).expect(201)
	send("/api/links", one, 1<<20+1).expectProblem(413)
	send("/api/links", one, 100, slices.Repeat([]string{"a:"}, 100)...).expectProblem(431)
	send("/api/links/batch", `{"links": [`+one+`]}`, 3<<20).expect(200)
	send("/api/links/batch", `{"links": [`+one+`]}`, 40<<20+1).expectProblem(413)
}

func TestConnectionLimitClosesIdleConnectionsAndRejectsExcessOnes(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--max-connections", "20")
	request := requestHead("GET /-/healthy")
	for range 15 {
		n.dial().send(request).readResponse().expect(200)
	}
	// Idle connections may take only a share of the limit. Further ones are closed after their response.
	for range 30 {
		conn := n.dial().send(request)
		conn.readResponse().expect(200)
		_, err := conn.Read(make([]byte, 1))
		equal(t, "the end of a connection beyond the share", err, io.EOF)
	}
	for range 10 {
		n.dial().send("GET") // The kernel would delay accepting a silent connection for a second.
	}
	// A connection that the server has just closed may free its place only now, so each try takes one more.
	eventually(t, "a connection is rejected", func() bool {
		n.dial().send("GET")
		return n.dial().send(request).readResponse().status == 503
	})
}

func TestServerSurvivesRunningOutOfFileDescriptors(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	request := requestHead("GET /-/healthy")
	open := n.dial().send(request)
	open.readResponse().expect(200)
	restore := n.setRlimit(unix.RLIMIT_NOFILE, 3)
	waiting := n.dial().send(request)
	for range 100 {
		open.send(request).readResponse().expect(200)
	}
	restore()
	waiting.readResponse().expect(200)
	n.expectWorking()
}

func TestFullDiskRefusesWritesAndLosesNoClick(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	links := n.admin.createMany(2)
	n.visitAll(links[:1])
	restore := n.setRlimit(unix.RLIMIT_FSIZE, 0)
	n.admin.post("/api/links", object{"url": target}).expectProblem(503).expectRetryAfter()
	n.admin.patch(linkPath(links[0].Code), object{"disabled": true}).expectProblem(503)
	n.visitAll(links)
	eventually(t, "the log shows that clicks cannot be spooled", func() bool {
		return strings.Contains(n.stderr.String(), "spooling clicks")
	})
	equal(t, "the links", len(n.admin.listCodes("")), 2)

	restore()
	n.expectWorking()
	n.admin.awaitClicks(links[0].Code, 2)
	n.admin.awaitClicks(links[1].Code, 1)
}
