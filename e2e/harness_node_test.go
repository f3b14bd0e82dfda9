package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// node is a server. Its clients follow it through restarts.
type node struct {
	*process // the latest
	storage  storage
	flags    []string
	env      []string
	program  string

	address, opsAddress string
	http                *http.Client
	admin               client // has the key that the first start made
}

// start starts a server on a new installation.
func start(t *testing.T, flags ...string) *node {
	t.Helper()
	n := newNode(newStorage(t), flags...)
	n.start()
	return n
}

// newNode returns a node that has not yet started.
func newNode(s storage, flags ...string) *node {
	n := &node{storage: s, flags: flags, program: program()}
	n.admin = n.as("")
	return n
}

// launch runs the server without waiting for it. Of two equal flags the later wins.
func (n *node) launch(flags ...string) *process {
	n.storage.t.Helper()
	serve := []string{"serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", "--shutdown-delay", "0s"}
	return spawnProgram(n.storage.t, n.program, n.env, slices.Concat(serve, n.storage.flags(), n.flags, flags)...)
}

// start starts the node, or starts it again after stop or kill, on new ports.
// The flags are added for this run only.
func (n *node) start(flags ...string) {
	n.storage.t.Helper()
	n.process = n.launch(flags...)
	n.awaitGreeting()
}

// awaitGreeting waits until the latest process serves, and leads the clients to it.
func (n *node) awaitGreeting() {
	n.t.Helper()
	eventually(n.t, "the server greets", func() bool { return n.exited() || n.greeting(`(curl |"serving".*\n)`) != "" })
	if n.exited() {
		n.t.Fatal("the server did not start")
	}
	n.address = n.greeting(`(?:listening on |"listen":")([^\s")]+)`)
	n.opsAddress = n.greeting(`http://([^\s"]+)/metrics`)
	if key := n.secret(`Admin key: (\S+)`); key != "" {
		n.admin = n.as(key)
	}
	n.http = &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 32},
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	n.t.Cleanup(n.http.CloseIdleConnections)
}

// greeting returns the pattern's group in what the server printed or logged, or "".
func (n *node) greeting(pattern string) string {
	return firstGroup(pattern, n.stdout.String()+n.stderr.String())
}

// secret returns the pattern's group in the file of the first start, or "".
func (n *node) secret(pattern string) string {
	content, _ := os.ReadFile(filepath.Join(n.storage.data, "first-start.txt")) // there may be none
	return firstGroup(pattern, string(content))
}

func firstGroup(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (n *node) signal(s syscall.Signal) {
	n.t.Helper()
	must(n.t, n.cmd.Process.Signal(s))
}

// stop expects a clean stop.
func (n *node) stop() {
	n.t.Helper()
	n.signal(syscall.SIGTERM)
	n.succeeds()
}

// kill is kill -9.
func (n *node) kill() {
	n.t.Helper()
	n.signal(syscall.SIGKILL)
	n.exitCode()
}

func (n *node) restart(flags ...string) {
	n.t.Helper()
	n.stop()
	n.start(flags...)
}

// cli runs a command on the node's installation.
func (n *node) cli(args ...string) *process {
	n.storage.t.Helper()
	return run(n.storage.t, slices.Concat(args, n.storage.flags())...)
}

// metrics returns the samples by name and labels, as in `atajo_redirects_total{status="302"}`.
func (n *node) metrics() map[string]float64 {
	n.t.Helper()
	page, err := n.send("GET", "http://"+n.opsAddress+"/metrics", nil, nil)
	must(n.t, err)
	samples := map[string]float64{}
	for line := range strings.Lines(page.is(200).body) {
		if space := strings.LastIndexByte(line, ' '); line[0] != '#' {
			samples[line[:space]], err = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			must(n.t, err)
		}
	}
	return samples
}

// metric returns one sample, which must exist.
func (n *node) metric(name string) float64 {
	n.t.Helper()
	value, ok := n.metrics()[name]
	if !ok {
		n.t.Fatalf("there is no metric %s", name)
	}
	return value
}
