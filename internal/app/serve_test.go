package app

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const newSaleLink = `{"url": "https://shop.example/", "alias": "sale"}`

func TestFirstStartKeepsItsFolderPrivateAndItsKeyWorksAfterARestart(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	server := startServer(t, config)
	key := config.folder().readSecrets().AdminKey
	server.wantResponse("POST", "/api/links", key, newSaleLink, http.StatusCreated)

	err := filepath.Walk(config.DataDir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	})
	servicetest.Check(t, err)

	server.stop()
	startServer(t, config).wantResponse("GET", "/api/me", key, "", http.StatusOK, `"name":"admin"`, `"role":"admin"`)
}

func TestOpsRoutesAreOnlyOnThePrivatePort(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.OpsListen = freePort
	server := startServer(t, config)
	server.wantResponse("GET", "/-/healthy", "", "", http.StatusOK, "healthy")
	server.wantResponse("GET", "/robots.txt", "", "", http.StatusOK, "Disallow: /api/")
	server.wantResponse("GET", "/metrics", "", "", http.StatusNotFound)

	for path, want := range map[string]int{
		"/metrics":             http.StatusOK,
		"/debug/pprof/":        http.StatusOK,
		"/debug/pprof/cmdline": http.StatusNotFound,
	} {
		status, _ := send(t, "GET", "http://"+server.OpsAddress.String()+path, "", "")
		if status != want {
			t.Errorf("%s on the private port has the status %d, want %d", path, status, want)
		}
	}
}

func TestStoppingServerIsUnreadyButServesAndRecordsItsLastClick(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.ShutdownDelay = 2 * time.Second // The requests after requestStop must fit into this time.
	server := startServer(t, config)
	server.wantResponse("POST", "/api/links", config.folder().readSecrets().AdminKey, newSaleLink, http.StatusCreated)
	server.wantResponse("GET", "/-/ready", "", "", http.StatusOK)

	// If the server never became unready, a request would fail the test once the port has closed.
	server.requestStop()
	for status := http.StatusOK; status != http.StatusServiceUnavailable; {
		status, _ = server.send("GET", "/-/ready", "", "")
	}
	server.wantResponse("GET", "/sale", "", "", http.StatusFound)
	server.stop()

	installation, err := Open(t.Context(), config.Storage)
	servicetest.Check(t, err)
	defer installation.Close()
	dbtest.RollUpAll(t, installation.DB)
	l, err := installation.Links.Get(t.Context(), auth.Operator(auth.Account{}), link.Ref{Code: "sale"})
	servicetest.Check(t, err)
	if l.Clicks != 1 {
		t.Errorf("the link has %d clicks, want 1", l.Clicks)
	}
}

func TestFailedStartDoesNotLoseTheAdminKey(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", freePort)
	servicetest.Check(t, err)
	defer busy.Close()
	busyAddress := busy.Addr().String()
	config := newConfig(t)

	failing := config
	failing.Listen = busyAddress
	wantStartError(t, failing, busyAddress, "--listen")

	failing = config
	failing.OpsListen = busyAddress
	wantStartError(t, failing, busyAddress, "--ops-listen")

	// This start fails only after it has created the database.
	failing = config
	failing.GeoIPFile = filepath.Join(t.TempDir(), "missing.mmdb")
	wantStartError(t, failing, "--geoip")

	config.ShowSecrets = true
	server := startServer(t, config)
	server.wantResponse("GET", "/api/me", server.Secrets.AdminKey, "", http.StatusOK)
}

func TestShownSecretsAreNotWrittenAndTheKeyIsShownOnce(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.ShowSecrets = true
	first := startAndStop(t, config)
	if first.Secrets.AdminKey == "" || first.Secrets.PasswordLink == "" {
		t.Errorf("the first start showed %+v, want a key and a link", first.Secrets)
	}
	second := startAndStop(t, config)
	if second.Secrets.AdminKey != "" || second.Secrets.PasswordLink == "" {
		t.Errorf("the second start showed %+v, want only a link", second.Secrets)
	}
	if first.SecretsFile != "" || config.folder().has(secretsFile) {
		t.Error("the secrets were also written to a file")
	}
}

func TestSecretsFileKeepsItsLinkUntilTheBaseURLChanges(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	folder := config.folder()
	config.BaseURL = link.BaseURL{Scheme: "https", Domain: "old.example"}
	info := startAndStop(t, config)
	if info.Secrets != (Secrets{}) || info.SecretsFile != folder.path(secretsFile) {
		t.Errorf("the start reported %+v, want only the path of the file", info)
	}
	first := folder.readSecrets()

	startAndStop(t, config)
	if got := folder.readSecrets(); got != first {
		t.Errorf("a restart changed the secrets from %+v to %+v", first, got)
	}

	config.BaseURL.Domain = "new.example"
	startAndStop(t, config)
	if got := folder.readSecrets(); got.AdminKey != first.AdminKey || got.PasswordLink == first.PasswordLink {
		t.Errorf("a new base URL changed the secrets from %+v to %+v, want only a new link", first, got)
	}
}

func TestBaseURLFollowsThePortUntilOneIsGiven(t *testing.T) {
	t.Parallel()
	unset := newConfig(t)
	for range 2 {
		info := startAndStop(t, unset)
		want := fmt.Sprintf("http://localhost:%d", info.Address.(*net.TCPAddr).Port)
		if got := info.BaseURL.String(); got != want {
			t.Errorf("the base URL is %s, want %s", got, want)
		}
	}

	given := unset
	given.BaseURL = link.BaseURL{Scheme: "https", Domain: "sho.example"}
	startAndStop(t, given)
	for range 2 {
		if got := startAndStop(t, unset).BaseURL; got != given.BaseURL {
			t.Errorf("the base URL is %s, want the saved %s", got, given.BaseURL)
		}
	}
}
