package e2e

import (
	"os"
	"testing"
	"time"
	_ "time/tzdata" // The tests must not depend on the system having time zone data.
)

func TestClicksShowInTheTotalAndInEverySeries(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "Sale"})
	n.admin.create(object{"alias": "quiet"})
	before := time.Now()
	for _, spelling := range []string{"Sale", "sale", "SALE.", "Sale?a=1", "Sale"} {
		n.visit(spelling).expect(302)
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
			s := n.admin.stats("Sale", query)
			sum := 0
			for i, bucket := range s.Series {
				sum += bucket.Clicks
				local := bucket.Start.In(zone)
				hasZoneOffset := local.Format(time.RFC3339) == bucket.Start.Format(time.RFC3339)
				aligned := local.Minute() == 0 && (interval == "hour" || local.Hour() == 0)
				if !hasZoneOffset || !aligned {
					t.Fatalf("%s: a bucket starts at %v", query, bucket.Start)
				}
				startsAfterVisits := bucket.Start.After(after)
				endsBeforeVisits := i+1 < len(s.Series) && s.Series[i+1].Start.Before(before)
				if bucket.Clicks > 0 && (startsAfterVisits || endsBeforeVisits) {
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
	n := startNode(t)
	code := n.admin.create(nil).Code

	s := n.admin.stats(code, "from=2024-05-01T10:07:00Z&to=2024-05-01T12:31:00Z&interval=hour")
	equal(t, "the range used", s.From.Format(time.TimeOnly)+" "+s.To.Format(time.TimeOnly), "10:00:00 12:45:00")
	equal(t, "hours", len(s.Series), 3)
	// Daylight saving time starts on the first of these days and ends on the last.
	for day, hours := range map[string]int{"2024-03-10": 23, "2024-06-01": 24, "2024-11-03": 25} {
		series := n.admin.stats(code, "tz=America/New_York&interval=hour&from="+day+"&to="+day).Series
		equal(t, "hours on "+day, len(series), hours)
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
		n.admin.get(linkPath(code)+"/stats?"+query).expectProblem(422, field)
		n.admin.get("/api/stats?"+query).expectProblem(422, field)
	}
}

func TestCleanStopUnderTrafficLosesNoClick(t *testing.T) {
	t.Parallel()
	const workers = 8
	n := startNode(t)
	code := n.admin.create(nil).Code
	visits := startRequestLoop(t, workers, func() (response, error) { return n.visitor().try("GET", "/"+code, nil) })
	eventually(t, "some clicks are stored", func() bool { return n.admin.getLink(code).Clicks > 0 })
	n.stop()
	responses := visits.wait()
	for _, r := range responses {
		r.expect(302)
	}

	n.start()
	n.admin.awaitClicks(code, len(responses))
	equal(t, "the statistics", n.admin.stats(code, "").Clicks, len(responses))
}

func TestSpooledClicksSurviveKillAndCountOnce(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	marker := n.admin.create(nil).Code
	release := n.storage.blockWrites()
	for range 20 {
		n.visit(code).expectRedirect(target)
	}
	// The first batch to reach the spool may have been closed before the last of those
	// visits. Once a second one follows, all 20 are on disk.
	for range 2 {
		size := n.metric("atajo_spool_bytes")
		n.visit(marker).expect(302)
		eventually(t, "a batch is spooled", func() bool { return n.metric("atajo_spool_bytes") > size })
	}
	n.kill()
	release()
	saved := t.TempDir()
	must(t, os.CopyFS(saved, os.DirFS(n.storage.spoolDir())))

	n.start()
	n.admin.awaitClicks(code, 20)
	n.stop()

	// Putting the spool files back imitates a crash between storing a batch and deleting its file.
	must(t, os.CopyFS(n.storage.spoolDir(), os.DirFS(saved)))
	n.start()
	eventually(t, "the spool is empty", func() bool { return n.metric("atajo_spool_bytes") == 0 })
	equal(t, "the total", n.admin.getLink(code).Clicks, 20)
	equal(t, "the statistics", n.admin.stats(code, "").Clicks, 20)
}
