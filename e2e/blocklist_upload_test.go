package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"
)

func TestBlocklistUploadThatEndsEarlyChangesNothing(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	bait := n.admin.create(object{"url": "https://spam.example/"}).Code
	const path = "/api/blocklists/feed"
	n.admin.do("PUT", path, "spam.example\n").expect(200)

	// Comments take the list over the usual limit of a body. What arrives of it would be a valid list, and force turns
	// off the guess at whether it is whole.
	list := "other.example\n" + strings.Repeat("# "+strings.Repeat("x", 97)+"\n", 20_000)
	half := list[:strings.LastIndexByte(list[:len(list)*3/4], '\n')+1]
	head := func(framing string) string {
		return requestHead("PUT "+path+"?force=true", "X-Api-Key: "+n.admin.key, framing)
	}
	chunked := func(text string) string {
		return fmt.Sprintf("%s%x\r\n%s\r\n", head("Transfer-Encoding: chunked"), len(text), text)
	}
	for _, request := range []string{head(fmt.Sprint("Content-Length: ", len(list))) + half, chunked(half)} {
		conn := n.dial().send(request)
		must(t, conn.Conn.(*net.TCPConn).CloseWrite())
		conn.readResponse().expectProblem(400)
		n.visit(bait).expect(404)
	}

	whole := n.dial().send(chunked(list) + "0\r\n\r\n").readResponse().expect(200)
	contains(t, "the answer", whole.body, `"entries":1,`)
	n.visit(bait).expect(302)
}
