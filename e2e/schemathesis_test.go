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
	n := newCluster(t, database).start()
	// Made-up requests seldom name a thing that exists, so there are some to list and follow.
	n.member("ana").createMany(3)
	n.admin.create(object{
		"alias": "options", "tags": []string{"sale"}, "maxClicks": 5, "expiresAt": inHours(1), "expiredUrl": target,
		"rules": []object{rule("country", "DE", target)}, "split": []object{side(target, 1), side(target+"/b", 1)},
	})
	n.visit("options").is(302)

	config, err := filepath.Abs("testdata/schemathesis.toml")
	must(t, err)
	site := "http://" + n.address
	args := []string{"--config-file", config, "run", site + "/api/openapi.json", "--url", site, "--header", "Authorization: Bearer " + clusterKey}
	command := exec.CommandContext(t.Context(), servers.Program(t, "schemathesis"), append(args, flag.Args()...)...)
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), os.Stdout, os.Stderr
	must(t, command.Run())
	// Had it locked itself out, it would have tested only refusals from then on.
	n.admin.get("/api/users").is(200)
}
