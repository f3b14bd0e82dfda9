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
