package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

// The script makes its own checks. It fails on any warning of the generator, and if it has left out an operation of the
// OpenAPI document or one of its formats.
func TestGeneratedPythonClientCallsEveryRoute(t *testing.T) {
	t.Parallel()
	program := servers.Program(t, "with-openapi-client")
	script, err := filepath.Abs(filepath.Join("testdata", "generated_client.py"))
	must(t, err)
	// Reading the script's metadata keeps "go test" from reusing a result after it has changed.
	_, err = os.Stat(script)
	must(t, err)

	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer endpoint.Close()
	n := startNode(t, "--anonymous", "--webhook-allow", "127.0.0.1/32")
	n.admin.create(object{"alias": "sale"})
	n.visit("sale").expectRedirect(target)
	eventually(t, "the click is in the log", func() bool { return len(n.admin.exportClicks("")) == 1 })
	n.admin.awaitClicks("sale", 1)
	n.storage.failCertificate("go.example", "no such name")

	env := []string{
		"SERVER=http://" + n.address, "KEY=" + n.admin.key, "ENDPOINT=" + endpoint.URL, "no_proxy=127.0.0.1",
	}
	startProcess(t, program, env, script).expectSuccess()
}
