package cli

import (
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
)

func TestStatsSayWhatTheirNumbersAre(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "old").wantSuccess()
	longTarget := target + "/" + strings.Repeat("long/", 20) + "end"
	n.addClicks("old", click.Click{At: time.Now().Unix(), Visitor: 1, Target: longTarget})
	n.run("stats", "old").wantOutput("Only Clicks, the chart", "(direct): no referrer", longTarget)

	n.run("links", "delete", "old").wantSuccess()
	n.run("stats").wantOutput("Clicks 1", "links that have since been deleted")
}
