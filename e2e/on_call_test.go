package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

const requestIDHeader = "X-Request-Id"

// awaitLogged waits for the line with the given message about a response's request, and returns its fields. The node
// must log JSON.
func (n *node) awaitLogged(message string, r response) object {
	n.t.Helper()
	id := r.header.Get(requestIDHeader)
	if id == "" {
		n.t.Fatalf("%s: the response has no request ID", r.request)
	}
	var line string
	eventually(n.t, r.request+" is logged", func() bool {
		line = n.findInOutput(`(.*"msg":"` + message + `","request_id":"` + id + `".*)\n`)
		return line != ""
	})
	var fields object
	must(n.t, json.Unmarshal([]byte(line), &fields))
	return fields
}

// expectFailureLogged expects a response to show its request ID, and the log to have that with the given fields and a
// cause, which it returns.
func (n *node) expectFailureLogged(r response, want object) (cause string) {
	n.t.Helper()
	fields := n.awaitLogged("a request failed", r)
	contains(n.t, r.request+": the body", r.body, r.header.Get(requestIDHeader))
	equal(n.t, r.request+": the logged status", fields["status"], any(float64(r.status)))
	for name, value := range want {
		equal(n.t, r.request+": the logged "+name, fields[name], value)
	}
	cause, _ = fields["error"].(string)
	return cause
}

// awaitDatabaseState waits until the metrics give these values for up, writable and standby, and returns the metrics.
func (n *node) awaitDatabaseState(want [3]float64) (m map[string]float64) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint("up, writable and standby are ", want), func() bool {
		m = n.metrics()
		return want == [3]float64{m["atajo_database_up"], m["atajo_database_writable"], m["atajo_database_standby"]}
	})
	return m
}

func TestReadOnlyDatabaseShowsInLogsMetricsAndAlerts(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newNode(newStorageOn(t, primary.URL), "--log-format", "json")
	n.start()
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	n.admin.create(object{"alias": "sale", "domain": "go.example"})
	n.admin.create(object{"alias": "once", "domain": "go.example", "maxClicks": 1})
	ana := n.newMember("ana")
	browser := n.setUpAdmin()
	form := url.Values{"token": {browser.csrfToken()}}
	before := n.awaitDatabaseState([3]float64{1, 1, 0})

	n.storage.exec(`ALTER SYSTEM SET default_transaction_read_only = on`)
	n.storage.exec(`SELECT pg_reload_conf()`)
	n.awaitDatabaseState([3]float64{1, 0, 0})
	const person = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	for _, c := range []struct {
		response response
		want     object
	}{
		{
			ana.with(requestIDHeader, "from-a-proxy").post("/api/links", object{"url": target, "alias": "new"}),
			object{"request_id": "from-a-proxy", "operation": "createLink", "user": "ana", "code": "new"},
		},
		{
			n.admin.delete("/api/links/sale?domain=go.example"),
			object{"operation": "deleteLink", "user": "admin", "code": "sale", "domain": "go.example"},
		},
		{
			ana.post(shortURLs, object{"longUrl": target, "customSlug": "slug"}),
			object{"operation": "shlink POST /short-urls", "user": "ana", "code": "slug"},
		},
		{
			ana.yourls("action=shorturl&format=json&keyword=word&url=" + target),
			object{"operation": "yourls shorturl", "user": "ana", "code": "word"},
		},
		{
			browser.request("POST", "/-/links/sale/disable?domain=go.example", form),
			object{"operation": "POST /-/links/{code}/disable", "user": "admin", "code": "sale"},
		},
		{
			n.visitorAt("go.example").with("User-Agent", person).get("/once"),
			object{"operation": "visit", "code": "once", "domain": "go.example"},
		},
	} {
		contains(t, "the cause", n.expectFailureLogged(c.response.expect(503), c.want), "read-only")
	}

	after := n.awaitDatabaseState([3]float64{1, 0, 0})
	const failedPage = `atajo_dashboard_duration_seconds_count{operation="POST /-/links/{code}/disable",status="503"}`
	equal(t, "failed pages", after[failedPage], 1)
	equal(t, "failed writes", after[`atajo_request_failures_total{kind="write"}`], 5)

	h := historyOf(before, after)
	h["atajo_feed_age_seconds"] = rising(0, 0) // This depends on the speed of the machine.
	runPromCases(t, newPromCase("read-only", h).
		expectAlerts("AtajoDatabaseReadOnly", "AtajoWritesFailing", "AtajoVisitsFailing"))
}

