package cli

import (
	"testing"
	"time"

	"atajo/internal/core/click"
)

func TestStatsArePrintedAsTextAndAsCSV(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "old").wantSuccess()
	now := time.Now().Unix()
	n.addClicks("old",
		click.Click{At: now, Visitor: 1, Referrer: "news.example", Browser: "Firefox"},
		click.Click{At: now, Bot: "curl"},
	)

	n.run("stats", "old").wantOutput("https://sho.example/old → "+target, "Clicks 2 People 1 Bots 1 Visitors 1", "█",
		"Referrers 1 news.example", "Browsers 1 Firefox", "Bots 1 curl")
	n.run("stats", "--interval", "hour").wantOutput("Links 2 https://sho.example/old", "hours to a column")
	n.run("stats", "--csv").wantOutput("section,name,clicks", "referrers,news.example,1")
	n.run("stats", "--from", "2020-01-01", "--to", "2020-01-31").wantOutput("2020-01-01 to 2020-01-31", "Clicks 0")
}

func TestChartScalesToItsHighestBarAndShowsASingleClick(t *testing.T) {
	t.Parallel()
	for clicks, wantFromBottom := range map[int64]string{0: "     ", 1: "▁    ", 500: "██▄  ", 1000: "█████"} {
		got := ""
		for row := range chartRows {
			got += barSegment(clicks, 1000, row)
		}
		if got != wantFromBottom {
			t.Errorf("%d of 1000 clicks gave the bar %q, want %q", clicks, got, wantFromBottom)
		}
	}
}

func TestStatsTakeFiltersAndPrintTheirNotes(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "old", "--tags", "red").wantSuccess()
	now := time.Now().Unix()
	n.addClicks("old",
		click.Click{At: now, Visitor: 1, Country: "DE", City: "Bonn", UTM: click.UTM{Source: "a,b"}},
		click.Click{At: now, Visitor: 2, Country: "AT"},
		click.Click{At: now, Visitor: 3, Country: "FR"},
		click.Click{At: now - 40*click.DaySeconds, Visitor: 3, Country: "DE"},
		click.Click{At: now - 400*click.DaySeconds, Visitor: 3, Country: "DE"},
	)

	n.run("stats", "old", "--utm-source", "a,b").wantOutput("Clicks 1 ", "Cities 1 Bonn", "UTM sources 1 a,b")
	n.run("stats", "--tag", "red", "--domain", "sho.example", "--country", "DE", "--country", "at",
		"--compare", "previous").
		wantOutput("country: DE or at", "Clicks 2 ", "Previous period", "Clicks 1 ", "Tags 2 red")
	n.run("stats", "--country", "DE", "--from", "2020-01-01").wantOutput("Notes - Single clicks are kept from")
	n.run("stats", "--csv", "--compare", "previous").wantOutput("previous,", ",1,0,1", "tags,red,3")
	n.run("stats", "--utm-source", "").wantError(1, "--utm-source: is empty")
	n.run("stats", "old", "--tag", "red").wantError(1, "--tag: chooses among many links")
}
