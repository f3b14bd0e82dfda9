package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestPublicPathsAnswerWithoutAKey(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.visit("").expectRedirect("/-/")
	n.visitor().get("/-/").expectSeeOther("/-/sign-in")
	for _, path := range []string{"/-/sign-in", "/-/healthy", "/-/ready", "/robots.txt"} {
		n.visitor().get(path).expect(200)
		n.visitor().do("HEAD", path, nil).expect(200)
	}
	for _, private := range []string{"/metrics", "/-/metrics", "/debug/pprof/"} {
		n.visitor().get(private).expect(404)
	}
}

func TestStoppingServerIsUnreadyButStillServes(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--shutdown-delay", "1h")
	code := n.admin.create(nil).Code
	n.signal(syscall.SIGTERM)
	eventually(t, "the server is unready", func() bool { return n.visitor().get("/-/ready").status == 503 })
	n.visitor().get("/-/healthy").expect(200)
	n.visit(code).expectRedirect(target)

	eventually(t, "another signal ends it", func() bool {
		_ = n.cmd.Process.Signal(syscall.SIGTERM) // The process may have just exited.
		return n.exited()
	})
}

func TestSIGHUPStopsTheServerCleanly(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	n.visit(code).expect(302)
	n.signal(syscall.SIGHUP)
	n.expectSuccess()
	equal(t, "the clicks", jsonOutput[link](n.cli("links", "show", code, "--json")).Clicks, 1)
}

func TestMetricsCountWhatHappenedAndNameNoLink(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "needle"})
	for range 3 {
		n.visit("needle").expect(302)
	}
	n.visit("needle2").expect(404)
	n.admin.get("/rest/v3/short-urls").expect(200)
	n.admin.get("/rest/needle").expect(404)
	n.admin.yourls("action=version").expect(200)
	n.admin.yourls("action=needle").expect(400)
	eventually(t, "the clicks are recorded and shipped", func() bool {
		return n.metric("atajo_clicks_recorded_total") == 3 && n.metric("atajo_spool_bytes") == 0
	})

	for name, want := range map[string]float64{
		`atajo_redirects_total{status="302"}`:   3,
		`atajo_redirects_total{status="404"}`:   1,
		`atajo_redirect_duration_seconds_count`: 4,
		`atajo_lookups_total{tier="local"}`:     2,
		`atajo_lookups_total{tier="database"}`:  2,
		`atajo_clicks_dropped_total`:            0,

		`atajo_api_duration_seconds_count{operation="createLink",status="201"}`:             1,
		`atajo_api_duration_seconds_count{operation="shlink GET /short-urls",status="200"}`: 1,
		`atajo_api_duration_seconds_count{operation="shlink unknown route",status="404"}`:   1,
		`atajo_api_duration_seconds_count{operation="yourls version",status="200"}`:         1,
		`atajo_api_duration_seconds_count{operation="yourls unknown action",status="400"}`:  1,
	} {
		equal(t, name, n.metric(name), want)
	}
	if age := n.metric("atajo_feed_age_seconds"); age < 0 || age > waitTimeout.Seconds() {
		t.Errorf("the feed's age is %v", age)
	}

	n.admin.getLink("needle")
	n.admin.get("/api/needle").expect(404)
	for name := range n.metrics() {
		if strings.Contains(name, "needle") {
			t.Errorf("a request chose a label: %s", name)
		}
	}
}
