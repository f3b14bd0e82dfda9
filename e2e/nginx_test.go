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

// nginxMain replaces the system's nginx.conf. It turns the master process off, so
// that killing one process stops nginx.
const nginxMain = `
	daemon off; master_process off; pid nginx.pid; error_log stderr warn;
	events {}
	http {
		client_body_temp_path temp; proxy_temp_path temp;
		fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
		access_log off;
		include conf.d/atajo.conf;
	}`

// nginx is a real nginx that runs deploy/nginx/atajo.conf unchanged. In the two
// files that an operator edits, only addresses and paths are replaced.
type nginx struct {
	plain, secure string // The addresses for HTTP and HTTPS.
	certificate   []byte
	process       *process
}

// startNginx starts nginx in front of the given addresses, and waits until it listens.
func startNginx(t *testing.T, upstreams ...string) nginx {
	t.Helper()
	path := servers.Program(t, "nginx")
	dir := t.TempDir()
	proxy := nginx{plain: reserveAddress(t), secure: reserveAddress(t)}
	certificateFile := filepath.Join(dir, "fullchain.pem")
	must(t, servers.WriteCertificate(certificateFile, filepath.Join(dir, "privkey.pem")))
	proxy.certificate = []byte(readFile(t, certificateFile))

	// edited returns a file of deploy/nginx with each old string replaced by the new one after it.
	edited := func(name string, oldAndNew ...string) string {
		text := readFile(t, "../deploy/nginx/"+name)
		for i := 0; i < len(oldAndNew); i += 2 {
			// If a replacement were missed, nginx would use a real address.
			if !strings.Contains(text, oldAndNew[i]) {
				t.Fatalf("%s no longer has %q", name, oldAndNew[i])
			}
		}
		return strings.NewReplacer(oldAndNew...).Replace(text)
	}
	for name, text := range map[string]string{
		"nginx.conf":        nginxMain,
		"conf.d/atajo.conf": edited("atajo.conf"),
		"atajo/nodes.conf":  edited("nodes.conf", "127.0.0.1:8080", strings.Join(upstreams, "; server ")),
		"atajo/listen.conf": edited("listen.conf",
			"listen 80", "listen "+proxy.plain,
			"listen 443", "listen "+proxy.secure,
			"/etc/letsencrypt/live/go.example.com", dir),
	} {
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, []byte(text), 0o600))
	}

	p := startProcess(t, path, nil, "-p", dir, "-e", "stderr", "-c", filepath.Join(dir, "nginx.conf"))
	eventually(t, "nginx listens", func() bool {
		if p.exited() {
			t.Fatal("nginx did not start")
		}
		_, err := os.Stat(filepath.Join(dir, "nginx.pid")) // nginx writes it once the ports are open.
		return err == nil
	})
	proxy.process = p
	return proxy
}

// inFrontOf returns a copy of the node whose clients send their requests through nginx.
func (proxy nginx) inFrontOf(n *node) *node {
	proxied := *n
	proxied.address = proxy.plain
	proxied.admin = proxied.withKey(n.admin.key)
	return &proxied
}

// withTransport returns a copy of the node whose clients use the given transport.
func (n *node) withTransport(transport *http.Transport) *node {
	other := *n
	client := *n.http
	client.Transport = transport
	other.http = &client
	n.t.Cleanup(transport.CloseIdleConnections)
	return &other
}

// reserveAddress returns a loopback address that stays reserved until the test ends.
func reserveAddress(t *testing.T) string {
	t.Helper()
	port, err := servers.ReservePort()
	must(t, err)
	t.Cleanup(port.Release)
	return port.Addr()
}

func TestNginxForwardsEveryRequestThatAtajoAccepts(t *testing.T) {
	t.Parallel()
	direct := newNode(newStorage(t))
	// Under the race detector, reading the batch would use up much of the request's timeout.
	direct.binary = nonRaceBinary(t)
	direct.start()
	proxy := startNginx(t, direct.address)
	n := proxy.inFrontOf(direct)

	long := n.admin.create(object{"url": longTarget(0, 32768)})
	n.visit(long.Code).expectRedirect(longTarget(0, 32768))

	cookie := http.Header{"Cookie": {"c=" + strings.Repeat("x", 16<<10)}}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxy.certificate)
	browser := n.withTransport(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})
	for _, base := range []string{"http://" + proxy.plain, "https://" + proxy.secure} {
		r, err := browser.send("GET", base+"/"+long.Code, cookie, nil)
		must(t, err)
		r.expectRedirect(long.URL)
	}
	many := n.visitor()
	for i := range 32 {
		many = many.with(fmt.Sprintf("X-Padding-%02d", i), strings.Repeat("x", 496))
	}
	many.get("/" + long.Code).expectRedirect(long.URL)

	// By default nginx rewrites a Location that has the name of its upstream.
	nested := n.admin.create(object{"alias": "docs/año", "url": "http://atajo/setup"})
	n.visit("docs/a%C3%B1o").expectRedirect("http://atajo/setup")
	equal(t, "the link at an escaped path", n.admin.getLink(nested.Code).URL, nested.URL)

	padded := `{"links": [{"url": "` + target + `", "alias": "padded"}]}` + strings.Repeat(" ", 33<<20)
	n.admin.post("/api/links/batch", padded).expect(200)
	n.visit("padded").expectRedirect(target)
}

