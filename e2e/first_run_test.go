package e2e

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestFirstRunKeepsItsFolderPrivate(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(nil)
	must(t, filepath.Walk(n.storage.dataDir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))

	n.restart()
	equal(t, "the user", decode[user](n.admin.get("/api/me").expect(200)), user{"admin", "admin"})
}

func TestPrintedCurlLineWorksWhenPasted(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	n := startNode(t)
	sh := exec.Command("sh", "-c", n.findInOutput(`(curl .*)`))
	sh.Env = environment("ATAJO_ADMIN_KEY="+n.admin.key, "no_proxy=*")
	output, err := sh.Output()
	must(t, err)
	var l link
	must(t, json.Unmarshal(output, &l))
	visit, err := n.send("GET", l.ShortURL, nil, nil)
	if err != nil {
		t.Fatalf("visit the short URL of %s: %v", output, err)
	}
	visit.expectRedirect(l.URL)
}

func TestSecondServerOnAFolderIsRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.launch().expectFailure("another Atajo server", n.storage.dataDir)
	n.visit(n.admin.create(nil).Code).expectRedirect(target)
}

func TestBusyPortStopsTheStartWithoutLosingTheKey(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()

	n := newNode(newStorage(t))
	for _, flag := range []string{"--listen", "--ops-listen"} {
		n.launch(flag, busy.Addr().String()).expectFailure(busy.Addr().String(), flag)
	}
	n.start()
	n.admin.get("/api/me").expect(200)
}

func TestDatabaseFromANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.stop()
	n.storage.exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, TRUE)`)
	n.launch().expectFailure("newer version", "upgrade")
	n.cli("users", "list").expectFailure("newer version", "upgrade")
}

func TestBadFlagStopsTheStartWithOneLineThatNamesIt(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	for flag, value := range map[string]string{
		"--listen":          "8080",
		"--base-url":        "sho.rt",
		"--admin-key":       "short",
		"--rate-limit":      "fast",
		"--trusted-proxies": "10.0.0.0/33",
		"--cache-size":      "lots",
		"--code-length":     "6",
		"--max-staleness":   "1",
		"--log-format":      "xml",
		"--no-such-flag":    "1",
	} {
		n.launch(flag, value).expectFailure(flag)
	}
	n.launch("--listen=").expectFailure("--listen", "empty")
	n.env = []string{"ATAJO_CACHE_SIZE=lots"}
	n.launch().expectFailure("ATAJO_CACHE_SIZE")

	if _, err := os.Stat(n.storage.dataDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a refused start touched the data folder: %v", err)
	}
}

func TestCommandsDoNotCreateAnInstallation(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.cli("keys", "create").expectFailure("no Atajo database", "atajo serve")
	if _, err := os.Stat(n.storage.dataDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the command touched the data folder: %v", err)
	}
}

func TestProgramPrintsHelpAndVersion(t *testing.T) {
	t.Parallel()
	contains(t, "the help", runCommand(t).expectSuccess(), "serve", "users", "keys")
	contains(t, "the help of serve", runCommand(t, "serve", "--help").expectSuccess(), "--base-url", "ATAJO_BASE_URL")
	version := jsonOutput[struct{ Version string }](runCommand(t, "version", "--json")).Version
	contains(t, "the version", runCommand(t, "version").expectSuccess(), "atajo "+version+" (")
	runCommand(t, "sevre").expectFailure("serve")
}

func TestFlagsOverrideEnvironmentVariables(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t), "--code-length", "9")
	n.env = []string{
		"ATAJO_BASE_URL=https://sho.example",
		"ATAJO_ADMIN_KEY=" + chosenKey,
		"ATAJO_CODE_LENGTH=8",
		"ATAJO_ANONYMOUS=true",
	}
	n.start()

	l := n.withKey(chosenKey).create(nil)
	equal(t, "the short URL", l.ShortURL, "https://sho.example/"+l.Code)
	equal(t, "the code's length", len(l.Code), 9)
	n.visitor().create(nil)
}

func TestNewAdminKeyFlagReplacesTheOldOne(t *testing.T) {
	t.Parallel()
	const nextKey = "the-key-that-came-after-it"
	n := startNode(t, "--admin-key", chosenKey)
	equal(t, "the key in the start-up banner", n.findInOutput(`(Admin key|`+chosenKey+`)`), "")
	l := n.withKey(chosenKey).create(nil)

	n.restart("--admin-key", nextKey)
	n.withKey(chosenKey).get("/api/me").expectProblem(401)
	equal(t, "the link's owner", n.withKey(nextKey).getLink(l.Code).Owner, "admin")
}

func TestChangingTheBaseURLAndCodeLengthKeepsEveryLink(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://old.example")
	links := []link{n.admin.create(nil), n.admin.create(object{"alias": "Sale"})}

	n.restart("--base-url", "https://new.example/", "--code-length", "10")
	for _, l := range links {
		equal(t, "the short URL", n.admin.getLink(l.Code).ShortURL, "https://new.example/"+l.Code)
		n.visit(l.Code).expectRedirect(target)
	}
}

func TestNoKeyReachesTheLogOrTheDisk(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--log-level", "debug", "--log-format", "json")
	keys := []string{n.admin.key, n.newMember("ana").key, "atajo_A_KEY_THAT_NOBODY_HOLDS_HERE"}
	for _, key := range keys {
		n.withKey(key).post("/api/links", "{")
		n.visitor().with("X-Api-Key", key).get("/api/links?key=" + key)
		n.rawRequest("GET /api/me", "Authorization Bearer "+key).expect(400)
		n.rawRequest("POST /api/links", "X-Api-Key: "+key, "Content-Length: many").expect(400)
		n.rawRequest("GET /%zz\x01?key="+key, "X-Api-Key: "+key).expect(400)
	}
	n.stop()
	must(t, os.Remove(filepath.Join(n.storage.dataDir, "first-start.txt")))

	places := map[string]string{"the log": n.stdout.String() + n.stderr.String()}
	for line := range strings.Lines(places["the log"]) {
		equal(t, "is JSON: "+line, json.Valid([]byte(line)), true)
	}
	must(t, filepath.WalkDir(n.storage.dataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		places[path] = string(data)
		return err
	}))
	for place, text := range places {
		for _, key := range keys {
			if strings.Contains(text, key) {
				t.Errorf("%s holds the key %s", place, key)
			}
		}
	}
}
