package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/testutil/dbtest"
)

func TestHelpListsCommandsFlagsAndExamples(t *testing.T) {
	t.Parallel()
	runMain(t).wantOutput("serve", "users", "keys")
	runMain(t, "serve", "--help").wantOutput("--base-url", "Changing it keeps every link ($ATAJO_BASE_URL)")
	runMain(t, "cache", "--help").wantOutput("Make every node drop its caches")
	for _, command := range []string{"shorten", "links", "stats", "qr", "domains", "block", "users"} {
		wantContains(t, runMain(t, command, "--help").wantSuccess(), "Examples:", "  atajo "+command+" ")
	}
}

func TestVersionIsTheSameAsTextAndAsJSON(t *testing.T) {
	t.Parallel()
	version := decodeJSON[struct{ Version string }](runMain(t, "version", "--json")).Version
	runMain(t, "version").wantOutput("atajo " + version + " (")
}

func TestMistypedCommandGetsASuggestion(t *testing.T) {
	t.Parallel()
	runMain(t, "sevre").wantError(exitUsage, "serve")
}

func TestCommandsDoNotCreateAnInstallation(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	n.run("keys", "create").wantError(exitFailure, "no Atajo database", "atajo serve")
	wantNoFile(t, n.dataDir)
}

func TestDatabaseFromANewerVersionIsRejected(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	dbtest.Exec(t, filepath.Join(n.dataDir, "atajo.db"),
		`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, TRUE)`)
	n.serve().wantError(exitFailure, "newer version", "upgrade")
	n.run("users", "list").wantError(exitFailure, "newer version", "upgrade")
}

func TestFailedCommandsSetTheExitCodeAndNameTheFlag(t *testing.T) {
	t.Chdir(t.TempDir()) // Some of the commands name a file to write.
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale").wantSuccess()
	linksBefore := n.run("links", "--json").wantSuccess()

	// Each table maps a command line to a part of its error message.
	failures := map[string]string{
		"shorten ftp://shop.example":                                  "url: ",
		"shorten shop.example --alias SALE":                           "--alias: ",
		"shorten shop.example --expires 2001-01-01":                   "--expires: is in the past",
		"shorten shop.example --starts 2d --expires 1d":               "--starts: is not before",
		"shorten shop.example --expired-url nowhere":                  "--expired-url: ",
		"shorten shop.example --max-clicks 9000000000000000000":       "--max-clicks: ",
		`shorten shop.example --split [{"url":"nowhere","weight":1}]`: "--split[0].url: ",
		"shorten shop.example --domain go.example":                    "--domain: ",
		"shorten shop.example --owner nobody":                         "--owner: ",
		"links edit sale --url nowhere":                               "--url: ",
		"links list --status lost --json":                             "--status: ",
		"links show unknown --json":                                   `no link "unknown"`,
		"links disable unknown":                                       `no link "unknown"`,
		"links delete unknown":                                        `no link "unknown"`,
		"stats unknown":                                               `no link "unknown"`,
		"stats sale --tz Mars/Olympus":                                "--tz: ",
		"stats --domain go.example":                                   "--domain: ",
		"stats --from yesterday":                                      "--from: ",
		"qr unknown":                                                  `no link "unknown"`,
		"qr sale -o sale.png --size 1":                                "--size: ",
		"qr sale -o missing/sale.png":                                 "missing/sale.png",
		"domains add go.example --not-found-url nowhere":              "--not-found-url: ",
		"domains delete go.example":                                   "go.example",
		"block remove spam.example":                                   "spam.example",
		"users reset-password nobody":                                 "nobody",
		"keys create --user nobody":                                   "atajo users list",
		"import missing.csv":                                          "cannot read missing.csv",
		"import .":                                                    "is a folder",
		"copy --to=":                                                  "--to: is empty",
		"worker":                                                      "--kafka: is required",
	}
	usageErrors := map[string]string{
		"shorten":                             "<url>",
		"shorten shop.example --expires soon": "--expires",
		"shorten shop.example --max-clicks 0": "--max-clicks",
		"shorten shop.example --rules {":      "--rules",
		"shorten shop.example --rules {}":     "expected an array",
		"shorten shop.example --password=":    "--password: is empty",
		"links edit sale":                     "nothing to change",
		"links list --sort name":              "--sort",
		"stats --interval year":               "--interval",
		"stats sale --domain a --domain b":    "--domain",
		"stats --csv --json":                  "--csv and --json",
		"qr sale -o sale.jpg":                 "--output",
		"qr sale --format png --json":         "--json",
		"domains edit go.example":             "nothing to change",
		"users edit admin":                    "nothing to change",
		"block lst":                           "list",
	}
	for commandLine, message := range failures {
		n.run(strings.Fields(commandLine)...).wantError(exitFailure, message)
	}
	for commandLine, message := range usageErrors {
		n.run(strings.Fields(commandLine)...).wantError(exitUsage, message)
	}
	wantEqual(t, "the links", n.run("links", "--json").wantSuccess(), linksBefore)
}
