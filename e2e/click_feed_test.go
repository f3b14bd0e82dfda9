package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"
)

type feedPage struct {
	Items      []exportedClick
	NextCursor string
}

// feedStream is an open stream of the click feed.
type feedStream struct {
	t      *testing.T
	lines  *bufio.Scanner
	lastID string
}

func (c client) openFeed(query, lastEventID string) *feedStream {
	t := c.node.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	address := "http://" + c.node.address + "/api/clicks/feed?" + query
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("Last-Event-ID", lastEventID)
	received, err := http.DefaultClient.Do(request)
	must(t, err)
	t.Cleanup(func() { _ = received.Body.Close() })
	equal(t, "the stream's type", received.Header.Get("Content-Type"), "text/event-stream")
	equal(t, "the header for nginx", received.Header.Get("X-Accel-Buffering"), "no")
	return &feedStream{t: t, lines: bufio.NewScanner(received.Body)}
}

// nextData returns the data of the next event, or "" if the stream has ended in an orderly way.
func (s *feedStream) nextData() string {
	s.t.Helper()
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); field {
		case "id":
			s.lastID = value
		case "data":
			return value
		}
	}
	must(s.t, s.lines.Err())
	return ""
}

func (s *feedStream) expectClickOn(code string) {
	s.t.Helper()
	var click exportedClick
	must(s.t, json.Unmarshal([]byte(s.nextData()), &click))
	equal(s.t, "the streamed click's link", click.Code, code)
}

func TestFeedResumesOnAnyNodeAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, alias := range []string{"one", "two", "three"} {
		p.ana.create(object{"alias": alias, "url": target})
	}
	open := func(n *node, code string) { n.visitor().with("User-Agent", windowsChrome).get("/" + code).expect(302) }
	onReader := p.reader.withKey(p.ana.key)
	start := decode[feedPage](onReader.get("/api/clicks/feed").expect(200)).NextCursor

	// More streams are open than a node has places for downloads.
	for range 8 {
		onReader.openFeed("", "")
	}
	stream := onReader.openFeed("first=true", "")
	onReader.get("/api/clicks/export").expect(200)
	p.writer.visit("two").expect(302) // a bot
	open(p.writer, "one")
	open(p.reader, "one")
	polled := decode[feedPage](onReader.get("/api/clicks/feed?first=true&wait=25&cursor=" + start).expect(200))
	equal(t, "the clicks of a long poll", len(polled.Items), 1)
	stream.expectClickOn("one")
	p.ana.awaitClicks("one", 2)

	p.reader.restart()
	equal(t, "what follows on the stream of a stopped node", stream.nextData(), "")
	open(p.reader, "one")
	open(p.reader, "two")
	key := p.writer.admin.newKey("ana", "read")
	resumed := p.writer.withKey(key.Key).openFeed("first=true&cursor="+start, stream.lastID)
	resumed.expectClickOn("two")

	tail := startCommand(t, append([]string{"clicks", "tail", "--first", "--json", "--cursor", resumed.lastID},
		p.writer.storage.flags()...)...)
	p.writer.admin.delete(keyPath(key.ID)).expect(204)
	contains(t, "the last event for a revoked key", resumed.nextData(), `"status":401`)
	equal(t, "what follows that", resumed.nextData(), "")

	open(p.writer, "three")
	eventually(t, "the command prints the click", func() bool {
		return strings.Contains(tail.stdout.String(), `"code":"three"`)
	})
	must(t, tail.cmd.Process.Signal(syscall.SIGINT))
	equal(t, "the lines of the command", strings.Count(tail.expectSuccess(), `"cursor":"`), 1)
	contains(t, "the command's last words", tail.stderr.String(), "--cursor")

	all := decode[feedPage](p.writer.withKey(p.ana.key).get("/api/clicks/feed").expect(200))
	equal(t, "all clicks in the feed", len(all.Items), 6)
}
