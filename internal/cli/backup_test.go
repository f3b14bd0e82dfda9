package cli

import (
	"path/filepath"
	"testing"
)

func TestRestoreBringsBackABackupAndKeepsTheReplacedDatabase(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.run("shorten", target, "--alias", "before").wantSuccess()
	n.run("backup", backup).wantOutput("Backed up to " + backup)
	n.run("backup", backup).wantError(exitFailure, "--force")
	n.run("backup", filepath.Join(n.dataDir, "atajo.db"), "--force").wantError(exitFailure, "the database itself")
	n.run("shorten", target, "--alias", "after").wantSuccess()

	previous := decodeJSON[struct{ Previous string }](n.run("restore", backup, "--json")).Previous
	n.run("links", "show", "before").wantSuccess()
	n.run("links", "show", "after").wantError(exitFailure, "no link")

	n.run("restore", previous).wantOutput("The database that was there is now")
	n.run("links", "show", "after").wantSuccess()
}
