//go:build fuzzapi

package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestAPIKeepsToItsDescription(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { runSchemathesis(t, "") })
	t.Run("PostgreSQL", func(t *testing.T) { runSchemathesis(t, servers.Postgres(t)) })
}

func runSchemathesis(t *testing.T, database string) {
	n := newCluster(t, database).start("--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	// Generated requests seldom name an object that exists, so create some for schemathesis to list and follow.
	n.newMember("ana").createMany(3)
	n.admin.create(object{
		"alias":      "options",
		"tags":       []string{"sale"},
		"maxClicks":  5,
		"expiresAt":  hoursFromNow(1),
		"expiredUrl": target,
		"rules":      []object{rule("country", "DE", target)},
		"split":      []object{variant(target, 1), variant(target+"/b", 1)},
	})
	n.visit("options").expect(302)

	config, err := filepath.Abs("testdata/schemathesis.toml")
	must(t, err)
	site := "http://" + n.address
	args := []string{
		"--config-file", config,
		"run", site + "/api/openapi.json",
		"--url", site,
		// The server would send requests to whatever hosts the generated URLs name.
		"--exclude-operation-id", "createWebhook", "--exclude-operation-id", "editWebhook",
		"--header", "Authorization: Bearer " + clusterAdminKey,
	}
	command := exec.CommandContext(t.Context(), servers.Program(t, "schemathesis"), append(args, flag.Args()...)...)
	command.Dir = t.TempDir()
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	must(t, command.Run())
	// The key must still work. If schemathesis had revoked it, the rest of the run would have tested only errors.
	n.admin.get("/api/users").expect(200)
}
