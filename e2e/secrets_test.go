package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestSecretsGoToAPrivateFileAndNotToTheOutput(t *testing.T) {
	t.Parallel()
	n := start(t)
	path := filepath.Join(n.storage.data, "first-start.txt")
	key, passwordPath := n.admin.key, n.passwordPath()
	n.admin.get("/api/me").is(200)
	info, err := os.Stat(path)
	must(t, err)
	equal(t, "the file's mode", info.Mode().Perm(), 0o600)

	for range 2 {
		eventually(t, "the log names the file", func() bool { return strings.Contains(n.stderr.String(), path) })
		equal(t, "secrets in the output", n.greeting(`(atajo_\w{20}|set-password)`), "")
		n.restart("--listen", n.address)
		equal(t, "the secrets after a restart", []string{n.admin.key, n.passwordPath()}, []string{key, passwordPath})
	}

	n.storage.exec(`UPDATE passes SET expires_at = 0`)
	n.restart("--listen", n.address)
	equal(t, "the key, once the link is renewed", n.secret(`Admin key: (\S+)`), key)
	n.visitor().get(passwordPath).is(404)
	n.visitor().get(n.passwordPath()).is(200)
}

func TestSecretsGoToATerminalAndNotToAFile(t *testing.T) {
	t.Parallel()
	s := storageOn(t, "")
	// script runs its command on a terminal. The server gets a hang-up once script is killed.
	serve := "exec " + program() + " serve --listen 127.0.0.1:0 --shutdown-delay 0s --data " + s.data
	terminal := spawnProgram(t, servers.Program(t, "script"), []string{"SHELL=/bin/sh"}, "--quiet", "--command", serve, os.DevNull)
	eventually(t, "the server greets", func() bool { return strings.Contains(terminal.stdout.String(), "go.dev") })
	key := firstGroup(`Admin key: (\S+)`, terminal.stdout.String())
	contains(t, "the greeting", terminal.stdout.String(), "Bearer "+key+`"`, "/-/set-password/")
	equal(t, "the file", newNode(s).secret(`(.+)`), "")

	must(t, terminal.cmd.Process.Kill())
	eventually(t, "the server has closed its database", func() bool {
		_, err := os.Stat(filepath.Join(s.data, "atajo.db-wal"))
		return err != nil
	})
}

func TestEveryLineOfAJSONLogIsJSON(t *testing.T) {
	t.Parallel()
	n := start(t, "--log-format", "json")
	worker := spawn(t, slices.Concat([]string{"worker", "--log-format=json", "--kafka", "127.0.0.1:1"}, n.storage.flags())...)
	eventually(t, "the worker has started", func() bool { return worker.stderr.String() != "" })
	busy, mistyped := n.launch(), n.launch("--cache-size", "lots")
	busy.failsSaying("another Atajo server")
	mistyped.failsSaying("--cache-size")
	n.stop()
	for _, p := range []*process{n.process, worker, busy, mistyped} {
		for line := range strings.Lines(p.stdout.String() + p.stderr.String()) {
			equal(t, "is JSON: "+line, json.Valid([]byte(line)), true)
		}
	}
}

func TestRestartUndoesNoRevocationOrDemotion(t *testing.T) {
	t.Parallel()
	n := start(t, "--admin-key", chosenKey)
	first := n.as(chosenKey)
	first.post("/api/users", object{"name": "ana", "role": "admin"}).is(201)
	ana := n.as(first.newKey("ana", "admin").Key)

	ana.patch("/api/users/admin", object{"role": "member"}).is(200)
	n.restart()
	equal(t, "the demoted admin", decode[user](first.get("/api/me").is(200)), user{"admin", "member"})

	ana.delete(keyPath(decode[page[apiKey]](first.get("/api/keys").is(200)).Items[0].ID)).is(204)
	n.restart()
	first.get("/api/me").isProblem(401)
	contains(t, "the log", n.stderr.String(), "--admin-key was revoked")

	const nextKey = "a-new-value-is-a-new-decision"
	n.restart("--admin-key", nextKey)
	equal(t, "the admin", decode[user](n.as(nextKey).get("/api/me").is(200)), user{"admin", "admin"})
}
