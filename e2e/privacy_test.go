package e2e

import (
	"bytes"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	coreclick "atajo/internal/core/click"
	"atajo/internal/testutil/servers"
)

const (
	// keptHost is a referrer's host. It is stored on purpose, so finding it shows that a
	// search has covered the clicks.
	keptHost       = "news.example.org"
	privateAddress = "2001:db8:77aa:55bb::9"
)

// privateVisitors returns clients whose requests are full of what must not be stored.
// The node must trust 127.0.0.1 as a proxy.
func privateVisitors(n *node) []client {
	var visitors []client
	for _, v := range []struct{ address, agent, referrer string }{
		{locatedAddress, linuxFirefox + " PrivateApp/1.0", "https://private-login@" + keptHost + "/private-path"},
		{privateAddress, linuxFirefox, "http://" + locatedAddress + "/private-path"},
		{privateAddress, "SomeBot/1.0 (+https://private-contact.example/; " + locatedAddress + ")", ""},
	} {
		visitor := n.visitorFrom(v.address).with("User-Agent", v.agent).with("Referer", v.referrer)
		visitors = append(visitors, visitor.with("Accept-Language", "de-x-private-tag"))
	}
	return visitors
}

// privateQuery is the query of the visits of privateVisitors.
const privateQuery = "?utm_source=mail&recipient=private-name"

// expectNothingPrivate searches data that holds the clicks of privateVisitors.
func expectNothingPrivate(t *testing.T, place string, data []byte) {
	t.Helper()
	secrets := []string{"private-", "PrivateApp", "rv:130.0"}
	for _, address := range []string{locatedAddress, privateAddress} {
		packed := netip.MustParseAddr(address).AsSlice()
		secrets = append(secrets, address, string(packed[:min(8, len(packed))]))
	}
	equal(t, place+" has the host", bytes.Contains(data, []byte(keptHost)), true)
	for _, secret := range secrets {
		if bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s has %q", place, secret)
		}
	}
}

// outputAndFiles returns what the node's latest process has printed, and every file of its data folder.
func (n *node) outputAndFiles() []byte {
	n.t.Helper()
	all := []byte(n.stdout.String() + n.stderr.String())
	must(n.t, filepath.WalkDir(n.storage.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, data...)
		return err
	}))
	return all
}

func TestNoAddressAgentOrReferrerReachesTheDiskTheLogOrAnExport(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--trusted-proxies", "127.0.0.0/8")
	code := n.admin.create(nil).Code
	release := n.storage.blockWrites()
	for _, visitor := range privateVisitors(n) {
		size := n.metric("atajo_spool_bytes")
		visitor.get("/" + code + privateQuery).expect(302)
		eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > size })
	}
	n.kill()
	release()
	expectNothingPrivate(t, "the spool", n.outputAndFiles())

	n.start()
	n.admin.awaitClicks(code, 3)
	for _, format := range []string{"csv", "jsonl"} {
		export := n.admin.get("/api/clicks/export?format=" + format).expect(200)
		expectNothingPrivate(t, "the export as "+format, []byte(export.body))
	}
	n.stop()
	expectNothingPrivate(t, "the database", n.outputAndFiles())
}

func TestKafkaGetsNothingPrivateAndNoSingleClicksIfTheLogIsOff(t *testing.T) {
	t.Parallel()
	for retention, wantSingleClicks := range map[string]int{"90d": 3, "off": 0} {
		t.Run(retention, func(t *testing.T) {
			t.Parallel()
			topic := newClickTopic(t, servers.Kafka(t))
			flags := []string{"--no-consume", "--click-retention", retention}
			n := startNode(t, slices.Concat(topic.flags(), countryFlags(), flags)...)
			code := n.admin.create(nil).Code
			for _, visitor := range privateVisitors(n) {
				visitor.get("/" + code + privateQuery).expect(302)
			}
			topic.awaitMessages(1)
			n.stop()

			messages := topic.readAll()
			expectNothingPrivate(t, "the topic", slices.Concat(messages...))
			var counted, singleClicks int
			for _, message := range messages {
				batch, err := coreclick.DecodeBatch(message)
				must(t, err)
				counted += int(batch.Clicks())
				if batch.Block != nil {
					singleClicks += batch.Block.Len()
				}
			}
			equal(t, "the counted and the single clicks", []int{counted, singleClicks}, []int{3, wantSingleClicks})
		})
	}
}

func TestTurningTheClickLogOffDeletesItsClicksAndKeepsTheSums(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(nil).Code
	n.visit(code).expect(302)
	n.admin.awaitClicks(code, 1)
	equal(t, "the single clicks at first", len(n.admin.exportClicks("")), 1)

	n.restart("--click-retention", "off")
	n.visit(code).expect(302)
	n.admin.awaitClicks(code, 2)
	db := n.storage.openDB()
	eventually(t, "the single clicks are deleted", func() bool {
		const countRows = `SELECT (SELECT COUNT(*) FROM click_blocks) + (SELECT COUNT(*) FROM click_chunks)`
		var rows int
		must(t, db.QueryRow(countRows).Scan(&rows))
		return rows == 0
	})

	n.restart()
	equal(t, "the single clicks with the log on again", len(n.admin.exportClicks("")), 0)
	equal(t, "the statistics", n.admin.stats(code, "").Clicks, 2)
	n.admin.expectNoteOnUnloggedClicks("")
}