func TestMetricsShowAStandbyAndAHungDatabase(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newCluster(t, primary.URL).start("--replica", primary.URL, "--lookup-connections", "3")
	healthy := n.awaitDatabaseState([3]float64{1, 1, 0})
	equal(t, "the replica's pool", healthy[`atajo_database_pool_max_connections{pool="replica"}`], 3)

	must(t, primary.Hang())
	n.awaitDatabaseState([3]float64{0, 0, 0})
	must(t, primary.Resume())
	n.awaitDatabaseState([3]float64{1, 1, 0})

	var dataDir string
	must(t, n.storage.openDB().QueryRow(`SHOW data_directory`).Scan(&dataDir))
	must(t, primary.Stop())
	must(t, os.WriteFile(dataDir+"/standby.signal", nil, 0o666))
	must(t, primary.Start(t.Context()))
	n.awaitDatabaseState([3]float64{1, 0, 1})
}

func TestLargeBodyGets503WhileItsKeyCannotBeChecked(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newNode(newStorageOn(t, primary.URL))
	n.start()
	session := http.Header{"Cookie": {n.setUpAdmin().sessionCookie().String()}}
	key := http.Header{"X-Api-Key": {n.admin.key}}
	must(t, primary.Stop())

	post := func(path string, header http.Header, chunked bool) response {
		request, err := http.NewRequest("POST", "http://"+n.address+path, bytes.NewReader(make([]byte, 1<<20+100)))
		must(t, err)
		request.Header = header
		if chunked {
			request.ContentLength = -1
		}
		received, err := n.http.Do(request)
		must(t, err)
		defer received.Body.Close()
		r, err := newResponse(t, fmt.Sprint(path, ", chunked: ", chunked), received)
		must(t, err)
		return r
	}
	for _, chunked := range []bool{false, true} {
		post("/api/links/batch", key, chunked).expectProblem(503, "database").expectRetryAfter()
		post("/api/import", key, chunked).expectProblem(503, "database").expectRetryAfter()
		post("/-/transfer", session, chunked).expect(503).expectRetryAfter()
		// These would be too large whatever the database said.
		post("/api/links/batch", http.Header{}, chunked).expectProblem(413)
		post("/api/links", key, chunked).expectProblem(413)
	}
}

func TestIdleTimeoutClosesEveryIdleConnection(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--idle-timeout", "1s")
	conn, err := net.Dial("tcp", n.address)
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(waitTimeout))) // It is shorter than the default timeout.
	_, err = io.WriteString(conn, "GET /x HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: 203.0.113.7\r\n\r\n")
	must(t, err)
	received, err := io.ReadAll(conn)
	must(t, err)
	equal(t, "the connection was kept alive", strings.Contains(string(received), "Connection: close"), false)
	n.launch("--idle-timeout", "0s").expectFailure("--idle-timeout", "1s or more")
}

