package cli

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestMisspelledEnvVarIsRejected(t *testing.T) {
	parsed, err := kong.Must(&commands{}, kong.DefaultEnvars("ATAJO")).Parse([]string{"serve"})
	if err != nil {
		t.Fatal(err)
	}
	// The values are the variables that the error must suggest, or "" for an entry that must be accepted.
	suggestions := map[string]string{
		"ATAJO_DATABASE_URL=secret":   "ATAJO_DATABASE",
		"ATAJO_DATBASE_FILE=secret":   "ATAJO_DATABASE_FILE",
		"ATAJO_DATBASE=secret":        "ATAJO_DATABASE",
		"ATAJO_DB_URL=secret":         "ATAJO_DATABASE",
		"atajo_database=secret":       "ATAJO_DATABASE",
		"ATAJO_DATA_DIR=secret":       "ATAJO_DATA",
		"ATAJO_DAAT=secret":           "ATAJO_DATA",
		"ATAJO_BASEURL=secret":        "ATAJO_BASE_URL",
		"ATAJO_BASE=secret":           "ATAJO_BASE_URL",
		"ATAJO_REDIS_URL=secret":      "ATAJO_REDIS",
		"ATAJO_REDIS_PORT=6379":       "ATAJO_REDIS",
		"ATAJO_KAFKA_BROKERS=secret":  "ATAJO_KAFKA",
		"ATAJO_TRUSTED_PROXY=secret":  "ATAJO_TRUSTED_PROXIES",
		"ATAJO_KAFKA_PASSWROD=secret": "ATAJO_KAFKA_PASSWORD",

		"ATAJO_DATABASE=postgres://db":           "",
		"ATAJO_DATABASE_URL=":                    "",
		"ATAJO_MAX_CLICKS=1":                     "", // Another command reads it.
		"ATAJO_IMAGE=atajo":                      "",
		"ATAJO_VERSION=2":                        "",
		"ATAJO_KEY=secret":                       "",
		"ATAJO_TEST_POSTGRES=postgres://db":      "",
		"ATAJO_TEST_REDIS=redis://cache":         "",
		"ATAJO_TEST_KAFKA=kafka:9092":            "",
		"ATAJO_SERVICE_HOST=10.0.0.1":            "",
		"ATAJO_PORT=tcp://10.0.0.1:80":           "",
		"ATAJO_REDIS_PORT=tcp://10.0.0.1:6379":   "",
		"ATAJO_REDIS_PORT_6379_TCP_PROTO=tcp":    "",
		"ATAJO_KAFKA_SERVICE_PORT_CLIENT=9092":   "",
		"ATAJO_DATABASE_SERVICE_HOST=10.0.0.1":   "",
		"ATAJO_DB_PORT=tcp://10.0.0.1:5432":      "",
		"DATABASE_URL=postgres://another/system": "",
	}
	for entry, want := range suggestions {
		err := rejectMisspelledEnvVars(parsed, []string{entry})
		if want == "" {
			if err != nil {
				t.Errorf("%s: %v", entry, err)
			}
			continue
		}
		if err == nil || !strings.Contains(err.Error(), want+" if") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v; want an error that names %s and not the value", entry, err, want)
		}
	}
}

func TestMisspelledEnvVarCreatesNoInstallation(t *testing.T) {
	t.Setenv("ATAJO_DATABASE_URL", "secret")
	n := newEmptyNode(t)
	n.serve().wantError(exitUsage, "ATAJO_DATABASE_URL", "ATAJO_DATABASE ")
	wantNoFile(t, n.dataDir)
}

func TestServerStartsWithTheEnvVarsOfKubernetesAndOfTests(t *testing.T) {
	t.Setenv("ATAJO_PORT", "tcp://10.0.0.1:80")
	t.Setenv("ATAJO_REDIS_SERVICE_HOST", "10.0.0.2")
	t.Setenv("ATAJO_TEST_REDIS", "redis://cache")
	newEmptyNode(t).serve().wantSuccess()
}

func TestInvalidEnvVarIsNamedInTheError(t *testing.T) {
	// --redis-patience has a field of a different name, which must not affect the name of its variable.
	for _, name := range []string{"ATAJO_CACHE_SIZE", "ATAJO_REDIS_PATIENCE"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "lots")
			n := newEmptyNode(t)
			n.serve().wantError(exitUsage, name)
			wantNoFile(t, n.dataDir)
		})
	}
}

func TestInvalidDatabaseEnvVarIsNotRepeated(t *testing.T) {
	t.Setenv("ATAJO_DATABASE", "hunter2")
	failed := newEmptyNode(t).run("users", "list")
	failed.wantError(exitUsage, "ATAJO_DATABASE", "not a PostgreSQL URL")
	if strings.Contains(failed.stderr, "hunter2") {
		t.Errorf("the error repeats the value: %s", failed.stderr)
	}
}

func TestEmptyEnvVarChangesNothing(t *testing.T) {
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale", "--password", "secret", "--max-clicks", "5").wantSuccess()

	t.Setenv("ATAJO_LINK_PASSWORD", "")
	t.Setenv("ATAJO_MAX_CLICKS", "")
	n.run("links", "edit", "sale", "--title", "New").wantSuccess()
	n.wantLinkFields("sale", jsonObject{"title": "New", "hasPassword": true, "maxClicks": 5.0})
}

func TestOwnerOfNewLinksNeitherNarrowsNorMovesAnything(t *testing.T) {
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale").wantSuccess()
	n.run("teams", "create", "marketing").wantSuccess()

	t.Setenv("ATAJO_OWNER", "marketing")
	n.run("export").wantOutput(`"sale"`)
	n.run("audit").wantOutput("link.created sale")
	n.run("stats", "sale").wantSuccess()
	n.run("links", "edit", "sale", "--title", "New").wantOutput("Owner admin")

	t.Setenv("ATAJO_LINK_OWNER", "marketing")
	n.run("links", "edit", "sale").wantOutput("Owner marketing")
}

func TestDatabaseOfCopyIsNoRecipientOfATransfer(t *testing.T) {
	n := newNode(t)
	n.run("teams", "create", "marketing").wantSuccess()
	t.Setenv("ATAJO_TO", "postgres://atajo:hunter2@db.example/atajo")
	n.run("users", "transfer", "admin").wantError(exitUsage, "--to")
	n.run("teams", "transfer", "marketing").wantError(exitUsage, "--to")
}
