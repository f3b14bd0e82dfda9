package cli

import (
	"testing"

	"atajo/internal/service/certificates"
)

func TestHTTPSFlagsThatMakeNoSenseStopTheStart(t *testing.T) {
	t.Parallel()
	n := newEmptyNode(t)
	n.serve("--tls-key", "key.pem").wantError(exitUsage, "--tls-key: needs --tls-cert")
	n.serve("--tls-cert", "cert.pem").wantError(exitUsage, "--tls-cert: needs --tls-key")
	n.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem").wantError(exitUsage, "--tls-cert: needs --tls-listen")
	n.serve("--acme-email", "ops@example.com").wantError(exitUsage, "--acme-email: needs --tls-listen")

	// None of these names is one that a server would order for, should it start.
	withHTTPS := func(flags ...string) []string {
		return append([]string{"--tls-listen", "127.0.0.1:0", "--acme-directory", "https://127.0.0.1:0/dir"}, flags...)
	}
	for want, flags := range map[string][]string{
		"needs an https --base-url": {"--base-url", "http://go"},
		"it has no dot":             {"--base-url", "https://localhost:8443"},
		"it is an IP address":       {"--base-url", "https://[::1]"},
		"is not an address":         {"--acme-email", "Ops <ops@example.com>"},
		"is not an https URL":       {"--acme-directory", "http://127.0.0.1:0/dir"},
	} {
		n.serve(withHTTPS(flags...)...).wantError(exitUsage, want)
	}
	n.serve(withHTTPS("--tls-cert", "missing.pem", "--tls-key", "missing.pem")...).
		wantError(exitFailure, "--tls-cert", "missing.pem")
	n.serve(withHTTPS()...).wantError(exitFailure, "needs an https --base-url")
}

func TestPlainPortDefaultsToOneThatAnAuthorityCanReach(t *testing.T) {
	t.Parallel()
	for tlsListen, want := range map[listenAddress]string{
		"":          "127.0.0.1:8080",
		":443":      ":80",
		"[::1]:443": "[::1]:80",
		":8443":     ":8080",
	} {
		if got := (tlsFlags{Listen: tlsListen}).plainAddress(nil); got != want {
			t.Errorf("beside %q the plain port is %q, want %q", tlsListen, got, want)
		}
	}
	if err := (tlsFlags{Listen: ":8080"}).check(":8080"); err == nil {
		t.Error("both ports may have one address")
	}
}

func TestACMERunsUnlessThereAreOnlyFiles(t *testing.T) {
	t.Parallel()
	for flags, want := range map[tlsFlags]string{
		{}:                              "",
		{Listen: ":443"}:                certificates.DefaultDirectory,
		{Listen: ":443", CertFile: "c"}: "",
		{Listen: ":443", CertFile: "c", Email: "ops@example.com"}: certificates.DefaultDirectory,
	} {
		if got := flags.config().ACME.Directory; got != want {
			t.Errorf("with %+v the directory is %q, want %q", flags, got, want)
		}
	}
}
