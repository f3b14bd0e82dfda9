package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"atajo/internal/testutil/servers"
)

// nginxMain stands in for the system's nginx.conf. It has no master, so that
// one process is all there is to end.
const nginxMain = `
	daemon off; master_process off; pid nginx.pid; error_log stderr warn;
	events {}
	http {
		client_body_temp_path temp; proxy_temp_path temp;
		fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
		access_log off;
		include conf.d/atajo.conf;
	}`

// nginx is a real one with deploy/nginx/atajo.conf as it is. In the two files
// that an operator edits, only addresses and paths differ.
type nginx struct {
	plain, secure string // addresses
	certificate   []byte
	process       *process
}

func startNginx(t *testing.T, upstreams ...string) nginx {
	t.Helper()
	path, dir := servers.Program(t, "nginx"), t.TempDir()
	proxy := nginx{plain: reserveAddress(t), secure: reserveAddress(t)}
	certificateFile := filepath.Join(dir, "fullchain.pem")
	must(t, servers.WriteCertificate(certificateFile, filepath.Join(dir, "privkey.pem")))
	proxy.certificate = []byte(readFile(t, certificateFile))

	edited := func(name string, oldAndNew ...string) string {
		text := readFile(t, "../deploy/nginx/"+name)
		for i := 0; i < len(oldAndNew); i += 2 {
			if !strings.Contains(text, oldAndNew[i]) { // or nginx would use a real address
				t.Fatalf("%s no longer has %q", name, oldAndNew[i])
			}
		}
		return strings.NewReplacer(oldAndNew...).Replace(text)
	}
	for name, text := range map[string]string{
		"nginx.conf":        nginxMain,
		"conf.d/atajo.conf": edited("atajo.conf"),
		"atajo/nodes.conf":  edited("nodes.conf", "127.0.0.1:8080", strings.Join(upstreams, "; server ")),
		"atajo/listen.conf": edited("listen.conf", "listen 80", "listen "+proxy.plain, "listen 443", "listen "+proxy.secure,
			"/etc/letsencrypt/live/go.example.com", dir),
	} {
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, []byte(text), 0o600))
	}

	p := spawnProgram(t, path, nil, "-p", dir, "-e", "stderr", "-c", filepath.Join(dir, "nginx.conf"))
	eventually(t, "nginx listens", func() bool {
		if p.exited() {
			t.Fatal("nginx did not start")
		}
		_, err := os.Stat(filepath.Join(dir, "nginx.pid")) // written once the ports are open
		return err == nil
	})
	proxy.process = p
	return proxy
}

// before returns a node whose clients go through nginx.
func (x nginx) before(n *node) *node {
	proxied := *n
	proxied.address, proxied.admin = x.plain, proxied.as(n.admin.key)
	return &proxied
}

// connecting returns a copy of the node whose clients connect in another way.
func (n *node) connecting(transport *http.Transport) *node {
	other, client := *n, *n.http
	client.Transport, other.http = transport, &client
	n.t.Cleanup(transport.CloseIdleConnections)
	return &other
}

func reserveAddress(t *testing.T) string {
	t.Helper()
	port, err := servers.ReservePort()
	must(t, err)
	t.Cleanup(port.Release)
	return port.Addr()
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestNginxPassesAllThatAtajoTakes(t *testing.T) {
	t.Parallel()
	direct := newNode(newStorage(t))
	direct.program = fastProgram(t) // under the race detector, reading the batch uses up much of a request's deadline
	direct.start()
	proxy := startNginx(t, direct.address)
	n := proxy.before(direct)

	long := n.admin.create(object{"url": longTarget(0, 32768)})
	n.visit(long.Code).leadsTo(longTarget(0, 32768))

	cookie := http.Header{"Cookie": {"c=" + strings.Repeat("x", 16<<10)}}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxy.certificate)
	browser := n.connecting(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})
	for _, base := range []string{"http://" + proxy.plain, "https://" + proxy.secure} {
		r, err := browser.send("GET", base+"/"+long.Code, cookie, nil)
		must(t, err)
		r.leadsTo(long.URL)
	}
	many := n.visitor()
	for i := range 32 {
		many = many.with(fmt.Sprintf("X-Padding-%02d", i), strings.Repeat("x", 496))
	}
	many.get("/" + long.Code).leadsTo(long.URL)

	// By default nginx rewrites a Location that has the name of its upstream.
	nested := n.admin.create(object{"alias": "docs/año", "url": "http://atajo/setup"})
	n.visit("docs/a%C3%B1o").leadsTo("http://atajo/setup")
	equal(t, "the link at an escaped path", n.admin.link(nested.Code).URL, nested.URL)

	padded := `{"links": [{"url": "` + target + `", "alias": "padded"}]}` + strings.Repeat(" ", 33<<20)
	n.admin.post("/api/links/batch", padded).is(200)
	n.visit("padded").leadsTo(target)
}

