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
	n := startNode(t)
	path := filepath.Join(n.storage.dataDir, "first-start.txt")
	key := n.admin.key
	passwordPath := n.setPasswordPath()
	n.admin.get("/api/me").expect(200)
	info, err := os.Stat(path)
	must(t, err)
	equal(t, "the file's mode", info.Mode().Perm(), 0o600)

	for range 2 {
		eventually(t, "the log names the file", func() bool { return strings.Contains(n.stderr.String(), path) })
		equal(t, "secrets in the output", n.findInOutput(`(atajo_\w{20}|set-password)`), "")
		n.restart("--listen", n.address)
		equal(t, "the secrets after a restart", []string{n.admin.key, n.setPasswordPath()}, []string{key, passwordPath})
	}

	n.storage.exec(`UPDATE passes SET expires_at = 0`)
	n.restart("--listen", n.address)
	equal(t, "the key, once the link is renewed", n.findInFirstStartFile(`Admin key: (\S+)`), key)
	n.visitor().get(passwordPath).expect(404)
	n.visitor().get(n.setPasswordPath()).expect(200)
}

func TestSecretsGoToATerminalAndNotToAFile(t *testing.T) {
	t.Parallel()
	s := newStorageOn(t, "")
	// script(1) runs a command on a pseudo-terminal. Killing it sends SIGHUP to the server.
	serve := "exec " + atajoBinary() + " serve --listen 127.0.0.1:0 --shutdown-delay 0s --data " + s.dataDir
	script := servers.Program(t, "script")
	terminal := startProcess(t, script, []string{"SHELL=/bin/sh"}, "--quiet", "--command", serve, os.DevNull)
	eventually(t, "the server has started", func() bool { return strings.Contains(terminal.stdout.String(), "go.dev") })
	key := firstGroup(`Admin key: (\S+)`, terminal.stdout.String())
	contains(t, "the start-up banner", terminal.stdout.String(), "Bearer "+key+`"`, "/-/set-password/")
	equal(t, "the file", newNode(s).findInFirstStartFile(`(.+)`), "")

	must(t, terminal.cmd.Process.Kill())
	eventually(t, "the server has closed its database", func() bool {
		_, err := os.Stat(filepath.Join(s.dataDir, "atajo.db-wal"))
		return err != nil
	})
}

func TestEveryLineOfAJSONLogIsJSON(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--log-format", "json")
	workerArgs := []string{"worker", "--log-format=json", "--kafka", "127.0.0.1:1"}
	worker := startCommand(t, slices.Concat(workerArgs, n.storage.flags())...)
	eventually(t, "the worker has started", func() bool { return worker.stderr.String() != "" })
	busy := n.launch()
	mistyped := n.launch("--cache-size", "lots")
	busy.expectFailure("another Atajo server")
	mistyped.expectFailure("--cache-size")
	n.stop()
	for _, p := range []*process{n.process, worker, busy, mistyped} {
		for line := range strings.Lines(p.stdout.String() + p.stderr.String()) {
			equal(t, "is JSON: "+line, json.Valid([]byte(line)), true)
		}
	}
}

func TestRestartUndoesNoRevocationOrDemotion(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--admin-key", chosenKey)
	first := n.withKey(chosenKey)
	first.post("/api/users", object{"name": "ana", "role": "admin"}).expect(201)
	ana := n.withKey(first.newKey("ana", "admin").Key)

	ana.patch("/api/users/admin", object{"role": "member"}).expect(200)
	n.restart()
	equal(t, "the demoted admin", decode[user](first.get("/api/me").expect(200)), user{"admin", "member"})

	oldKey := decode[listPage[apiKey]](first.get("/api/keys").expect(200)).Items[0]
	ana.delete(keyPath(oldKey.ID)).expect(204)
	n.restart()
	first.get("/api/me").expectProblem(401)
	contains(t, "the log", n.stderr.String(), "--admin-key was revoked")

	const nextKey = "a-new-value-is-a-new-decision"
	n.restart("--admin-key", nextKey)
	equal(t, "the admin", decode[user](n.withKey(nextKey).get("/api/me").expect(200)), user{"admin", "admin"})
}
