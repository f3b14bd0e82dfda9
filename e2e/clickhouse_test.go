package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// filteredStatsPath is a query that only the click log can answer, and that selects every visit of these tests.
const filteredStatsPath = "/api/stats?referrer=(direct)"

type statsWithNotes struct {
	Clicks int
	Notes  []string
}

func (n *node) visitAsPerson(code string, times int) {
	n.t.Helper()
	const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	for range times {
		n.visitor().with("User-Agent", firefox).get("/" + code).expect(http.StatusFound)
	}
}

// awaitFilteredStats returns the first answer to filteredStatsPath that is not a 503.
func (n *node) awaitFilteredStats() statsWithNotes {
	n.t.Helper()
	var r response
	eventually(n.t, "a filtered query is answered", func() bool {
		r = n.admin.get(filteredStatsPath)
		return r.status != http.StatusServiceUnavailable
	})
	return decode[statsWithNotes](r.expect(http.StatusOK))
}

func TestClicksWaitThroughAnOutageOfClickHouseAndArriveOnce(t *testing.T) {
	t.Parallel()
	house := servers.OwnClickHouse(t)
	n := startNode(t, "--clickhouse", house.URL)
	code := n.admin.create(object{"url": "https://example.com/"}).Code
	total := 0
	visit := func() {
		t.Helper()
		n.visitAsPerson(code, 5)
		total += 5
		n.admin.awaitClicks(code, total)
	}
	expectOutage := func() {
		t.Helper()
		n.admin.get(filteredStatsPath).expectProblem(http.StatusServiceUnavailable, "ClickHouse", "does not answer")
		n.admin.get("/api/clicks").expectProblem(http.StatusServiceUnavailable, "ClickHouse")
		equal(t, "the clicks without a filter", n.admin.stats(code, "tz=Asia/Kolkata").Clicks, total)
	}
	visit()
	equal(t, "the filtered clicks", n.awaitFilteredStats().Clicks, total)

	must(t, house.Hang())
	visit()
	expectOutage()
	// The insert that the killed node has sent may still arrive.
	n.kill()
	n.start()
	must(t, house.Resume())
	equal(t, "the filtered clicks after a hang", n.awaitFilteredStats().Clicks, total)

	must(t, house.Kill())
	visit()
	n.restart()
	visit()
	expectOutage()
	diagnosis := runDoctor(n.storage, "--clickhouse", house.URL).expect("ClickHouse", "mend", "--clickhouse")
	must(t, house.Start(t.Context()))
	stats := n.awaitFilteredStats()
	equal(t, "the filtered clicks after a crash", stats.Clicks, total)
	equal(t, "the notes", strings.Join(stats.Notes, " "), "")

	u, err := url.Parse(house.URL)
	must(t, err)
	password, _ := u.User.Password()
	output := n.stdout.String() + n.stderr.String() + diagnosis.lines["ClickHouse"]
	contains(t, "the log", output, "shipping clicks to ClickHouse fails")
	equal(t, "whether the password shows", strings.Contains(output, password), false)
}

func TestClickLogFollowsTheClickHouseFlag(t *testing.T) {
	t.Parallel()
	flag := "--clickhouse=" + servers.ClickHouse(t)
	n := startNode(t)
	code := n.admin.create(object{"url": "https://example.com/"}).Code
	n.visitAsPerson(code, 3)
	n.admin.awaitClicks(code, 3)
	runDoctor(n.storage, flag).expect("ClickHouse", "note", "not there yet")

	n.restart(flag)
	equal(t, "the clicks from before the flag", n.awaitFilteredStats().Clicks, 3)
	runDoctor(n.storage, flag).expect("ClickHouse", "ok", "Version")
	runDoctor(n.storage).expect("ClickHouse", "mend", "pass --clickhouse")
	n.cli("clicks", "list").expectFailure("pass --clickhouse")
	n.cli("stats", "--referrer", "(direct)").expectFailure("pass --clickhouse")
	equal(t, "the clicks without a filter", jsonOutput[statsWithNotes](n.cli("stats", "--json")).Clicks, 3)
	listed := jsonOutput[listPage[object]](n.cli("clicks", "list", "--json", flag))
	equal(t, "the clicks that a command lists", len(listed.Items), 3)

	n.restart()
	n.visitAsPerson(code, 2)
	n.admin.awaitClicks(code, 5)
	stats := n.awaitFilteredStats()
	equal(t, "the clicks since the flag was taken off", stats.Clicks, 2)
	contains(t, "the notes", strings.Join(stats.Notes, " "), "ClickHouse that is no longer used")

	// A fork takes a copy of the table, and leaves the original's behind.
	n.stop()
	n.cli("fork").expectSuccess()
	n.start(flag)
	stats = n.awaitFilteredStats()
	equal(t, "the clicks with the flag back", stats.Clicks, 5)
	equal(t, "the notes", strings.Join(stats.Notes, " "), "")
	runDoctor(n.storage, flag).expect("ClickHouse", "note", "Other copies")
}
