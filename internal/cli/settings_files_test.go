package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const adminKey = "a-key-of-24-characters-or-more"

func writeSettings(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// asSaved returns a text as editors on various systems save it.
func asSaved(t *testing.T, text string) map[string]string {
	t.Helper()
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"plain":               text,
		"no final line break": strings.TrimSuffix(text, "\n"),
		"Notepad":             "\uFEFF" + windows,
		"PowerShell":          utf16,
	}
}

func (n node) wantAdminKey() {
	n.t.Helper()
	if _, err := n.open().Keys.Authenticate(n.t.Context(), adminKey); err != nil {
		n.t.Errorf("the admin key does not work: %v", err)
	}
}

func TestConfigFileSetsFlagsOfEveryType(t *testing.T) {
	const settings = `# The shop's links.
base-url = "https://bücher.example"
admin-key = "` + adminKey + `"
code-length = 9
anonymous = true
consume = false
trusted-proxies = ["10.0.0.0/8", "192.0.2.1"]
country-header = "CF-IPCountry"
max-staleness = "1h"
`
	for name, content := range asSaved(t, settings) {
		t.Run(name, func(t *testing.T) {
			n := newEmptyNode(t)
			n.serve("--config", writeSettings(t, content)).wantSuccess()
			n.wantAdminKey()
			shortURL := strings.TrimSpace(n.run("shorten", target).wantSuccess())
			code := strings.TrimPrefix(shortURL, "https://xn--bcher-kva.example/")
			wantEqual(t, "the length of the code", len(code), 9)
		})
	}
}

func TestFlagBeatsVariableAndVariableBeatsConfigFile(t *testing.T) {
	n := newNode(t)
	// The file also has a setting that only the server takes.
	config := writeSettings(t, fmt.Sprintf("data = %q\ntitle = 'file'\ncache-size = '1GiB'\n", n.dataDir))
	title := func(args ...string) any {
		t.Helper()
		return decodeJSON[jsonObject](runMain(t, append([]string{"shorten", target, "--json"}, args...)...))["title"]
	}
	wantEqual(t, "with --config", title("--config", config), "file")
	t.Setenv("ATAJO_CONFIG", config)
	t.Setenv("ATAJO_TITLE", "")
	wantEqual(t, "with ATAJO_CONFIG and an empty variable", title(), "file")
	t.Setenv("ATAJO_TITLE", "variable")
	wantEqual(t, "with a variable", title(), "variable")
	wantEqual(t, "with a flag", title("--title", "flag"), "flag")
}

func TestMistakeInConfigFileIsNamedWithoutItsValue(t *testing.T) {
	for content, want := range map[string]string{
		`databse = "hunter2"`:                             "did you mean database?",
		`base_url = "hunter2"`:                            "did you mean base-url?",
		`colour = "hunter2"`:                              `"colour" is not a setting`,
		`config = "hunter2"`:                              `"config" is not a setting`,
		`password = "hunter2"`:                            `"password" is not a setting`,
		"[serve]\nlisten = 'hunter2'":                     `"serve" is a table`,
		"\nadmin-key = hunter2":                           "line 2",
		"redis = 'hunter2'\nredis = 'hunter2'":            "settings",
		`database = "hunter2"`:                            "--database: not a PostgreSQL URL",
		`cache-size = true`:                               "--cache-size",
		"admin-key = 'hunter2'\nadmin-key-file = 'other'": "both admin-key and admin-key-file",
		"title = 'hunter2 \xe9'":                          "not valid UTF-8",
		strings.Repeat("#", 2<<20):                        "over 1 MiB",
	} {
		n := newEmptyNode(t)
		failed := n.serve("--config", writeSettings(t, content))
		failed.wantError(exitUsage, want)
		if strings.Contains(failed.stderr, "hunter2") {
			t.Errorf("the error repeats a value: %s", failed.stderr)
		}
		wantNoFile(t, n.dataDir)
	}
	newEmptyNode(t).serve("--config", "missing.toml").wantError(exitUsage, "--config", "missing.toml")
}

func TestConfigFileSetsTheFormatOfErrors(t *testing.T) {
	failed := newEmptyNode(t).serve("--config", writeSettings(t, "log-format = 'json'\nmax-connections = 0"))
	wantContains(t, failed.stderr, `"level":"ERROR"`, "--max-connections")
}

func TestSecretComesFromAFile(t *testing.T) {
	for name, content := range asSaved(t, adminKey+"\n") {
		t.Run(name, func(t *testing.T) {
			t.Setenv("ATAJO_ADMIN_KEY", "")
			t.Setenv("ATAJO_ADMIN_KEY_FILE", writeSettings(t, content))
			n := newEmptyNode(t)
			n.serve("--config", writeSettings(t, "admin-key = 'the variable beats this one'")).wantSuccess()
			n.wantAdminKey()
		})
	}
	n := newEmptyNode(t)
	n.serve("--config", writeSettings(t, fmt.Sprintf("admin-key-file = %q", writeSettings(t, adminKey)))).wantSuccess()
	n.wantAdminKey()
}

func TestEverySecretsFileMustHoldOneValue(t *testing.T) {
	for _, name := range []string{"ADMIN_KEY", "DATABASE", "REPLICA", "REDIS", "KAFKA_PASSWORD"} {
		t.Run(name, func(t *testing.T) {
			variable := envPrefix + name + secretFileSuffix
			n := newEmptyNode(t)
			for path, want := range map[string]string{
				"missing":                      "missing",
				writeSettings(t, "\n"):         "is empty",
				writeSettings(t, "one\ntwo\n"): "several lines",
			} {
				t.Setenv(variable, path)
				n.serve().wantError(exitUsage, variable, want)
			}
			t.Setenv(envPrefix+name, "postgres://127.0.0.1:1/a-long-enough-value")
			n.serve().wantError(exitUsage, "both", variable)
			wantNoFile(t, n.dataDir)
		})
	}
}
