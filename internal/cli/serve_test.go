package cli

import (
	"encoding/json"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/app"
	"atajo/internal/core/link"
	"atajo/internal/testutil/servicetest"
)

func TestInvalidFlagStopsTheStartWithOneLineThatNamesIt(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	usageErrors := map[string]string{
		"--listen":             "8080",
		"--base-url":           "sho.rt",
		"--admin-key":          "short",
		"--rate-limit":         "fast",
		"--trusted-proxies":    "10.0.0.0/33",
		"--cache-size":         "lots",
		"--spool-size":         "100KiB",
		"--code-length":        "6",
		"--max-staleness":      "1",
		"--max-connections":    "0",
		"--lookup-connections": "0",
		"--partitions":         "4",
		"--country-header":     "X-Country",
		"--stats-retention":    "1h",
		"--audit-retention":    "off",
		"--redis-patience":     "0s",
		"--kafka-sasl":         "kerberos",
		"--log-format":         "xml",
		"--kafka-cert":         filepath.Join(t.TempDir(), "missing.pem"),
		"--no-such-flag":       "1",
	}
	for flag, value := range usageErrors {
		n.serve(flag, value).wantError(exitUsage, flag)
	}
	n.serve("--database-connections", "9").wantError(exitUsage, "--database-connections", "10 or more")
	n.serve("--database-connections", "10").wantError(exitUsage, "--database-connections", "needs --database")
	n.serve("--database-connections", "12", "--lookup-connections", "8").wantError(exitUsage, "16 or more")
	n.serve("--listen=").wantError(exitUsage, "--listen", "empty")

	kafkaErrors := map[string]string{
		"--kafka-topic": "two words",
		"--kafka-user":  "ana",
		"--kafka-sasl":  "plain",
	}
	for flag, value := range kafkaErrors {
		n.serve(flag, value).wantError(exitFailure, flag)
	}
	wantNoFile(t, n.dataDir)
}

func TestBannerPointsToTheSecretsFileWhenOutputIsNotATerminal(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	started := n.serve("--ops-listen", "127.0.0.1:0")
	started.wantOutput("Atajo is serving http://localhost:", "Metrics: http://127.0.0.1:",
		"read "+filepath.Join(n.dataDir, "first-start.txt"), "Bearer $ATAJO_ADMIN_KEY")
	if output := started.stdout + started.stderr; strings.Contains(output, "Admin key") {
		t.Errorf("the output shows the key:\n%s", output)
	}
}

func TestBannerShowsTheSecretsThatItIsGiven(t *testing.T) {
	t.Parallel()
	server := app.ServerInfo{
		Address: &net.TCPAddr{IP: net.IPv4zero, Port: 8080},
		BaseURL: link.BaseURL{Scheme: "https", Domain: "sho.example"},
	}
	var withoutSecrets, withSecrets strings.Builder
	printBanner(&withoutSecrets, server)
	wantContains(t, withoutSecrets.String(),
		"Dashboard: https://sho.example/-/", "curl http://127.0.0.1:8080/api/links")

	server.Secrets = app.Secrets{AdminKey: "the-key", PasswordLink: "the-link"}
	printBanner(&withSecrets, server)
	wantContains(t, withSecrets.String(), "Admin key: the-key\n", "\n  the-link\n", "Bearer the-key")
}

func TestJSONLogFormatCoversTheStartAndUsageErrors(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	var record struct{ Level, Msg string }
	failed := n.serve("--log-format=json", "--code-length", "6")
	failed.wantError(exitUsage)
	servicetest.Check(t, json.Unmarshal([]byte(failed.stderr), &record))
	wantEqual(t, "the level", record.Level, "ERROR")
	wantContains(t, record.Msg, "--code-length")

	started := n.serve("--log-format", "json")
	wantEqual(t, "the standard output", started.wantSuccess(), "")
	for line := range strings.Lines(started.stderr) {
		wantEqual(t, "the validity of "+line, json.Valid([]byte(line)), true)
	}
}
