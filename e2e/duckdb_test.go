package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

// figures are the parts of statistics that DuckDB counts too. They leave out every count of 0.
type figures struct {
	Totals     [3]int                    // clicks, bots and visitors
	Series     map[int64][2]int          // clicks and bots, by the bucket's start in Unix seconds
	Breakdowns map[string]map[string]int // clicks by breakdown and name
}

// DuckDB shares no code with Atajo. It reads the export, and works out ranges, zones and filters by itself.
func TestDuckDBCountsInTheExportWhatStatisticsReport(t *testing.T) {
	t.Parallel()
	servers.Program(t, "with-duckdb")
	for name, newServer := range map[string]func(*testing.T) *node{
		"SQLite":     func(t *testing.T) *node { return newNode(newStorageOn(t, "")) },
		"PostgreSQL": func(t *testing.T) *node { return newNode(newStorageOn(t, servers.Postgres(t))) },
		"ClickHouse": func(t *testing.T) *node {
			return newNode(newStorageOn(t, ""), "--clickhouse", servers.ClickHouse(t))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			compareWithDuckDB(t, newServer(t))
		})
	}
}

func compareWithDuckDB(t *testing.T, n *node) {
	const queryCount = 60
	random := rand.New(rand.NewPCG(17, 5))
	links := addVariedClicks(n, random)
	queries := make([]url.Values, queryCount)
	for i := range queries {
		queries[i] = randomStatsQuery(random, i%4)
	}
	export := n.admin.get("/api/clicks/export?format=parquet&tz=Asia/Tokyo").expect(200).body
	answers := countWithDuckDB(t, export, links, queries)

	withClicks := 0
	for i, query := range queries {
		want := answers[i]
		equal(t, "the statistics of "+query.Encode(), n.admin.figures(query), want)
		query.Del("interval")
		lines := strings.Count(n.admin.get("/api/clicks/export?"+query.Encode()).expect(200).body, "\n")
		equal(t, "the clicks in the export of "+query.Encode(), lines, want.Totals[0])
		if want.Totals[0] > 0 {
			withClicks++
		}
	}
	if withClicks < queryCount*2/3 {
		t.Errorf("only %d of %d queries select any click, which shows too little", withClicks, queryCount)
	}
}

// randomStatsQuery returns a range, a zone, an interval and some filters.
func randomStatsQuery(random *rand.Rand, filterCount int) url.Values {
	query := url.Values{
		"interval": {pick(random, "hour", "day", "week", "month")},
		"tz": {pick(random,
			"UTC", "Asia/Kolkata", "Asia/Kathmandu", "Europe/Madrid", "America/St_Johns", "Pacific/Kiritimati")},
	}
	const day = 24 * time.Hour
	upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
	from := time.Now().UTC().Add(-upTo(pastDays * day)).Truncate(15 * time.Minute)
	to := from.Add(15*time.Minute + upTo(pick(random, 2*day, pastDays*day))).Truncate(15 * time.Minute)
	layout := pick(random, time.DateOnly, time.RFC3339)
	query.Set("from", from.Format(layout))
	query.Set("to", to.Format(layout))

	for range filterCount {
		filter := pick(random,
			[]string{"referrer", "news.example.org", "blog.example", "(direct)"},
			[]string{"country", "DE", "IN", "(unknown)"},
			[]string{"city", "Köln", "St. John's", "(unknown)"},
			[]string{"language", "de", "en", "(unknown)"},
			[]string{"browser", "Firefox", "Chrome", "(unknown)"},
			[]string{"system", "Linux", "iOS", "(unknown)"},
			[]string{"device", "mobile", "desktop", "(unknown)"},
			[]string{"utmSource", "poster", "=1+1", "(none)"},
			[]string{"utmMedium", "print", "(none)"},
			[]string{"utmCampaign", "007", "(none)"},
			[]string{"botName", "curl", "Slackbot"},
			[]string{"bot", "true", "false"},
			[]string{"tag", "spring", "print"},
			[]string{"domain", "go.example"},
			[]string{"owner", "ana"},
		)
		name, values := filter[0], filter[1:]
		query.Set(name, pick(random, values...))
		if len(values) > 1 && random.IntN(2) == 0 {
			query.Add(name, pick(random, values...))
		}
	}
	return query
}

// figures returns the figures of /api/stats.
func (c client) figures(query url.Values) figures {
	c.node.t.Helper()
	r := c.get("/api/stats?" + query.Encode()).expect(200)
	report := decode[struct {
		Clicks, Bots, Visitors int
		Series                 []struct {
			Start        time.Time
			Clicks, Bots int
		}
	}](r)
	f := figures{
		Totals:     [3]int{report.Clicks, report.Bots, report.Visitors},
		Series:     map[int64][2]int{},
		Breakdowns: map[string]map[string]int{},
	}
	for _, bucket := range report.Series {
		if bucket.Clicks > 0 {
			f.Series[bucket.Start.Unix()] = [2]int{bucket.Clicks, bucket.Bots}
		}
	}

	fields := decode[map[string]json.RawMessage](r)
	for _, breakdown := range []string{
		"referrers", "countries", "cities", "languages", "browsers", "systems", "devices",
		"utmSources", "utmMediums", "utmCampaigns", "botNames", "links", "tags",
	} {
		var counts []struct {
			Name, Code string // A link has a code, and anything else a name.
			Clicks     int
		}
		must(c.node.t, json.Unmarshal(fields[breakdown], &counts))
		for _, count := range counts {
			if f.Breakdowns[breakdown] == nil {
				f.Breakdowns[breakdown] = map[string]int{}
			}
			f.Breakdowns[breakdown][count.Name+count.Code] += count.Clicks
		}
	}
	return f
}

// countWithDuckDB returns the figures of each query. It also checks the types of the export's columns.
func countWithDuckDB(t *testing.T, export string, links []object, queries []url.Values) []figures {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "clicks.parquet"), []byte(export), 0o600))
	for name, value := range map[string]any{"links.json": links, "queries.json": queries} {
		encoded, err := json.Marshal(value)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), encoded, 0o600))
	}
	script, err := filepath.Abs(filepath.Join("testdata", "duckdb_counts.py"))
	must(t, err)
	// Reading the script's metadata keeps "go test" from reusing a result after it has changed.
	_, err = os.Stat(script)
	must(t, err)

	output := jsonOutput[struct {
		Types   map[string]string
		Answers []figures
	}](startProcess(t, servers.Program(t, "with-duckdb"), []string{"INPUT=" + dir}, script))
	types := output.Types
	equal(t, "the columns", fmt.Sprint(len(types), []string{types["at"], types["bot"], types["externalId"]}),
		"19 [TIMESTAMP WITH TIME ZONE BOOLEAN VARCHAR]")
	return output.Answers
}
