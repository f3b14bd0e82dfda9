//go:build linux

package e2e

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestScanOverThousandsOfConnectionsIsBoundedAndLetsVisitorsThrough(t *testing.T) {
	t.Parallel()
	var files unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &files))
	if files.Cur < 18_000 {
		t.Skip("this needs 18,000 open files, since other tests open many too")
	}
	const (
		connections = 6000
		// These are the default limits, in unknown codes.
		perAddress = 300 // a minute
		perNode    = 5000
		overshoot  = 32 // the look-ups that one address may have running
	)
	program := nonRaceBinary(t)
	for _, scan := range []struct {
		name          string
		address       func(i int) string // "" for no X-Forwarded-For
		perConnection int
		burst         int
		period        time.Duration // in which the burst is refilled
	}{
		{"one address", func(int) string { return "203.0.113.7" }, 1, perAddress, time.Minute},
		{"one IPv6 /48", func(i int) string { return fmt.Sprintf("2001:db8:0:%x0::1", i%4096) },
			1, 4 * perAddress, time.Minute},
		{"each address once", func(i int) string { return fmt.Sprintf("2001:db8:%x::1", i) }, 3, perNode, time.Second},
		{"no address", func(int) string { return "" }, 3, perNode, time.Second},
	} {
		t.Run(scan.name, func(t *testing.T) {
			n := newNode(newStorage(t), "--trusted-proxies", "127.0.0.1")
			n.binary = program
			n.start()
			links := n.admin.createMany(50)
			for i := range 25 {
				links = append(links, n.admin.create(object{"alias": fmt.Sprint("spring-", i)}))
				links = append(links, n.admin.create(object{"alias": fmt.Sprint("summer", i)})) // like a generated code
			}
			conns := make([]net.Conn, connections)
			for i := range conns {
				conns[i] = n.dial()
			}

			// The node is paused, so that it finds all requests waiting at once.
			total := connections * scan.perConnection
			n.signal(syscall.SIGSTOP)
			for i := range total {
				_, err := conns[i%connections].Write([]byte(unknownVisit(i, scan.address(i))))
				must(t, err)
			}
			start := time.Now()
			n.signal(syscall.SIGCONT)

			visitor := n.visitor()
			if scan.address(0) != "" {
				visitor = n.visitorFrom("198.51.100.1")
			}
			visits := concurrently(t, len(links), func(i int) (response, error) {
				return visitor.try("GET", "/"+links[i].Code, nil)
			})
			equal(t, "the answers to visitors", countStatuses(visits), map[int]int{302: len(links)})

			var notFound, rejected int
			eventually(t, "the whole scan is answered", func() bool {
				metrics := n.metrics()
				answers := func(status string) int { return int(metrics[`atajo_redirects_total{status="`+status+`"}`]) }
				notFound = answers("404")
				rejected = answers("429") + answers("503")
				return notFound+rejected >= total
			})
			budget := scan.burst + overshoot + int(time.Since(start)*time.Duration(scan.burst)/scan.period)
			if notFound > budget {
				t.Errorf("%d unknown codes were looked up in %v; want at most %d", notFound, time.Since(start), budget)
			}
			shed := n.metric(`atajo_lookups_shed_total{limit="address"}`)
			shed += n.metric(`atajo_lookups_shed_total{limit="node"}`)
			equal(t, "the look-ups that were shed", int(shed), rejected)
		})
	}
}

// unknownVisit returns a request for the i-th of a series of codes that have the form of generated ones.
func unknownVisit(i int, forwardedFor string) string {
	var headers []string
	if forwardedFor != "" {
		headers = append(headers, "X-Forwarded-For: "+forwardedFor)
	}
	return requestHead(fmt.Sprintf("GET /Q%06d", i), headers...)
}

func TestLookupThatIsShedGets503AndNever404(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--node-not-found-limit", "1/d")
	generated := n.admin.create(nil).Code
	n.admin.create(object{"alias": "sale"})
	n.visit("unknown").expect(404)

	n.visit("sale").expect(503).expectRetryAfter()
	eventually(t, "a generated code is recognized", func() bool { return n.visit(generated).status == 302 })
	if n.metric(`atajo_lookups_shed_total{limit="node"}`) == 0 {
		t.Error("the look-up that was shed was not counted")
	}
}

func TestLargeLinksAreListedExportedAndVisitedInBoundedMemory(t *testing.T) {
	t.Parallel()
	const count = 60
	n := newNode(newStorage(t), "--cache-size", "8MiB")
	n.binary = nonRaceBinary(t) // The race detector multiplies the use of memory.
	n.start()
	largeRule := `{"if": {"language": ["de"]}, "url": "` + target + "/" + strings.Repeat("a", 32_000) + `"}`
	rules := strings.Repeat(largeRule+",", 29) + largeRule
	for i := range count {
		body := fmt.Sprintf(`{"url": %q, "alias": "large%d", "rules": [%s]}`, target, i, rules)
		n.admin.with("Content-Type", "application/json").post("/api/links", body).expect(201)
	}
	n.restart()

	page := n.admin.get("/api/links?limit=1000&sort=clicks&status=active").expect(200)
	if len(page.body) > 5<<20 {
		t.Errorf("a page has %d bytes", len(page.body))
	} else if decode[listPage[link]](page).NextCursor == "" {
		t.Error("the page has no cursor")
	}
	numbered := n.visitor().with("X-Api-Key", n.admin.key).get("/rest/v3/short-urls").expect(200)
	equal(t, "the links in Shlink's list", strings.Count(numbered.body, `"hasRedirectRules":true`), 10)
	equal(t, "the exported links", strings.Count(n.admin.get("/api/export").expect(200).body, `"code":"large`), count)

	const atOnce = 20
	for first := 0; first < 2*count; first += atOnce {
		visits := concurrently(t, atOnce, func(i int) (response, error) {
			return n.visitor().try("GET", fmt.Sprint("/large", (first+i)%count), nil)
		})
		equal(t, "the answers to visits", countStatuses(visits), map[int]int{302: atOnce})
	}
	n.admin.awaitClicks("large0", 2)
	n.expectPeakMemoryBelow(220)
}
