package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"atajo/internal/testutil/servers"
)

// Each folder in testdata/formats holds what one release stored, and is never
// changed. formats_write_test.go adds one.
func eachFormat(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	pattern, err := filepath.Abs("testdata/formats/*")
	must(t, err)
	dirs, err := filepath.Glob(pattern)
	if err != nil || len(dirs) == 0 {
		t.Fatalf("there are no formats to open: %v", err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func TestReleasedSQLiteDatabasesOpenWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		s := storageOn(t, "")
		must(t, os.CopyFS(s.data, os.DirFS(filepath.Join(dir, "data"))))
		must(t, os.RemoveAll(s.spool()))
		expectKept(t, s, dir)
	})
}

func TestReleasedPostgreSQLDatabasesOpenWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		s := storageOn(t, servers.Postgres(t))
		must(t, servers.Restore(t.Context(), s.database, filepath.Join(dir, "postgres.dump")))
		expectKept(t, s, dir)
	})
}

// Kafka's messages have the same bytes.
func TestReleasedSpoolsCountTheirClicks(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		s := storageOn(t, "")
		must(t, os.CopyFS(s.data, os.DirFS(filepath.Join(dir, "data"))))
		before := totalClicks(s)
		n := newNode(s)
		n.start()
		awaitEmptySpools(n)
		equal(t, "the clicks that were added", totalClicks(s)-before, spooledClicks)
		equal(t, "damaged files", n.metric("atajo_spool_damaged_files_total"), 0)
	})
}

func totalClicks(s storage) (clicks int) {
	s.t.Helper()
	must(s.t, s.open().QueryRow(`SELECT SUM(clicks) FROM link_totals`).Scan(&clicks))
	return clicks
}

func TestReleasedExportsImportWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		n := start(t, "--base-url", keptBaseURL)
		n.cli("import", filepath.Join(dir, "export.jsonl")).succeeds()
		want := keptAnswers(t, dir)["/api/links"]
		for _, l := range want.(map[string]any)["items"].([]any) {
			l.(map[string]any)["importedClicks"] = l.(map[string]any)["clicks"]
		}
		expectWithin(t, "the links", want, decode[any](n.admin.get("/api/links").is(200)))
		expectKeptVisits(n)
		n.member("bea").post("/api/links", object{"url": target, "alias": "deleted"}).is(409)
	})
}

func keptAnswers(t *testing.T, dir string) (answers map[string]any) {
	text, err := os.ReadFile(filepath.Join(dir, "answers.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &answers))
	return answers
}

func expectKept(t *testing.T, s storage, dir string) {
	n := newNode(s, "--base-url", keptBaseURL)
	n.start()
	n.admin = n.as(keptKey)
	for path, want := range keptAnswers(t, dir) {
		expectWithin(t, path, want, decode[any](n.admin.get(path).is(200)))
	}
	expectKeptVisits(n)
	n.surfer().signIn("admin", userPassword).at("/-/")
	equal(t, "the reused link", decode[link](n.admin.post("/api/links", object{"url": target, "reuse": true}).is(200)).Code, "Café/🎉")
	links := len(n.admin.codes(""))
	n.admin.shorten(object{"findIfExists": true, "validUntil": "2999-01-01T00:00:00Z"})
	equal(t, "the links, after one with an expiry was to be found", len(n.admin.codes("")), links)
	n.visit(n.admin.create(nil).Code).leadsTo(target)
}

func expectKeptVisits(n *node) {
	n.visit("CAFÉ/🎉").leadsTo(target)
	n.at("go.example").get("/abroad").leadsTo(target)
	n.visitor().with("Accept-Language", "de").get("/ruled").leadsTo(elsewhere)
	n.visitor().unlock("secret?a=1", "secret").opens(target + "?a=1")
	n.visit("limited").leadsTo(target)
	n.visit("limited").leadsTo(elsewhere)
	for _, code := range []string{"blocked", "locked", "suspended", "deleted"} {
		n.visit(code).is(404)
	}
}

// expectWithin compares JSON values, and lets got have further fields.
func expectWithin(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			expectWithin(t, path+" "+name, value, fields[name])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i, item := range want {
			expectWithin(t, fmt.Sprint(path, " ", i), item, items[i])
		}
	default:
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}
