package cli

import (
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servicetest"
)

func TestImportWithoutDataFlagCreatesNoDatabase(t *testing.T) {
	file := filepath.Join(t.TempDir(), "links.txt")
	servicetest.Check(t, os.WriteFile(file, []byte(target), 0o600))
	t.Chdir(t.TempDir())

	runMain(t, "import", file).wantError(exitFailure, "no Atajo database", "--data")
	runMain(t, "import", file, "--dry-run").wantOutput("Dry run, so nothing has changed: 1 created")
	entries, err := os.ReadDir(".")
	servicetest.Check(t, err)
	wantEqual(t, "the number of files in the working directory", len(entries), 0)
}

func TestImportReadsAnExportFromStandardInputIntoANewInstallation(t *testing.T) {
	t.Parallel()
	source := newNode(t)
	source.run("shorten", target, "--alias", "sale", "--title", "Sale").wantSuccess()
	exported := source.run("export").wantSuccess()

	n := newEmptyNode(t)
	n.runWithInput(exported, "import", "-").wantOutput("1 created, 0 unchanged, 0 failed.")
	n.runWithInput(exported, "import", "-").wantOutput("0 created, 1 unchanged, 0 failed.")
	n.wantLinkFields("sale", jsonObject{"url": target, "title": "Sale"})
}

func TestImportFailsIfARowFailsAndKeepsTheOthers(t *testing.T) {
	t.Parallel()
	const file = "code,url\ngood,https://shop.example/\nbare,shop.example/page\n"
	n := newNode(t)
	partial := n.runWithInput(file, "import", "-")
	wantEqual(t, "the exit code", partial.exitCode, exitFailure)
	wantContains(t, partial.stdout, "1 created, 0 unchanged, 1 failed.")
	wantContains(t, partial.stderr, "line 3: ", "1 row failed", "--add-https")

	n.runWithInput(file, "import", "-", "--add-https").wantOutput("1 created, 1 unchanged, 0 failed.")
}