// The upstream only counts, since nginx's limit is the question.
func TestNginxPassesAnImportOf64MiBAndNoMore(t *testing.T) {
	t.Parallel()
	const limit = 64 << 20
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, size, err)
	}))
	t.Cleanup(counter.Close)
	n := startNginx(t, counter.Listener.Addr().String()).before(start(t))

	equal(t, "the bytes that arrived", n.admin.post("/api/import", strings.Repeat("x", limit)).is(200).body, fmt.Sprint(limit, nil))
	n.raw("POST /api/import", fmt.Sprint("Content-Length: ", limit+1)).is(413)
	n.raw("POST /api/links", fmt.Sprint("Content-Length: ", limit)).is(413)
}

func TestNginxTellsTheClientsAddressAndNotItsClaim(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	direct := start(t, "--trusted-proxies", "127.0.0.1", "--anonymous", "--anonymous-rate-limit", "1/h")
	n := startNginx(t, direct.address).before(direct)
	create := func(from, claim string) reply {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
		visitor := n.connecting(&http.Transport{DialContext: dialer.DialContext}).visitor()
		return visitor.with("X-Forwarded-For", claim).post("/api/links", object{"url": target})
	}
	create("127.0.0.2", "203.0.113.1").is(201)
	create("127.0.0.2", "203.0.113.2").isProblem(429)
	create("127.0.0.3", "203.0.113.1").is(201)
}

func TestNginxPassesOverANodeThatHasStopped(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startTogether(2)
	n := startNginx(t, nodes[0].address, nodes[1].address).before(nodes[0])
	steady := startVisits(n.admin.createMany(5), n)
	eventually(t, "both nodes get visits", func() bool { return nodes[0].lookups("local") > 0 && nodes[1].lookups("local") > 0 })
	nodes[1].stop()
	steady.awaitMore(20)
	steady.stopExpecting(302)
}

func TestNginxTakesNoPasswordOverPlainHTTP(t *testing.T) {
	t.Parallel()
	direct := start(t, "--base-url", "https://go.example.com")
	locked, open := direct.admin.create(object{"password": "secret"}).Code, direct.admin.create(nil).Code
	proxy := startNginx(t, direct.address)
	plain := proxy.before(direct).at("go.example.com:80")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxy.certificate)
	secure := direct.connecting(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})

	for _, path := range []string{"/-/sign-in?back=%2F-%2F", direct.passwordPath(), "/" + locked} {
		for _, method := range []string{"GET", "POST"} {
			equal(t, method+" "+path, plain.do(method, path, nil).is(308).header.Get("Location"), "https://go.example.com"+path)
		}
		page, err := secure.send("GET", "https://"+proxy.secure+path, nil, nil)
		must(t, err)
		contains(t, path, page.is(200).body, `type="password"`)
	}
	plain.get("/" + open).leadsTo(target)
	plain.get("/-/ready").is(200)
}

func TestNginxLogsNoAddressOrKey(t *testing.T) {
	t.Parallel()
	proxy := startNginx(t, reserveAddress(t)) // where nothing listens
	proxy.before(start(t)).visitor().get("/yourls-api.php?signature=a-secret-key").is(502)
	must(t, proxy.process.cmd.Process.Signal(syscall.SIGQUIT))
	proxy.process.exitCode()
	equal(t, "the log", firstGroup(`(.*(?:a-secret-key|client: ).*)`, proxy.process.stderr.String()), "")
}
