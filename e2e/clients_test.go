package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// Each script in testdata makes its own checks, and prints the code of a link that
// it created. scripts/clients.sh installs the programs that run the scripts.
func TestRealShlinkAndYOURLSClientsWork(t *testing.T) {
	t.Parallel()
	for runner, script := range map[string]string{
		"with-shlink-sdk":     "shlink_sdk.mjs",
		"with-yourls-clients": "yourls_clients.py",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			program := servers.Program(t, runner)
			path, err := filepath.Abs(filepath.Join("testdata", script))
			must(t, err)
			// Reading the script's metadata keeps "go test" from reusing a result after it has changed.
			_, err = os.Stat(path)
			must(t, err)

			n := startNode(t, countryFlags()...)
			n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
			env := []string{"SERVER=http://" + n.address, "KEY=" + n.admin.key, "no_proxy=127.0.0.1"}
			code := strings.TrimSpace(startProcess(t, program, env, path).expectSuccess())
			n.visit(code).expectRedirect("https://shop.example/sale?a=1&b=2")
		})
	}
}
