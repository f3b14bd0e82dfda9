package e2e

import (
	"os"
	"testing"
	"time"
	_ "time/tzdata" // the tests need nothing but Go
)

func TestClicksShowInTheTotalAndInEverySeries(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "Sale"})
	n.admin.create(object{"alias": "quiet"})
	before := time.Now()
	for _, spelling := range []string{"Sale", "sale", "SALE.", "Sale?a=1", "Sale"} {
		n.visit(spelling).is(302)
	}
	after := time.Now()
	n.admin.awaitClicks("Sale", 5)
	equal(t, "another link's clicks", n.admin.stats("quiet", "").Clicks, 0)
	equal(t, "clicks in a past range", n.admin.stats("Sale", "from=2020-01-01&to=2020-01-31").Clicks, 0)

	for _, name := range []string{"UTC", "America/New_York", "Asia/Kathmandu"} {
		zone, err := time.LoadLocation(name)
		must(t, err)
		for _, interval := range []string{"hour", "day", "week", "month"} {
			query := "tz=" + name + "&interval=" + interval
			s, sum := n.admin.stats("Sale", query), 0
			for i, bucket := range s.Series {
				sum += bucket.Clicks
				local := bucket.Start.In(zone)
				if local.Format(time.RFC3339) != bucket.Start.Format(time.RFC3339) || local.Minute() != 0 || interval != "hour" && local.Hour() != 0 {
					t.Fatalf("%s: a bucket starts at %v", query, bucket.Start)
				}
				if bucket.Clicks > 0 && (bucket.Start.After(after) || i+1 < len(s.Series) && s.Series[i+1].Start.Before(before)) {
					t.Errorf("%s: the bucket at %v has clicks", query, bucket.Start)
				}
			}
			equal(t, query+": the total and the sum", []int{s.Clicks, sum}, []int{5, 5})
			equal(t, query+": the range", s.To.Sub(s.From), 30*24*time.Hour)
		}
	}
}

func TestStatisticsWidenGoodRangesAndRefuseBadOnes(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(nil).Code

	s := n.admin.stats(code, "from=2024-05-01T10:07:00Z&to=2024-05-01T12:31:00Z&interval=hour")
	equal(t, "the range used", s.From.Format(time.TimeOnly)+" "+s.To.Format(time.TimeOnly), "10:00:00 12:45:00")
	equal(t, "hours", len(s.Series), 3)
	for day, hours := range map[string]int{"2024-03-10": 23, "2024-06-01": 24, "2024-11-03": 25} {
		equal(t, "hours on "+day, len(n.admin.stats(code, "tz=America/New_York&interval=hour&from="+day+"&to="+day).Series), hours)
	}

	for query, field := range map[string]string{
		"tz=Mars/Olympus":               "tz",
		"tz=Local":                      "tz",
		"interval=minute":               "interval",
		"format=xml":                    "format",
		"from=yesterday":                "from",
		"to=2024-13-01":                 "to",
		"from=2024-02-01&to=2024-01-01": "from",
		"from=1990-01-01&interval=hour": "interval",
	} {
		n.admin.get(linkPath(code)+"/stats?"+query).isProblem(422, field)
		n.admin.get("/api/stats?"+query).isProblem(422, field)
	}
}

func TestCleanStopUnderTrafficLosesNoClick(t *testing.T) {
	t.Parallel()
	const workers = 8
	n := start(t)
	code := n.admin.create(nil).Code
	visits := startTraffic(t, workers, func() (reply, error) { return n.visitor().try("GET", "/"+code, nil) })
	eventually(t, "some clicks are stored", func() bool { return n.admin.link(code).Clicks > 0 })
	n.stop()
	replies := visits.wait()
	for _, r := range replies {
		r.is(302)
	}

	n.start()
	n.admin.awaitClicks(code, len(replies))
	equal(t, "the statistics", n.admin.stats(code, "").Clicks, len(replies))
}

func TestSpooledClicksSurviveKillAndCountOnce(t *testing.T) {
	t.Parallel()
	n := start(t)
	code, marker := n.admin.create(nil).Code, n.admin.create(nil).Code
	release := n.storage.blockWrites()
	for range 20 {
		n.visit(code).leadsTo(target)
	}
	// The first batch may have been sealed before the last visit; the second cannot.
	for range 2 {
		size := n.metric("atajo_spool_bytes")
		n.visit(marker).is(302)
		eventually(t, "a batch is spooled", func() bool { return n.metric("atajo_spool_bytes") > size })
	}
	n.kill()
	release()
	saved := t.TempDir()
	must(t, os.CopyFS(saved, os.DirFS(n.storage.spool())))

	n.start()
	n.admin.awaitClicks(code, 20)
	n.stop()

	// As after a crash between recording a batch and deleting its file.
	must(t, os.CopyFS(n.storage.spool(), os.DirFS(saved)))
	n.start()
	eventually(t, "the spool is empty", func() bool { return n.metric("atajo_spool_bytes") == 0 })
	equal(t, "the total", n.admin.link(code).Clicks, 20)
	equal(t, "the statistics", n.admin.stats(code, "").Clicks, 20)
}
