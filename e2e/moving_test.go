package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// movingCase is the right answer for a file in testdata/moving.
type movingCase struct {
	Flags       []string
	Count       *int
	Visits      map[string]string // a path, and where it leads
	Links       map[string]object
	URLs        []string
	FailedLines []int
	Exits       int
	Warns       any  // true, or a part of the warning
	MayAsk      bool // a refusal that names a flag is right too
}

func TestFilesFromOtherProductsComeInRightOrAreRefused(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/moving/expected.json")
	must(t, err)
	var cases map[string]movingCase
	must(t, json.Unmarshal(text, &cases))
	answers := map[string][]string{
		"short-long.csv":     {"--column", "code=1"},
		"comma-in-url.txt":   {"--separator", "none"},
		"keyed-objects.json": {"--column", "code=member name"},
	}

	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := start(t, want.Flags...)
			path, err := filepath.Abs(filepath.Join("testdata", "moving", name))
			must(t, err)
			args := slices.Concat([]string{"import", path, "--json"}, want.Flags)
			if answer := answers[name]; want.MayAsk {
				n.cli(args...).failsSaying(answer[0])
				equal(t, "links after the refusal", len(n.admin.codes("")), 0)
				args = append(args, answer...)
			}
			checkMovingReport(t, n.cli(args...), want)
			checkMovedLinks(t, n, want)

			again := n.cli(args...)
			again.exitCode()
			contains(t, "a second run", again.stdout.String(), `"created": 0`)
		})
	}
}

func checkMovingReport(t *testing.T, command *process, want movingCase) {
	t.Helper()
	equal(t, "the exit code", command.exitCode(), max(want.Exits, min(1, len(want.FailedLines))))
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

func checkMovedLinks(t *testing.T, n *node, want movingCase) {
	t.Helper()
	links := n.admin.list("")
	if want.Count != nil {
		equal(t, "links", len(links), *want.Count)
	}
	for path, target := range want.Visits {
		n.visitor().get(path).leadsTo(target)
	}
	for _, url := range want.URLs {
		if !slices.ContainsFunc(links, func(l link) bool { return l.URL == url }) {
			t.Errorf("no link leads to %s", url)
		}
	}
	for code, fields := range want.Links {
		got := decode[object](n.admin.get(linkPath(code)).is(200))
		got["clicks"] = got["importedClicks"] // without this test's visits
		for field, value := range fields {
			if value == "" && got[field] == nil {
				continue
			}
			equal(t, code+" "+field, got[field], value)
		}
	}
}

func TestPagesOfOneAnswerAreImportedTogether(t *testing.T) {
	t.Parallel()
	n := start(t)
	page := func(code string) string {
		return fmt.Sprintf(`{"total": 2, "data": [{"address": %q, "target": %q, "visit_count": 0}]}`, code, target)
	}
	first, second := fileWith(t, page("one")), fileWith(t, page("two"))
	twice := n.cli("import", first, first)
	equal(t, "the exit code", twice.exitCode(), 1)
	contains(t, "one page twice", twice.stderr.String(), first+", line 1", "1 of 2 links")
	contains(t, "both pages", n.cli("import", first, second).succeeds(), "1 created, 1 unchanged")

	type report struct {
		Incomplete bool
		Source     string
	}
	equal(t, "one page", decode[report](n.admin.post("/api/import", page("one")).is(200)), report{true, "kutt"})
	equal(t, "two", decode[report](n.admin.post("/api/import", page("one")+page("two")).is(200)), report{false, "kutt"})
}

func TestImportOptionsAreTheSameInTheAPIAndTheCommand(t *testing.T) {
	t.Parallel()
	const file = "\"Old, printed\",Goes to,Image\n/s/Menu,example.com/menu,https://example.com/menu.png\n"
	columns := []string{"code=Old, printed", "target=2"}
	for name, send := range map[string]func(n *node){
		"API": func(n *node) {
			query := "column=code%3DOld,%20printed&column=target%3D2&anyCase=true&stripPrefix=/s&addHttps=true"
			n.admin.post("/api/import?"+strings.Replace(query, "/s", "/t", 1), file).isProblem(422, "stripPrefix")
			n.admin.post("/api/import?"+query, file).is(200)
		},
		"command": func(n *node) {
			args := []string{"import", fileWith(n.t, file), "--column", columns[0], "--column", columns[1], "--any-case"}
			contains(n.t, "the trial", n.cli(append(args, "--add-https", "--dry-run")...).succeeds(), "Goes to", "target")
			plain := n.cli(args...)
			equal(n.t, "the exit code", plain.exitCode(), 1)
			contains(n.t, "the advice", plain.stderr.String(), "--add-https")
			n.cli(append(args, "--strip-prefix", "/s", "--add-https")...).succeeds()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := start(t)
			send(n)
			n.visit("MENU").leadsTo("https://example.com/menu")
		})
	}
}
