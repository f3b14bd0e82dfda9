package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// importCase is an entry of testdata/moving/expected.json: the expected result of
// importing the file of that name.
type importCase struct {
	Flags       []string          // Flags for both the server and the import.
	Count       *int              // The number of links afterwards.
	Visits      map[string]string // The target that each path redirects to.
	Forwarded   map[string]string // The same, for paths below a code.
	Statuses    map[string]int    // The status of each of those visits, unless it is 302.
	Links       map[string]object // Some fields of each link, by code.
	URLs        []string          // Targets that some link must have.
	FailedLines []int
	Exits       int  // The exit code, if it is not implied by FailedLines.
	Warns       any  // Either true, or a part of the expected warning.
	MayAsk      bool // The file is ambiguous, so the import first fails and names the flag that it needs.
}

func TestFilesFromOtherProductsAreImportedCorrectlyOrRejected(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/moving/expected.json")
	must(t, err)
	var cases map[string]importCase
	must(t, json.Unmarshal(text, &cases))
	// These flags resolve the ambiguous files.
	extraFlags := map[string][]string{
		"short-long.csv":     {"--column", "code=1"},
		"comma-in-url.txt":   {"--separator", "none"},
		"keyed-objects.json": {"--column", "code=member name"},
	}

	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startNode(t, want.Flags...)
			path, err := filepath.Abs(filepath.Join("testdata", "moving", name))
			must(t, err)
			args := slices.Concat([]string{"import", path, "--json"}, want.Flags)
			if want.MayAsk {
				needed := extraFlags[name]
				n.cli(args...).expectFailure(needed[0])
				equal(t, "links after the failed import", len(n.admin.listCodes("")), 0)
				args = append(args, needed...)
			}
			checkImportReport(t, n.cli(args...), want)
			checkImportedLinks(t, n, want)

			again := n.cli(args...)
			again.wait()
			contains(t, "a second run", again.stdout.String(), `"created": 0`)
		})
	}
}

func checkImportReport(t *testing.T, command *process, want importCase) {
	t.Helper()
	wantExit := want.Exits
	if len(want.FailedLines) > 0 {
		wantExit = max(wantExit, 1)
	}
	equal(t, "the exit code", command.wait(), wantExit)
	var report struct {
		Errors   []struct{ Line int }
		Warnings []struct{ Message string }
	}
	must(t, json.Unmarshal([]byte(command.stdout.String()), &report))
	var failed []int
	for _, note := range report.Errors {
		failed = append(failed, note.Line)
	}
	equal(t, "failed lines", failed, want.FailedLines)
	if want.Warns != nil && len(report.Warnings) == 0 {
		t.Error("there is no warning")
	}
	if part, ok := want.Warns.(string); ok {
		contains(t, "the warnings", fmt.Sprint(report.Warnings), part)
	}
}

func checkImportedLinks(t *testing.T, n *node, want importCase) {
	t.Helper()
	links := n.admin.listLinks("")
	if want.Count != nil {
		equal(t, "links", len(links), *want.Count)
	}
	for _, visits := range []map[string]string{want.Visits, want.Forwarded} {
		for path, target := range visits {
			visit := n.visitor().get(path)
			equal(t, path, visit.header.Get("Location"), target)
			equal(t, "the status of "+path, visit.status, cmp.Or(want.Statuses[path], 302))
		}
	}
	for _, url := range want.URLs {
		if !slices.ContainsFunc(links, func(l link) bool { return l.URL == url }) {
			t.Errorf("no link leads to %s", url)
		}
	}
	for code, fields := range want.Links {
		got := decode[object](n.admin.get(linkPath(code)).expect(200))
		got["clicks"] = got["importedClicks"] // This leaves out the visits above.
		for field, value := range fields {
			if value == "" && got[field] == nil {
				continue
			}
			equal(t, code+" "+field, got[field], value)
		}
	}
}

func TestPagesOfAPaginatedExportAreImportedTogether(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	page := func(code string) string {
		return fmt.Sprintf(`{"total": 2, "data": [{"address": %q, "target": %q, "visit_count": 0}]}`, code, target)
	}
	first := writeTempCSV(t, page("one"))
	second := writeTempCSV(t, page("two"))
	twice := n.cli("import", first, first)
	equal(t, "the exit code", twice.wait(), 1)
	contains(t, "one page twice", twice.stderr.String(), first+", line 1", "1 of 2 links")
	contains(t, "both pages", n.cli("import", first, second).expectSuccess(), "1 created, 1 unchanged")

	type report struct {
		Incomplete bool
		Source     string
	}
	equal(t, "one page", decode[report](n.admin.post("/api/import", page("one")).expect(200)), report{true, "kutt"})
	equal(t, "two", decode[report](n.admin.post("/api/import", page("one")+page("two")).expect(200)),
		report{false, "kutt"})
}

func TestImportOptionsAreTheSameInTheAPIAndTheCommand(t *testing.T) {
	t.Parallel()
	const file = "\"Old, printed\",Goes to,Image\n/s/Menu,example.com/menu,https://example.com/menu.png\n"
	columns := []string{"code=Old, printed", "target=2"}
	for name, send := range map[string]func(n *node){
		"API": func(n *node) {
			query := "column=code%3DOld,%20printed&column=target%3D2&anyCase=true&stripPrefix=/s&addHttps=true"
			n.admin.post("/api/import?"+strings.Replace(query, "/s", "/t", 1), file).expectProblem(422, "stripPrefix")
			n.admin.post("/api/import?"+query, file).expect(200)
		},
		"command": func(n *node) {
			args := []string{
				"import", writeTempCSV(n.t, file), "--column", columns[0], "--column", columns[1], "--any-case",
			}
			contains(n.t, "the dry run",
				n.cli(append(args, "--add-https", "--dry-run")...).expectSuccess(), "Goes to", "target")
			plain := n.cli(args...)
			equal(n.t, "the exit code", plain.wait(), 1)
			contains(n.t, "the advice", plain.stderr.String(), "--add-https")
			n.cli(append(args, "--strip-prefix", "/s", "--add-https")...).expectSuccess()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startNode(t)
			send(n)
			n.visit("MENU").expectRedirect("https://example.com/menu")
		})
	}
}
