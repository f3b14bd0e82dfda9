package e2e

import (
	"encoding/json"
	"strings"
	"time"
)

// exportedClick is a single click in an export. A null is decoded as an empty string.
type exportedClick struct {
	ID       string
	At       time.Time
	Code     string
	Bot      bool
	Target   string
	Referrer string
	Country  string
	City     string
	Language string

	UTMSource, UTMMedium, UTMCampaign string
}

// exportClicks returns the single clicks of a query such as "bot=true", the newest first.
func (c client) exportClicks(query string) []exportedClick {
	t := c.node.t
	t.Helper()
	var clicks []exportedClick
	for line := range strings.Lines(c.get("/api/clicks/export?format=jsonl&" + query).expect(200).body) {
		var click exportedClick
		must(t, json.Unmarshal([]byte(line), &click))
		clicks = append(clicks, click)
	}
	return clicks
}

// expectLogEqualsTotals expects each link to have as many single clicks as its total
// says, and no ID to repeat. No click may be on its way to the database.
func (c client) expectLogEqualsTotals() {
	t := c.node.t
	t.Helper()
	logged := map[string]int{}
	seen := map[string]bool{}
	for _, click := range c.exportClicks("") {
		if seen[click.ID] {
			t.Errorf("the log has the ID %q twice", click.ID)
		}
		seen[click.ID] = true
		logged[click.Code]++
	}
	total := 0
	for _, l := range c.listLinks("limit=1000") {
		equal(t, "the single clicks of "+l.Code, logged[l.Code], l.Clicks)
		total += l.Clicks
	}
	equal(t, "all single clicks", len(seen), total)
}

// expectNoteOnUnloggedClicks expects filtered statistics and the list of clicks to say
// that a range, such as "from=2027-03-01", has clicks that were recorded as sums only.
func (c client) expectNoteOnUnloggedClicks(days string) {
	t := c.node.t
	t.Helper()
	for _, route := range []string{"/api/stats", "/api/clicks"} {
		answer := decode[struct{ Notes []string }](c.get(route + "?referrer=news.example&" + days).expect(200))
		contains(t, "the notes of "+route, strings.Join(answer.Notes, " "), "older release", "may be missing")
	}
}
