package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// node is an Atajo server that can be stopped and started again on the same
// storage. Clients hold a pointer to it, so they keep working after a restart even
// though its ports change.
type node struct {
	*process // The latest run. It is nil before the first start.

	// A test may change these before it starts or restarts the node.
	storage storage
	flags   []string
	env     []string
	binary  string

	// These are set at each start.
	address    string // The host and port for short links, the API and the dashboard.
	opsAddress string // The host and port for metrics and profiles.
	http       *http.Client
	admin      client // It has the admin key that the first start generated.
}

// startNode starts a server on a new installation, and waits until it serves.
func startNode(t *testing.T, flags ...string) *node {
	t.Helper()
	n := newNode(newStorage(t), flags...)
	n.start()
	return n
}

// newNode returns a node that has not been started. It uses the flags at every start.
func newNode(s storage, flags ...string) *node {
	n := &node{storage: s, flags: flags, binary: atajoBinary()}
	n.admin = n.withKey("")
	return n
}

// launch runs "atajo serve" without waiting for it or making it the node's
// process, which suits a start that is expected to fail. If a flag is given twice
// the later one wins, so the extra flags override the node's own.
func (n *node) launch(extraFlags ...string) *process {
	n.storage.t.Helper()
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", "--shutdown-delay", "0s"}
	args := slices.Concat(serve, n.storage.flags(), n.flags, extraFlags)
	return startProcess(n.storage.t, n.binary, n.env, args...)
}

// start starts the node on new ports, and waits until it serves. It may be called
// again after stop or kill. The extra flags apply to this run only.
func (n *node) start(extraFlags ...string) {
	n.storage.t.Helper()
	n.process = n.launch(extraFlags...)
	n.awaitServing()
}

// awaitServing waits until the latest process has announced that it serves, and
// reads its addresses and the admin key.
func (n *node) awaitServing() {
	n.t.Helper()
	// The start-up banner ends with a curl example. With --log-format json there
	// is a "serving" record instead.
	const announcement = `(curl |"serving".*\n)`
	eventually(n.t, "the server has started", func() bool { return n.exited() || n.findInOutput(announcement) != "" })
	if n.exited() {
		n.t.Fatal("the server did not start")
	}

	n.address = n.findInOutput(`(?:listening on |"listen":")([^\s")]+)`)
	n.opsAddress = n.findInOutput(`http://([^\s"]+)/metrics`)
	if key := n.findInFirstStartFile(`Admin key: (\S+)`); key != "" {
		n.admin = n.withKey(key)
	}
	n.http = &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 32},
		Timeout:       waitTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	n.t.Cleanup(n.http.CloseIdleConnections)
}

// findInOutput returns a pattern's first group in what the latest process has
// printed or logged, or "".
func (n *node) findInOutput(pattern string) string {
	return firstGroup(pattern, n.stdout.String()+n.stderr.String())
}

// findInFirstStartFile returns a pattern's first group in first-start.txt, or "".
// A server whose output is not a terminal writes the admin key and the one-time
// password link to that file instead of printing them.
func (n *node) findInFirstStartFile(pattern string) string {
	// A missing file is the same as an empty one.
	content, _ := os.ReadFile(filepath.Join(n.storage.dataDir, "first-start.txt"))
	return firstGroup(pattern, string(content))
}

func (n *node) signal(s syscall.Signal) {
	n.t.Helper()
	must(n.t, n.cmd.Process.Signal(s))
}

// stop sends SIGTERM and expects the exit code 0.
func (n *node) stop() {
	n.t.Helper()
	n.signal(syscall.SIGTERM)
	n.expectSuccess()
}

// kill sends SIGKILL and waits for the process to exit.
func (n *node) kill() {
	n.t.Helper()
	n.signal(syscall.SIGKILL)
	n.wait()
}

// restart stops the node cleanly and starts it again. The extra flags apply to the new run only.
func (n *node) restart(extraFlags ...string) {
	n.t.Helper()
	n.stop()
	n.start(extraFlags...)
}

// cli runs an atajo command on the node's storage, and waits for it to exit. The
// node does not have to be running.
func (n *node) cli(args ...string) *process {
	n.storage.t.Helper()
	return runCommand(n.storage.t, slices.Concat(args, n.storage.flags())...)
}

// metrics returns the node's Prometheus samples. A key is a name with its labels,
// such as `atajo_redirects_total{status="302"}`.
func (n *node) metrics() map[string]float64 {
	n.t.Helper()
	r, err := n.send("GET", "http://"+n.opsAddress+"/metrics", nil, nil)
	must(n.t, err)
	r.expect(200)

	samples := map[string]float64{}
	for line := range strings.Lines(r.body) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		lastSpace := strings.LastIndexByte(line, ' ')
		value, err := strconv.ParseFloat(strings.TrimSpace(line[lastSpace:]), 64)
		must(n.t, err)
		samples[line[:lastSpace]] = value
	}
	return samples
}

// metric returns one sample, and stops the test if there is none of that name.
func (n *node) metric(name string) float64 {
	n.t.Helper()
	value, ok := n.metrics()[name]
	if !ok {
		n.t.Fatalf("there is no metric %s", name)
	}
	return value
}

// lookups returns how many lookups of links a tier has answered. The tiers are
// "local", "redis", "replica" and "database".
func (n *node) lookups(tier string) int {
	n.t.Helper()
	return int(n.metric(`atajo_lookups_total{tier="` + tier + `"}`))
}