func TestAccessLogHasEveryRequestAndNoSecret(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--access-log", "--log-format", "json")
	key := n.admin.key
	passwordPath := n.setPasswordPath()
	n.admin.create(object{"alias": "sale"})
	n.admin.create(object{"alias": "locked", "password": "secret-password"})
	private := n.admin.create(object{"private": true}).Code
	visitor := n.visitorFrom("203.0.113.7").with("User-Agent", "secret-agent")
	visitor = visitor.with("Referer", "https://secret.example/")
	escaped := fmt.Sprintf("%s%%%x%s", private[:11], private[11], private[12:])

	for _, c := range []struct {
		response response
		want     object
	}{
		{visitor.get("/sale?secret=query"), object{"method": "GET", "operation": "visit", "code": "sale"}},
		{visitor.unlock("locked", "secret-password"), object{"method": "POST", "code": "locked"}},
		{visitor.get("/" + private), object{"code": private[:4] + "..."}},
		{visitor.get("/" + escaped + "+"), object{"code": private[:4] + "...+"}},
		{visitor.get("/" + passwordPath), object{"operation": "visit"}},
		{visitor.get(passwordPath), object{"path": "/-/set-password/{secret}"}},
		{visitor.get(passwordPath + "/"), object{"operation": "unknown page"}},
		{visitor.get("/-/drafts/secret-token"), object{"path": "/-/drafts/{token}"}},
		{visitor.get("/-/links/" + private), object{"path": "/-/links/{code}"}},
		{visitor.get("/-/healthy"), object{"path": "/-/healthy"}},
		{visitor.get("/.well-known/secret-path"), object{"operation": "unknown route"}},
		{visitor.get("/api/secret-path"), object{"operation": "unknown route"}},
		{visitor.get("/api/docs"), object{"path": "/api/docs"}},
		{n.admin.get(linkPath(private)), object{"operation": "getLink", "path": "/api/links/{code}", "user": "admin"}},
		{visitor.get("/yourls-api.php?action=expand&shorturl=sale&signature=" + key), object{"code": "sale"}},
		{visitor.get(shortURLs + "/shorten?longUrl=https://secret.example&apiKey=" + key), object{"user": "admin"}},
		{n.rawRequest("GET /api/%secret"), object{"operation": "rejected"}},
	} {
		fields := n.awaitLogged("request", c.response)
		c.want["status"] = float64(c.response.status)
		for name, value := range c.want {
			equal(t, c.response.request+": the logged "+name, fields[name], value)
		}
	}

	n.stop()
	token := strings.TrimPrefix(passwordPath, "/-/set-password/")
	secrets := strings.Join([]string{`secret[^}]`, `203\.0\.113`, `127\.0\.0\.1`, key, token, private[12:]}, "|")
	equal(t, "a line with a secret", n.findInOutput(`(.*"request_id".*(?:`+secrets+`).*)`), "")
}

func TestBlockedLogStallsNoRedirect(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"alias": strings.Repeat("long-", 12) + "code"}).Code
	n.visit(code).expect(302)
	n.stop()
	equal(t, "the access log without its flag", n.findInOutput(`(request_id)`), "")

	// Nothing reads this pipe until the visits are done.
	log, stderr, err := os.Pipe()
	must(t, err)
	defer log.Close()
	n.address = reserveAddress(t)
	args := append([]string{"serve", "--access-log", "--listen", n.address}, n.storage.flags()...)
	server := exec.CommandContext(t.Context(), n.binary, args...)
	server.Env = environment()
	server.Stderr = stderr
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test's context kills it.
	must(t, stderr.Close())
	eventually(t, "the server has started", func() bool {
		_, err := n.visitor().try("GET", "/-/ready", nil)
		return err == nil
	})

	const visits = 1000 // Their lines are several times what a pipe holds.
	for range visits {
		n.visit(code).expectRedirect(target)
	}
	must(t, log.SetReadDeadline(time.Now().Add(waitTimeout)))
	logged := 0
	for lines := bufio.NewScanner(log); logged < visits && lines.Scan(); {
		logged += strings.Count(lines.Text(), code)
	}
	equal(t, "the visits in the log", logged, visits)
}

func TestNginxGivesEachRequestAnID(t *testing.T) {
	t.Parallel()
	direct := startNode(t)
	n := startNginx(t, direct.address).inFrontOf(direct)
	id := n.admin.with(requestIDHeader, "from-a-client").get("/api/me").expect(200).header.Get(requestIDHeader)
	equal(t, "nginx's ID", firstGroup(`^([0-9a-f]{32})$`, id) != "", true)
}
