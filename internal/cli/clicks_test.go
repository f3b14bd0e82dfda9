package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/testutil/servicetest"
)

// newClickedNode returns a node whose link "sale" has two clicks, and whose link "news" has one that is kept and one
// that is too old.
func newClickedNode(t *testing.T) node {
	t.Helper()
	n := newNode(t)
	n.run("shorten", "https://shop.example/", "--alias", "sale").wantSuccess()
	n.run("shorten", "https://news.example/", "--alias", "news").wantSuccess()
	now := time.Now().Unix()
	n.addClicks("sale", click.Click{At: now - 3, Country: "DE", City: "Köln"}, click.Click{At: now - 2, Bot: "curl"})
	n.addClicks("news", click.Click{At: now - 1, Country: "FR"}, click.Click{At: now - 100*click.DaySeconds})
	return n
}

func TestClicksListPagesAndFilters(t *testing.T) {
	t.Parallel()
	n := newClickedNode(t)
	type page struct {
		Items      []struct{ Code, Country string }
		NextCursor string
		Notes      []string
	}
	first := decodeJSON[page](n.run("clicks", "list", "--limit", "2", "--json"))
	wantEqual(t, "the clicks and the notes", []int{len(first.Items), len(first.Notes)}, []int{2, 1})
	n.run("clicks", "list", "--cursor", first.NextCursor).wantOutput("/sale", "(direct)", "Köln")
	wantContains(t, n.run("clicks", "list", "--limit", "2").stderr, "--cursor "+first.NextCursor, "--click-retention")
	n.run("clicks", "list", "sale").wantOutput("curl (bot)")

	filtered := decodeJSON[page](n.run("clicks", "list", "sale", "--country", "DE", "--country", "FR", "--json"))
	wantEqual(t, "the filtered clicks", filtered.Items, []struct{ Code, Country string }{{"sale", "DE"}})

	n.run("clicks", "list", "--from", "soon").wantError(exitFailure, "--from")
	n.run("clicks", "list", "--owner", "nobody").wantError(exitFailure, "no user")
	n.run("clicks", "list", "sale", "--owner", "admin").wantError(exitUsage, "--owner")
}

func TestClicksExportWritesToStandardOutputOrAFile(t *testing.T) {
	t.Parallel()
	n := newClickedNode(t)
	all := n.run("clicks", "export")
	wantEqual(t, "the clicks", strings.Count(all.wantSuccess(), `{"id":`), 3)
	wantContains(t, all.stderr, "--click-retention")
	n.run("clicks", "export", "sale", "--format", "csv").wantOutput("id,at,code,", ",Köln,")

	path := filepath.Join(t.TempDir(), "people.parquet")
	written := decodeJSON[jsonObject](n.run("clicks", "export", "--bot", "false", "-o", path, "--json"))
	wantEqual(t, "the result", written, jsonObject{"clicks": 2.0, "file": path})
	n.run("clicks", "export", "-o", path, "--country", "Germany").wantError(exitFailure, "--country")
	content, err := os.ReadFile(path)
	servicetest.Check(t, err)
	wantEqual(t, "the file is whole after a rejected export", strings.HasSuffix(string(content), "PAR1"), true)

	n.run("clicks", "export", "-o", path+".txt").wantError(exitUsage, "--output")
	n.run("clicks", "export", "--format", "csv", "--json").wantError(exitUsage, "--json")
}
