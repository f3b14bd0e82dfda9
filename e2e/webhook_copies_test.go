package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// copiedNotice is part of each message about webhooks that a copy of the database has paused.
const copiedNotice = "the database has been copied or moved"

// startWithWebhook starts a server with a webhook for new links. database is empty for SQLite.
func startWithWebhook(t *testing.T, database string) (*node, *hookListener) {
	listener := startHookListener(t)
	n := newNode(newStorageOn(t, database), "--webhook-allow", "127.0.0.1/32")
	n.start()
	n.admin.post("/api/webhooks", object{"url": listener.url, "events": []string{"link.created"}}).expect(201)
	return n, listener
}

// awaitLink waits for the creation of a link, and returns the bodies of all requests so far.
func (l *hookListener) awaitLink(alias string) {
	l.t.Helper()
	eventually(l.t, "the link "+alias+" is delivered", func() bool {
		bodies := ""
		for _, request := range l.await(0) {
			bodies += request.Body
		}
		return strings.Contains(bodies, `"code":"`+alias+`"`)
	})
}

// expectDelivering expects a server to deliver a new link to the listener.
func (l *hookListener) expectDelivering(n *node, alias string) {
	l.t.Helper()
	n.admin.create(object{"alias": alias})
	l.awaitLink(alias)
}

// expectPausedUntilResumed expects a server to hold back a new link, and to deliver it once its webhook is resumed.
func (l *hookListener) expectPausedUntilResumed(n *node, alias string) {
	t := l.t
	t.Helper()
	// A webhook that is made on the copy works, and shows when the other would have been delivered to.
	own := startHookListener(t)
	n.admin.post("/api/webhooks", object{"url": own.url}).expect(201)
	n.admin.patch("/api/webhooks/1", object{"url": l.url}).expect(200)
	own.expectDelivering(n, alias)
	for _, request := range l.await(0) {
		if strings.Contains(request.Body, `"code":"`+alias+`"`) {
			t.Fatalf("the copy has delivered %s", request.Body)
		}
	}
	contains(t, "the webhook", n.admin.get("/api/webhooks/1").expect(200).body,
		`"status":"disabled"`, `"disabled":true`, copiedNotice)
	eventually(t, "the log tells of the pause", func() bool { return n.findInOutput("("+copiedNotice+")") != "" })

	n.admin.patch("/api/webhooks/1", object{"disabled": false}).expect(200)
	l.awaitLink(alias)
}

func TestWebhooksFollowTheirDataFolderAndPauseInItsCopies(t *testing.T) {
	t.Parallel()
	n, listener := startWithWebhook(t, "")
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.cli("backup", backup).expectSuccess()
	n.stop()

	// The original is moved and restored in place. A copy takes its path, as /data in another container would.
	moved := newNode(n.storage, n.flags...)
	moved.storage.dataDir += "-moved"
	must(t, os.Rename(n.storage.dataDir, moved.storage.dataDir))
	must(t, os.CopyFS(n.storage.dataDir, os.DirFS(moved.storage.dataDir)))
	moved.cli("restore", backup).expectSuccess()
	moved.admin = moved.withKey(n.admin.key)
	moved.start()
	listener.expectDelivering(moved, "restored")
	moved.stop()

	contains(t, "the list", n.cli("webhooks").expectSuccess(), "disabled: "+copiedNotice)
	runDoctor(n.storage).expect("webhooks", "note", "paused 1 of them", "atajo webhooks resume")
	n.start()
	page := n.setUpAdmin().open("/-/webhooks/1").expectText("Paused, because "+copiedNotice, "Resume")
	equal(t, "the badge", page.text(".webhook-head .badge"), "paused")
	listener.expectPausedUntilResumed(n, "staging")

	database := servers.Postgres(t)
	moved.cli("copy", "--to", database).expectSuccess()
	moved.storage.database = database
	moved.start()
	listener.expectDelivering(moved, "on-postgres")
}

func TestWebhooksSurviveARestoreAndAFailoverAndPauseInCopiesOfPostgreSQL(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n, listener := startWithWebhook(t, primary.URL)
	n.stop()
	startOn := func(database string) *node {
		other := newNode(newStorageOn(t, database), n.flags...)
		other.admin = other.withKey(n.admin.key)
		other.start()
		return other
	}

	dump := filepath.Join(t.TempDir(), "dump")
	must(t, servers.Dump(t.Context(), primary.URL, dump))
	must(t, servers.Restore(t.Context(), primary.URL, dump))
	n.start()
	listener.expectDelivering(n, "restored")
	n.stop()

	beside, err := servers.CreateDatabase(t.Context(), primary.URL)
	must(t, err)
	must(t, servers.Restore(t.Context(), beside, dump))
	runDoctor(newStorageOn(t, beside)).expect("webhooks", "note", "paused 1 of them")
	listener.expectPausedUntilResumed(startOn(beside), "staging")

	promoted := startOn(promotedCopy(t, primary))
	listener.expectDelivering(promoted, "failed-over")
	promoted.cli("fork").expectSuccess()
	listener.expectPausedUntilResumed(promoted, "forked")
}
