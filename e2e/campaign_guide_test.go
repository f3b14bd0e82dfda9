package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

// loseFirstBatchAnswer returns the URL of a proxy to a node. The proxy passes the first batch on, and then hangs up.
func loseFirstBatchAnswer(n *node) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: n.address})
	var isLost atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/links/batch" && !isLost.Swap(true) {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	n.t.Cleanup(server.Close)
	return server.URL
}

func TestCampaignGuideRunsAsWritten(t *testing.T) {
	t.Parallel()
	python := servers.Program(t, "python3")
	guide := readFile(t, "../docs/campaigns.md")
	blocks := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(guide, -1)
	const setUp, create, follow, listUnopened, endEarly = 0, 1, 2, 3, 4
	equal(t, "the guide's examples", len(blocks), endEarly+1)

	n := startNode(t)
	sender := n.newMember("sender")
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "recipients.txt"), []byte("c1\nc2\nc3\n"), 0o600))
	env := []string{
		"ATAJO=" + loseFirstBatchAnswer(n),
		"KEY=" + sender.key,
		"CAMPAIGN_END=" + time.Now().Add(24*time.Hour).UTC().Format(time.RFC3339),
		"no_proxy=127.0.0.1",
	}
	run := func(step int) string {
		script := fmt.Sprintf("%s\nos.chdir(%q)\n%s", blocks[setUp][1], folder, blocks[step][1])
		return strings.TrimSpace(startProcess(t, python, env, "-c", script).expectSuccess())
	}

	sent := run(create)
	equal(t, "the links of a second run", run(create), sent)
	equal(t, "the number of links", len(sender.listLinks("")), 3)
	codes := map[string]string{}
	for line := range strings.Lines(sent) {
		recipient, shortURL, _ := strings.Cut(strings.TrimSpace(line), " ")
		codes[recipient] = path.Base(shortURL)
	}

	open := func(recipient, userAgent string, total int) {
		n.visitor().with("User-Agent", userAgent).get("/" + codes[recipient]).expect(302)
		sender.awaitClicks(codes[recipient], total)
	}
	opened := func() []string { return regexp.MustCompile(`(?m)^c\d`).FindAllString(run(follow), -1) }
	open("c1", "WhatsApp/2.23.20.0 A", 1)
	open("c2", windowsChrome, 1)
	equal(t, "who has opened", opened(), []string{"c2"})
	open("c2", windowsChrome, 2)
	open("c3", windowsChrome, 1)
	equal(t, "who has opened since", opened(), []string{"c3"})
	equal(t, "who has not", run(listUnopened), "c1 has not opened it")

	run(endEarly)
	eventually(t, "the links have deleted themselves", func() bool { return len(sender.listLinks("")) == 0 })
	n.visit(codes["c1"]).expect(404)
	equal(t, "the single clicks that are left", len(sender.exportClicks("")), 0)
}
