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
	program := fastProgram(t) // the race detector multiplies memory
	for _, flood := range []struct {
		name      string
		run       func(*node)
		mebibytes int
	}{
		{"silent connections", silentConnections, 400},
		{"idle connections", idleConnections, 500},
		{"idle after much", idleAfterMuch, 300},
		{"unfinished bodies", unfinishedBodies, 350},
		{"large batches", largeBatches, 900},
		{"unread lists", unread("/api/links?limit=300"), 500},
		{"unread exports", unread("/api/export"), 400},
		{"swelling bodies", swellingBodies, 250},
	} {
		t.Run(flood.name, func(t *testing.T) {
			n := newNode(newStorage(t), "--rate-limit", "off")
			n.program = program
			n.start()
			flood.run(n)
			n.expectService()
			n.expectPeakBelow(flood.mebibytes)
		})
	}
}

func tenThousand(n *node, open func(wire)) {
	var files unix.Rlimit
	if must(n.t, unix.Getrlimit(unix.RLIMIT_NOFILE, &files)); files.Cur < 15_000 {
		n.t.Skip("this needs 15,000 open files")
	}
	for range 10_000 {
		open(n.dial())
	}
}

func silentConnections(n *node) { tenThousand(n, func(wire) {}) }

func idleConnections(n *node) {
	visit := requestHead("GET /" + n.admin.create(nil).Code)
	var last wire
	tenThousand(n, func(w wire) { last = w.say(visit); w.answer().is(302) })
	last.say(visit).answer().is(302)
}

func idleAfterMuch(n *node) {
	const size = 1 << 20
	large := requestHead("POST /api/links", fmt.Sprint("Content-Length: ", size)) + strings.Repeat(" ", size)
	crowded := requestHead("GET /-/healthy", slices.Repeat([]string{"a:"}, 4000)...)
	for range 500 {
		n.dial().say(large).answer().isProblem(401)
		n.dial().say(crowded).answer().is(200)
	}
}

func unfinishedBodies(n *node) {
	const size = 1 << 20
	head := requestHead("POST /api/links", fmt.Sprint("Content-Length: ", size))
	almostAll := head + strings.Repeat(" ", size-1)
	for range 1000 {
		n.dial().say(head + strings.Repeat(" ", 8<<10))
	}
	var last wire
	for range 400 {
		last = n.dial().say(almostAll)
	}
	last.answer().isProblem(503).asksToRetry()
	n.admin.createMany(500) // a key's batch has a budget apart
}

func longLinks(count int) object {
	return object{"links": slices.Repeat([]object{{"url": target + "/" + strings.Repeat("a", 32_000)}}, count)}
}

func largeBatches(n *node) {
	body, err := json.Marshal(longLinks(300))
	must(n.t, err)
	head := requestHead("POST /api/links/batch", "X-Api-Key: "+n.admin.key, fmt.Sprint("Content-Length: ", len(body)))
	wires := make([]wire, 40)
	for i := range wires {
		wires[i] = n.dial().say(head + string(body[:16<<10]))
	}
	rest := string(body[16<<10:])
	var senders sync.WaitGroup
	for _, w := range wires {
		senders.Go(func() { w.say(rest) })
	}
	senders.Wait()
	refused := 0
	for _, w := range wires {
		if r := w.answer(); r.status != 200 {
			r.isProblem(503).asksToRetry()
			refused++
		}
	}
	if refused == 0 {
		n.t.Error("all batches were taken at once")
	}
	eventually(n.t, "the budget is free again", func() bool { return n.admin.post("/api/links/batch", string(body)).status == 200 })
}

// unread asks for a large answer again and again, and reads one byte of each.
func unread(path string) func(*node) {
	return func(n *node) {
		n.admin.post("/api/links/batch", longLinks(300)).is(200)
		var deaf []wire
		for range 40 {
			w := n.dial().say(requestHead("GET "+path, "X-Api-Key: "+n.admin.key))
			_, err := io.ReadFull(w, make([]byte, 1))
			must(n.t, err)
			deaf = append(deaf, w)
		}
		n.admin.get(path).isProblem(503).asksToRetry()
		n.admin.get("/api/links?limit=1").is(200)
		for _, w := range deaf {
			must(n.t, w.Close())
		}
		eventually(n.t, "the budget is free again", func() bool { return n.admin.get(path).status == 200 })
	}
}

