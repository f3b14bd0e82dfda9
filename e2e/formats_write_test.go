package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

var newFormat = flag.String("format", "", "write samples of the stored formats to testdata/formats/`NAME`")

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

	flags := append(sampleRetentionFlags(), "--anonymous", "--webhook-allow", "127.0.0.1/32")
	n := newSampleNode(newStorageOn(t, ""), flags...)
	n.start()
	n.setUpAdmin()
	createFirstFormatData(n)
	sharePath := createSecondFormatData(n)
	must(t, os.WriteFile(filepath.Join(dir, "share-path.txt"), []byte(sharePath), 0o644))

	answers := fetchAnswers(n, append(firstFormatPaths(), secondFormatPaths()...))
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
