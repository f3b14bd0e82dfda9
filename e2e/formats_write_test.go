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

var newFormat = flag.String("format", "", "write samples of the stored formats to testdata/formats/`NAME`")

// These are the same in every sample.
const (
	sampleBaseURL  = "https://sho.example"
	sampleAdminKey = "the-admin-key-of-the-test-data"
	spooledClicks  = 3
)

// TestKeepWhatThisVersionStores is a tool rather than a test. With -format, it
// writes a new folder of samples for formats_test.go.
func TestKeepWhatThisVersionStores(t *testing.T) {
	if *newFormat == "" {
		t.Skip("a tool for releases; see docs/development.md")
	}
	dir, err := filepath.Abs(filepath.Join("testdata/formats", *newFormat))
	must(t, err)
	must(t, os.Mkdir(dir, 0o755)) // This fails if the folder exists, so no sample is overwritten.
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o755))

	n := startNode(t, "--base-url", sampleBaseURL, "--admin-key", sampleAdminKey)
	n.admin = n.withKey(sampleAdminKey)
	createSampleData(n)

	today := time.Now().UTC()
	days := "?from=" + today.AddDate(0, 0, -1).Format(time.DateOnly) + "&to=" + today.Format(time.DateOnly)
	answers := map[string]any{}
	for _, path := range []string{
		"/api/links", "/api/tags", "/api/users", "/api/keys", "/api/domains", "/api/blocked-hosts",
		"/api/stats" + days, "/api/links/ruled/stats" + days,
	} {
		answers[path] = decode[any](n.admin.get(path).expect(200))
	}
	text, err := json.MarshalIndent(answers, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "answers.json"), text, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), []byte(n.cli("export").expectSuccess()), 0o644))
	n.stop()

	n.cli("backup", filepath.Join(dir, "data/atajo.db")).expectSuccess()
	database := servers.Postgres(t)
	moved := newNode(newStorageOn(t, ""))
	moved.cli("restore", filepath.Join(dir, "data/atajo.db")).expectSuccess()
	moved.cli("copy", "--to", database).expectSuccess()
	must(t, servers.Dump(t.Context(), database, filepath.Join(dir, "postgres.dump")))

	// With writes blocked, these clicks are still in the spool when the node stops.
	n.start()
	release := n.storage.blockWrites()
	defer release()
	for range spooledClicks {
		n.visit("ruled").expect(302)
	}
	n.stop()
	identity := readFile(t, filepath.Join(n.storage.dataDir, "installation.json"))
	must(t, os.WriteFile(filepath.Join(dir, "data/installation.json"), []byte(identity), 0o600))
	must(t, os.CopyFS(filepath.Join(dir, "data/spool"), os.DirFS(n.storage.spoolDir())))
}

// createSampleData gives every table a row. It leaves some clicks rolled up and others pending.
func createSampleData(n *node) {
	n.newBrowser().setPassword(n.setPasswordPath())
	n.admin.post("/api/domains", object{"name": "go.example", "notFoundUrl": thirdTarget}).expect(201)
	for _, fields := range []object{
		{"alias": "Café/🎉", "title": "Año nuevo", "tags": []string{"print", "año"}},
		{"expiresAt": "2999-01-01T00:00:00Z"},
		{"private": true, "disabled": true, "utm": object{"source": "news letter", "campaign": "año"}},
		{"alias": "abroad", "domain": "go.example"},
		{"alias": "limited", "maxClicks": 2, "expiredUrl": otherTarget},
		{"alias": "secret", "password": "secret", "startsAt": hoursFromNow(-1), "forwardQuery": true},
		{
			"alias": "ruled",
			"rules": []object{rule("language", "de", otherTarget)},
			"split": []object{variant(thirdTarget, 1)},
		},
		{"alias": "blocked", "url": "https://spam.example"},
		{"alias": "locked", "locked": true},
		{"alias": "deleted"},
	} {
		n.admin.create(fields)
	}
	n.admin.delete(linkPath("deleted")).expect(204)
	n.admin.post("/api/import", "code,url,clicks\nOld,https://example.com/old,40\n").expect(200)
	n.newMember("ben").create(object{"alias": "suspended"})
	n.admin.patch("/api/users/ben", object{"suspended": true}).expect(200)
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)

	const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	person := n.visitor().with("User-Agent", firefox).with("Referer", "https://news.example/")
	person.get("/ruled").expect(302)
	n.visit("limited").expect(302)
	n.admin.awaitClicks("limited", 1)
	dbtest.RollUpAll(n.t, dbtest.OpenFile(n.t, n.storage.sqliteFile()))
	n.visit("ruled").expect(302)
	n.admin.awaitClicks("ruled", 2)
}