func swellingBodies(n *node) {
	n.admin.post("/api/links", strings.Repeat("[", 1<<20)).isProblem(400, "nested")
	n.admin.post("/api/links/batch", `{"links": [`+strings.Repeat("0,", 10<<20)+`0]}`).isProblem(422, "send less")
	manyRules := `{"url": "` + target + `", "rules": [` + strings.Repeat("{},", 1900) + `{}]}`
	n.admin.post("/api/links/batch", `{"links": [`+strings.Repeat(manyRules+",", 999)+manyRules+`]}`).isProblem(422, "send less")

	// Half a gibibyte, in members of a mebibyte.
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, err := packer.Write(make([]byte, 1<<20))
	must(n.t, err)
	must(n.t, packer.Close())
	packed, c := strings.Repeat(member.String(), 512), n.admin.with("Content-Encoding", "gzip")
	c.post("/api/links", packed).isProblem(400)
	locked := n.admin.create(object{"password": "open sesame"}).Code
	c.with("Content-Type", "multipart/form-data; boundary=x").post("/"+locked, packed).is(403)
}

func TestSlowRequestsAreCutOff(t *testing.T) {
	t.Parallel()
	n := start(t)
	const post = "POST /api/links"
	slow := []wire{
		n.dial(),
		n.dial().say("GET /-/healthy HTTP/1.1\r\nHost: local"),
		n.dial().say(requestHead(post, "Content-Length: 100") + "{"),
		n.dial().say(requestHead(post, "Content-Length: 100000") + strings.Repeat(" ", 50_000)),
		n.dial().say(requestHead(post, "Transfer-Encoding: chunked") + "1\r\n{\r\n"),
	}
	n.expectService()
	for _, w := range slow {
		w.answer().isProblem(408)
	}
}

func TestChunkedBodiesHaveTheSameLimits(t *testing.T) {
	t.Parallel()
	n := start(t)
	send := func(path, json string, size int, fields ...string) reply {
		head := requestHead("POST "+path, append(fields, "Transfer-Encoding: chunked", "X-Api-Key: "+n.admin.key)...)
		return n.dial().say(fmt.Sprintf("%s%x\r\n%s%s\r\n0\r\n\r\n", head, size, json, strings.Repeat(" ", size-len(json)))).answer()
	}
	one := `{"url": "` + target + `"}`
	send("/api/links", one, 100).is(201)
	send("/api/links", one, 1<<20).is(201)
	send("/api/links", one, 1<<20+1).isProblem(413)
	send("/api/links", one, 100, slices.Repeat([]string{"a:"}, 100)...).isProblem(431)
	send("/api/links/batch", `{"links": [`+one+`]}`, 3<<20).is(200)
	send("/api/links/batch", `{"links": [`+one+`]}`, 40<<20+1).isProblem(413)
}

func TestIdleConnectionsLeaveRoomAndTooManyAreRefused(t *testing.T) {
	t.Parallel()
	n := start(t, "--max-connections", "20")
	ask := requestHead("GET /-/healthy")
	for range 15 {
		n.dial().say(ask).answer().is(200)
	}
	for range 30 {
		w := n.dial().say(ask)
		w.answer().is(200)
		_, err := w.Read(make([]byte, 1))
		equal(t, "the end of a connection beyond the share", err, io.EOF)
	}
	for range 10 {
		n.dial().say("GET") // the kernel would hold a silent one back for a second
	}
	n.dial().answer().is(503)
}

func TestServerOutlastsALackOfFiles(t *testing.T) {
	t.Parallel()
	n := start(t)
	ask := requestHead("GET /-/healthy")
	open := n.dial().say(ask)
	open.answer().is(200)
	lift := n.restrict(unix.RLIMIT_NOFILE, 3)
	waiting := n.dial().say(ask)
	for range 100 {
		open.say(ask).answer().is(200)
	}
	lift()
	waiting.answer().is(200)
	n.expectService()
}

func TestFullDiskRefusesWritesAndLosesNoClick(t *testing.T) {
	t.Parallel()
	n := start(t)
	links := n.admin.createMany(2)
	n.visitAll(links[:1])
	lift := n.restrict(unix.RLIMIT_FSIZE, 0)
	n.admin.post("/api/links", object{"url": target}).isProblem(503).asksToRetry()
	n.admin.patch(linkPath(links[0].Code), object{"disabled": true}).isProblem(503)
	n.visitAll(links)
	eventually(t, "the log tells that clicks cannot be spooled", func() bool { return strings.Contains(n.stderr.String(), "spooling clicks") })
	equal(t, "the links", len(n.admin.codes("")), 2)

	lift()
	n.expectService()
	n.admin.awaitClicks(links[0].Code, 2)
	n.admin.awaitClicks(links[1].Code, 1)
}
