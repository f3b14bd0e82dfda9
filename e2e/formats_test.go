package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

// eachFormat runs a subtest for each folder in testdata/formats. A folder holds
// samples of what one release stored, and is never changed.
// TestKeepWhatThisVersionStores adds a new one.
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

func TestReleasedSQLiteDatabasesOpenIntact(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		s := newStorageOn(t, "")
		must(t, os.CopyFS(s.dataDir, os.DirFS(filepath.Join(dir, "data"))))
		must(t, os.RemoveAll(s.spoolDir()))
		expectSampleIntact(t, s, dir)
	})
}

func TestReleasedPostgreSQLDatabasesOpenIntact(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		s := newStorageOn(t, servers.Postgres(t))
		must(t, servers.Restore(t.Context(), s.database, filepath.Join(dir, "postgres.dump")))
		expectSampleIntact(t, s, dir)
	})
}

func TestReleasedSpoolsCountTheirClicks(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) { expectSpoolCounted(t, dir) })
}

// Kafka's messages are the batches of a spool, byte for byte.
func TestReleasedBatchesCountThroughKafka(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		topic := newClickTopic(t, servers.Kafka(t))
		expectSpoolCounted(t, dir, topic.flags()...)
		topic.awaitConsumed()
	})
}

// expectSpoolCounted starts a node on a sample's data folder, and expects it to count the clicks in the spool.
func expectSpoolCounted(t *testing.T, dir string, flags ...string) {
	s := newStorageOn(t, "")
	must(t, os.CopyFS(s.dataDir, os.DirFS(filepath.Join(dir, "data"))))
	before := totalClicks(s)
	n := newSampleNode(s, flags...)
	n.start(sampleRetentionFlags()...)
	awaitEmptySpools(n)
	eventually(t, "the clicks are added", func() bool { return totalClicks(s) >= before+spooledClicks })
	equal(t, "the clicks that were added", totalClicks(s)-before, spooledClicks)
	equal(t, "damaged files", n.metric("atajo_spool_damaged_files_total"), 0)
	if isFirstFormat(dir) {
		expectSampleWithoutLogSaysSo(n)
		return
	}
	ruled := n.admin.getLink("ruled")
	day := ruled.CreatedAt.UTC()
	days := "from=" + day.Format(time.DateOnly) + "&to=" + day.AddDate(0, 0, 1).Format(time.DateOnly)
	logged := decode[listPage[object]](n.admin.get("/api/links/ruled/clicks?" + days).expect(200)).Items
	equal(t, "the single clicks", len(logged), ruled.Clicks)
}

func isFirstFormat(dir string) bool { return filepath.Base(dir) == "1" }

// totalClicks returns the sum of all links' totals, straight from the database.
func totalClicks(s storage) (clicks int) {
	s.t.Helper()
	must(s.t, s.openDB().QueryRow(`SELECT SUM(clicks) FROM link_totals`).Scan(&clicks))
	return clicks
}

func TestReleasedExportsImportIntact(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir string) {
		n := startNode(t, "--base-url", sampleBaseURL)
		n.cli("import", filepath.Join(dir, "export.jsonl")).expectSuccess()
		want := sampleResponses(t, dir)["/api/links"]
		for _, l := range itemsOf(want) {
			// An import turns the exported totals into imported clicks, and starts a new history.
			l["importedClicks"] = l["clicks"]
			setDefault(l, "createdBy", l["owner"])
			for _, name := range []string{"botClicks", "firstClickedAt", "lastClickedAt", "version", "updatedAt"} {
				delete(l, name)
			}
			delete(l, "maker") // No export has it.
		}
		expectJSONSubset(t, "the links", want, decode[any](n.admin.get("/api/links").expect(200)))
		expectSampleRedirects(n)
		if !isFirstFormat(dir) {
			expectSecondFormatRedirects(n)
			for _, path := range []string{"/api/domains", "/api/teams/sales/members"} {
				want := sampleResponses(t, dir)[path]
				expectJSONSubset(t, path, want, decode[any](n.admin.get(path).expect(200)))
			}
		}
		n.newMember("bea").post("/api/links", object{"url": target, "alias": "deleted"}).expect(409)
	})
}

// sampleResponses returns the API's responses at the time of the sample, by path.
func sampleResponses(t *testing.T, dir string) (answers map[string]any) {
	text, err := os.ReadFile(filepath.Join(dir, "answers.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &answers))
	return answers
}

// expectSampleIntact starts a node on a sample database, and expects it to behave
// as it did when the sample was taken.
func expectSampleIntact(t *testing.T, s storage, dir string) {
	answers := sampleResponses(t, dir)
	if !isFirstFormat(dir) {
		// No flag keeps missed codes from expiring, so they are made recent.
		s.exec(fmt.Sprint(`UPDATE misses SET last_at = `, time.Now().UnixMilli()))
		for _, miss := range itemsOf(answers["/api/misses"]) {
			delete(miss, "lastVisitedAt")
		}
		// A sample is a copy of a database, and the webhooks of a copy say so.
		for _, webhook := range itemsOf(answers["/api/webhooks"]) {
			delete(webhook, "error")
		}
	}
	// Without --admin-key, the key must come from the database.
	n := newNode(s, append(sampleRetentionFlags(), "--base-url", sampleBaseURL)...)
	n.start()
	n.admin = n.withKey(sampleAdminKey)
	for path, want := range answers {
		expectJSONSubset(t, path, want, decode[any](n.admin.get(path).expect(200)))
	}
	expectSampleOwnersIntact(n, answers)
	if isFirstFormat(dir) {
		expectSampleWithoutLogSaysSo(n)
	} else {
		expectSecondFormatRedirects(n)
		expectSampleCertificate(s)
		sharePath := readFile(t, filepath.Join(dir, "share-path.txt"))
		contains(t, "the share's page", n.visitor().get(sharePath).expect(200).body, "print")
	}
	expectSampleLinkMovesToATeam(n, answers)
	expectSampleWorks(n)
}

// expectJSONSubset compares decoded JSON values. Objects in got may have extra
// fields, which later releases are free to add.
func expectJSONSubset(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			expectJSONSubset(t, path+" "+name, value, fields[name])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Fatalf("%s has %d items, want %d", path, len(items), len(want))
		}
		for i, item := range want {
			expectJSONSubset(t, fmt.Sprint(path, " ", i), item, items[i])
		}
	default:
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}
