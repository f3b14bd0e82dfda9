package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestProductPathsAnswerWithoutAKey(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.visit("").leadsTo("/-/")
	n.visitor().get("/-/").opens("/-/sign-in")
	for _, path := range []string{"/-/sign-in", "/-/healthy", "/-/ready", "/robots.txt"} {
		n.visitor().get(path).is(200)
		n.visitor().do("HEAD", path, nil).is(200)
	}
	for _, private := range []string{"/metrics", "/-/metrics", "/debug/pprof/"} {
		n.visitor().get(private).is(404)
	}
}

func TestStoppingServerIsUnreadyButStillServes(t *testing.T) {
	t.Parallel()
	n := start(t, "--shutdown-delay", "1h")
	code := n.admin.create(nil).Code
	n.signal(syscall.SIGTERM)
	eventually(t, "the server is unready", func() bool { return n.visitor().get("/-/ready").status == 503 })
	n.visitor().get("/-/healthy").is(200)
	n.visit(code).leadsTo(target)

	eventually(t, "another signal ends it", func() bool {
		_ = n.cmd.Process.Signal(syscall.SIGTERM) // it may just have ended
		return n.exited()
	})
}

func TestHangUpStopsTheServerCleanly(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(nil).Code
	n.visit(code).is(302)
	n.signal(syscall.SIGHUP)
	n.succeeds()
	equal(t, "the clicks", printed[link](n.cli("links", "show", code, "--json")).Clicks, 1)
}

func TestMetricsCountWhatHappenedAndNameNoLink(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "needle"})
	for range 3 {
		n.visit("needle").is(302)
	}
	n.visit("needle2").is(404)
	n.admin.get("/rest/v3/short-urls").is(200)
	n.admin.get("/rest/needle").is(404)
	n.admin.yourls("action=version").is(200)
	n.admin.yourls("action=needle").is(400)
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
	if age := n.metric("atajo_feed_age_seconds"); age < 0 || age > patience.Seconds() {
		t.Errorf("the feed's age is %v", age)
	}

	n.admin.link("needle")
	n.admin.get("/api/needle").is(404)
	for name := range n.metrics() {
		if strings.Contains(name, "needle") {
			t.Errorf("a request chose a label: %s", name)
		}
	}
}
