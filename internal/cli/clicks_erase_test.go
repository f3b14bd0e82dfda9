package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/core/click"
)

func TestClicksOfALinkAreErased(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale").wantSuccess()
	n.addClicks("sale", click.Click{At: time.Now().Unix(), Referrer: "only-here.example"})

	n.run("clicks", "erase", "sale").wantOutput(`Erased the clicks of "sale".`)
	n.wantLinkFields("sale", jsonObject{"clicks": 0.0, "lastClickedAt": nil})
	overview := decodeJSON[struct{ Clicks int }](n.run("stats", "--json"))
	wantEqual(t, "the clicks of all links", overview.Clicks, 0)

	stored, err := os.ReadFile(filepath.Join(n.dataDir, "atajo.db"))
	if err != nil || bytes.Contains(stored, []byte("only-here.example")) {
		t.Errorf("the database still has the click's referrer, or cannot be read: %v", err)
	}
}
