package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

var newFormat = flag.String("format", "", "a name under which to keep what this version stores, in testdata/formats")

// What every kept installation has in common.
const (
	keptBaseURL   = "https://sho.example"
	keptKey       = "the-admin-key-of-the-test-data"
	spooledClicks = 3
)

func TestKeepWhatThisVersionStores(t *testing.T) {
	if *newFormat == "" {
		t.Skip("a tool for releases; see docs/development.md")
	}
	dir, err := filepath.Abs(filepath.Join("testdata/formats", *newFormat))
	must(t, err)
	must(t, os.Mkdir(dir, 0o755)) // never over an earlier one
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))

	n := start(t, "--base-url", keptBaseURL, "--admin-key", keptKey)
	n.admin = n.as(keptKey)
	fillToKeep(n)

	days := "?from=" + time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly) + "&to=" + time.Now().UTC().Format(time.DateOnly)
	answers := map[string]any{}
	for _, path := range []string{
		"/api/links", "/api/tags", "/api/users", "/api/keys", "/api/domains", "/api/blocked-hosts", "/api/stats" + days, "/api/links/ruled/stats" + days,
	} {
		answers[path] = decode[any](n.admin.get(path).is(200))
	}
	text, err := json.MarshalIndent(answers, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "answers.json"), text, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), []byte(n.cli("export").succeeds()), 0o644))
	n.stop()

	n.cli("backup", filepath.Join(dir, "data/atajo.db")).succeeds()
	database := servers.Postgres(t)
	moved := newNode(storageOn(t, ""))
	moved.cli("restore", filepath.Join(dir, "data/atajo.db")).succeeds()
	moved.cli("copy", "--to", database).succeeds()
	must(t, servers.Dump(t.Context(), database, filepath.Join(dir, "postgres.dump")))

	n.start()
	defer n.storage.blockWrites()()
	for range spooledClicks {
		n.visit("ruled").is(302)
	}
	n.stop()
	identity := readFile(t, filepath.Join(n.storage.data, "installation.json"))
	must(t, os.WriteFile(filepath.Join(dir, "data/installation.json"), []byte(identity), 0o600))
	must(t, os.CopyFS(filepath.Join(dir, "data/spool"), os.DirFS(n.storage.spool())))
}

// fillToKeep gives every table a row, and leaves clicks both folded and pending.
func fillToKeep(n *node) {
	n.surfer().choosePassword(n.passwordPath())
	n.admin.post("/api/domains", object{"name": "go.example", "notFoundUrl": third}).is(201)
	for _, fields := range []object{
		{"alias": "Café/🎉", "title": "Año nuevo", "tags": []string{"print", "año"}},
		{"expiresAt": "2999-01-01T00:00:00Z"},
		{"private": true, "disabled": true},
		{"alias": "abroad", "domain": "go.example"},
		{"alias": "limited", "maxClicks": 2, "expiredUrl": elsewhere},
		{"alias": "secret", "password": "secret", "startsAt": inHours(-1), "forwardQuery": true},
		{"alias": "ruled", "rules": []object{rule("language", "de", elsewhere)}, "split": []object{side(third, 1)}},
		{"alias": "blocked", "url": "https://spam.example"},
		{"alias": "locked", "locked": true},
		{"alias": "deleted"},
	} {
		n.admin.create(fields)
	}
	n.admin.delete(linkPath("deleted")).is(204)
	n.admin.post("/api/import", "code,url,clicks\nOld,https://example.com/old,40\n").is(200)
	n.member("ben").create(object{"alias": "suspended"})
	n.admin.patch("/api/users/ben", object{"suspended": true}).is(200)
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).is(201)

	person := n.visitor().with("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0").with("Referer", "https://news.example/")
	person.get("/ruled").is(302)
	n.visit("limited").is(302)
	n.admin.awaitClicks("limited", 1)
	dbtest.RollUpAll(n.t, dbtest.OpenFile(n.t, filepath.Join(n.storage.data, "atajo.db")))
	n.visit("ruled").is(302)
	n.admin.awaitClicks("ruled", 2)
}
