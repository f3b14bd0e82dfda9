package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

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
	n := newNode(s, flags...)
	n.start("--click-retention", sampleRetention)
	n.admin = n.withKey(sampleAdminKey)
	awaitEmptySpools(n)
	eventually(t, "the clicks are added", func() bool { return totalClicks(s) >= before+spooledClicks })
	equal(t, "the clicks that were added", totalClicks(s)-before, spooledClicks)
	equal(t, "damaged files", n.metric("atajo_spool_damaged_files_total"), 0)
	expectSampleWithoutLogSaysSo(n, dir)
}

// sampleRetention keeps the clicks of a sample from expiring, however old it gets.
const sampleRetention = "9000d"

// expectSampleWithoutLogSaysSo checks a sample from before the click log. It has no
// single clicks, and queries that need those must say so.
func expectSampleWithoutLogSaysSo(n *node, dir string) {
	if !slices.Contains([]string{"1", "2"}, filepath.Base(dir)) {
		return
	}
	const days = "from=2026-12-24&to=2026-12-29" // Both samples were taken within these.
	equal(n.t, "the single clicks", len(n.admin.exportClicks(days)), 0)
	n.admin.expectNoteOnUnloggedClicks(days)
}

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
		// An import turns the exported totals into imported clicks.
		for _, item := range want.(object)["items"].([]any) {
			l := item.(object)
			l["importedClicks"] = l["clicks"]
			l["createdBy"] = l["owner"]
		}
		expectJSONSubset(t, "the links", want, decode[any](n.admin.get("/api/links").expect(200)))
		expectSampleRedirects(n)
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
	n := newNode(s, "--base-url", sampleBaseURL, "--click-retention", sampleRetention)
	n.start()
	n.admin = n.withKey(sampleAdminKey)
	for path, want := range sampleResponses(t, dir) {
		expectJSONSubset(t, path, want, decode[any](n.admin.get(path).expect(200)))
	}
	expectSampleWithoutLogSaysSo(n, dir)
	expectSampleOwnersIntact(n, dir)
	expectSampleLinkMovesToATeam(n, dir)
	expectSampleRedirects(n)
	n.newBrowser().signIn("admin", userPassword).expectPath("/-/")
	reused := decode[link](n.admin.post("/api/links", object{"url": target, "reuse": true}).expect(200))
	equal(t, "the reused link", reused.Code, "Café/🎉")
	links := len(n.admin.listCodes(""))
	n.admin.shlinkCreate(object{"findIfExists": true, "validUntil": "2999-01-01T00:00:00Z"})
	equal(t, "the links after findIfExists matched one with an expiry", len(n.admin.listCodes("")), links)
	n.visit(n.admin.create(nil).Code).expectRedirect(target)
}

// expectSampleOwnersIntact checks that each user of a sample has their links and keys, and created those links.
func expectSampleOwnersIntact(n *node, dir string) {
	answers := sampleResponses(n.t, dir)
	itemsOf := func(path, field, name string) (items []any) {
		for _, item := range answers[path].(object)["items"].([]any) {
			if item.(object)[field] == name {
				items = append(items, item)
			}
		}
		return items
	}
	for _, user := range []string{"admin", "ben"} {
		links := itemsOf("/api/links", "owner", user)
		for _, item := range links {
			l := item.(object)
			l["version"] = 1.0
			l["createdBy"] = user
			l["updatedAt"] = l["createdAt"]
		}
		for path, items := range map[string][]any{
			"/api/links?owner=" + user: links,
			"/api/keys?user=" + user:   itemsOf("/api/keys", "user", user),
		} {
			expectJSONSubset(n.t, path, object{"items": items}, decode[any](n.admin.get(path).expect(200)))
		}
	}
	// All clicks of a sample are on the admin's links.
	for path, want := range answers {
		if strings.HasPrefix(path, "/api/stats?") {
			expectJSONSubset(n.t, path, want, decode[any](n.admin.get(path+"&owner=admin").expect(200)))
			equal(n.t, "Ben's clicks", decode[statistics](n.admin.get(path+"&owner=ben").expect(200)).Clicks, 0)
		}
	}
}

// expectSampleLinkMovesToATeam edits a link of a sample and moves it, and expects its statistics to go along.
func expectSampleLinkMovesToATeam(n *node, dir string) {
	viewer := n.newMember("vic")
	n.admin.post("/api/teams", object{"name": "print"}).expect(201)
	n.admin.do("PUT", "/api/teams/print/members/vic", object{"role": "viewer"}).expect(200)
	n.admin.edit("ruled", object{"title": "Edited"})
	n.admin.edit("ruled", object{"owner": "print"})
	viewer.expectFields("ruled", object{"title": "Edited", "owner": "print", "createdBy": "admin", "version": 3.0})
	history := decode[struct{ Items []any }](viewer.get("/api/links/ruled/history").expect(200))
	equal(n.t, "the versions", len(history.Items), 3)

	for path, want := range sampleResponses(n.t, dir) {
		days, isOfLink := strings.CutPrefix(path, "/api/links/ruled/stats")
		if !isOfLink {
			continue
		}
		expectJSONSubset(n.t, path, want, decode[any](viewer.get(path).expect(200)))
		eventually(n.t, "the team has the link's clicks", func() bool {
			team := decode[object](viewer.get("/api/stats" + days + "&owner=print").expect(200))
			return team["clicks"] == want.(object)["clicks"]
		})
	}
}

// expectSampleRedirects visits the links that createSampleData created.
func expectSampleRedirects(n *node) {
	n.visit("CAFÉ/🎉").expectRedirect(target)
	n.visitorAt("go.example").get("/abroad").expectRedirect(target)
	n.visitor().with("Accept-Language", "de").get("/ruled").expectRedirect(otherTarget)
	n.visitor().unlock("secret?a=1", "secret").expectSeeOther(target + "?a=1")
	n.visit("limited").expectRedirect(target)
	n.visit("limited").expectRedirect(otherTarget)
	for _, code := range []string{"blocked", "locked", "suspended", "deleted"} {
		n.visit(code).expect(404)
	}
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
