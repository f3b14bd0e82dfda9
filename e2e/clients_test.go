package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// Each script makes its own checks, and prints the code of a link that it made.
// scripts/clients.sh installs the programs that run them.
func TestOtherShortenersRealClientsWork(t *testing.T) {
	t.Parallel()
	for runner, script := range map[string]string{"with-shlink-sdk": "shlink_sdk.mjs", "with-yourls-clients": "yourls_clients.py"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			program := servers.Program(t, runner)
			path, err := filepath.Abs(filepath.Join("testdata", script))
			must(t, err)
			_, err = os.Stat(path) // so that "go test" reuses no result after the script has changed
			must(t, err)

			n := start(t)
			n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
			env := []string{"SERVER=http://" + n.address, "KEY=" + n.admin.key, "no_proxy=127.0.0.1"}
			code := strings.TrimSpace(spawnProgram(t, program, env, path).succeeds())
			n.visit(code).leadsTo("https://shop.example/sale?a=1&b=2")
		})
	}
}