// The upstream is a stub that counts bytes, because only nginx's own limit is under test.
func TestNginxPassesAnImportOf64MiBAndNoMore(t *testing.T) {
	t.Parallel()
	const limit = 64 << 20
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, size, err)
	}))
	t.Cleanup(counter.Close)
	n := startNginx(t, counter.Listener.Addr().String()).inFrontOf(startNode(t))

	equal(t, "the bytes that arrived", n.admin.post("/api/import", strings.Repeat("x", limit)).expect(200).body,
		fmt.Sprint(limit, nil))
	list := strings.Repeat("x", 2<<20) // This is over nginx's own default.
	equal(t, "the bytes of a list", n.admin.do("PUT", "/api/blocklists/feed", list).body, fmt.Sprint(len(list), nil))
	equal(t, "the bytes of its form", n.admin.post("/-/blocklists", list).body, fmt.Sprint(len(list), nil))
	n.rawRequest("POST /api/import", fmt.Sprint("Content-Length: ", limit+1)).expect(413)
	n.rawRequest("POST /api/links", fmt.Sprint("Content-Length: ", limit)).expect(413)
}

func TestNginxForwardsTheRealClientAddress(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	direct := startNode(t, "--trusted-proxies", "127.0.0.1", "--anonymous", "--anonymous-rate-limit", "1/h")
	n := startNginx(t, direct.address).inFrontOf(direct)
	create := func(from, claim string) response {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
		visitor := n.withTransport(&http.Transport{DialContext: dialer.DialContext}).visitor()
		return visitor.with("X-Forwarded-For", claim).post("/api/links", object{"url": target})
	}
	create("127.0.0.2", "203.0.113.1").expect(201)
	create("127.0.0.2", "203.0.113.2").expectProblem(429)
	create("127.0.0.3", "203.0.113.1").expect(201)
}

func TestNginxSkipsAStoppedNode(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startNodes(2)
	n := startNginx(t, nodes[0].address, nodes[1].address).inFrontOf(nodes[0])
	traffic := startVisits(n.admin.createMany(5), n)
	eventually(t, "both nodes get visits", func() bool {
		return nodes[0].lookups("local") > 0 && nodes[1].lookups("local") > 0
	})
	nodes[1].stop()
	traffic.awaitMore(20)
	traffic.stopExpecting(302)
}

func TestNginxTakesNoPasswordOverPlainHTTP(t *testing.T) {
	t.Parallel()
	direct := startNode(t, "--base-url", "https://go.example.com")
	locked := direct.admin.create(object{"password": "secret"}).Code
	open := direct.admin.create(nil).Code
	proxy := startNginx(t, direct.address)
	plain := proxy.inFrontOf(direct).visitorAt("go.example.com:80")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(proxy.certificate)
	secure := direct.withTransport(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})

	for _, path := range []string{"/-/sign-in?back=%2F-%2F", direct.setPasswordPath(), "/" + locked} {
		for _, method := range []string{"GET", "POST"} {
			equal(t, method+" "+path, plain.do(method, path, nil).expect(308).header.Get("Location"),
				"https://go.example.com"+path)
		}
		page, err := secure.send("GET", "https://"+proxy.secure+path, nil, nil)
		must(t, err)
		contains(t, path, page.expect(200).body, `type="password"`)
	}
	plain.get("/" + open).expectRedirect(target)
	plain.get("/-/ready").expect(200)
}

func TestNginxLogsNoAddressOrKey(t *testing.T) {
	t.Parallel()
	proxy := startNginx(t, reserveAddress(t)) // Nothing listens there, so every request fails.
	proxy.inFrontOf(startNode(t)).visitor().get("/yourls-api.php?signature=a-secret-key").expect(502)
	must(t, proxy.process.cmd.Process.Signal(syscall.SIGQUIT))
	proxy.process.wait()
	equal(t, "the log", firstGroup(`(.*(?:a-secret-key|client: ).*)`, proxy.process.stderr.String()), "")
}
