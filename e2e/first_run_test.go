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

const chosenKey = "a-key-that-the-operator-chose"

func TestFirstRunKeepsItsFolderPrivate(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(nil)
	must(t, filepath.Walk(n.storage.data, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))

	n.restart()
	equal(t, "the caller", decode[user](n.admin.get("/api/me").is(200)), user{"admin", "admin"})
}

func TestPrintedCurlLineWorksWhenPasted(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	n := start(t)
	paste := func(env ...string) {
		t.Helper()
		sh := exec.Command("sh", "-c", n.greeting(`(curl .*)`))
		sh.Env = environment(append(env, "no_proxy=*")...)
		output, err := sh.Output()
		must(t, err)
		var l link
		must(t, json.Unmarshal(output, &l))
		visit, err := n.send("GET", l.ShortURL, nil, nil)
		if err != nil {
			t.Fatalf("visit the short URL of %s: %v", output, err)
		}
		visit.leadsTo(l.URL)
	}
	paste("ATAJO_ADMIN_KEY=" + n.admin.key)
}

func TestSecondServerOnAFolderIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.launch().failsSaying("another Atajo server", n.storage.data)
	n.visit(n.admin.create(nil).Code).leadsTo(target)
}

func TestBusyPortStopsTheStartWithoutLosingTheKey(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()

	n := newNode(newStorage(t))
	for _, flag := range []string{"--listen", "--ops-listen"} {
		n.launch(flag, busy.Addr().String()).failsSaying(busy.Addr().String(), flag)
	}
	n.start()
	n.admin.get("/api/me").is(200)
}

func TestDatabaseFromANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.stop()
	n.storage.exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, TRUE)`)
	n.launch().failsSaying("newer version", "upgrade")
	n.cli("users", "list").failsSaying("newer version", "upgrade")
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
		n.launch(flag, value).failsSaying(flag)
	}
	n.launch("--listen=").failsSaying("--listen", "empty")
	n.env = []string{"ATAJO_CACHE_SIZE=lots"}
	n.launch().failsSaying("ATAJO_CACHE_SIZE")

	if _, err := os.Stat(n.storage.data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a refused start touched the data folder: %v", err)
	}
}

func TestCommandsDoNotCreateAnInstallation(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.cli("keys", "create").failsSaying("no Atajo database", "atajo serve")
	if _, err := os.Stat(n.storage.data); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the command touched the data folder: %v", err)
	}
}

func TestProgramExplainsItself(t *testing.T) {
	t.Parallel()
	contains(t, "the help", run(t).succeeds(), "serve", "users", "keys")
	contains(t, "the help of serve", run(t, "serve", "--help").succeeds(), "--base-url", "ATAJO_BASE_URL")
	contains(t, "the version", run(t, "version").succeeds(), "atajo "+printed[struct{ Version string }](run(t, "version", "--json")).Version+" (")
	run(t, "sevre").failsSaying("serve")
}

func TestEnvironmentSetsFlagsAndYieldsToThem(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t), "--code-length", "9")
	n.env = []string{"ATAJO_BASE_URL=https://sho.example", "ATAJO_ADMIN_KEY=" + chosenKey, "ATAJO_CODE_LENGTH=8", "ATAJO_ANONYMOUS=true"}
	n.start()

	l := n.as(chosenKey).create(nil)
	equal(t, "the short URL", l.ShortURL, "https://sho.example/"+l.Code)
	equal(t, "the code's length", len(l.Code), 9)
	n.visitor().create(nil)
}

func TestNewAdminKeyFlagReplacesTheOldOne(t *testing.T) {
	t.Parallel()
	const nextKey = "the-key-that-came-after-it"
	n := start(t, "--admin-key", chosenKey)
	equal(t, "the key in the greeting", n.greeting(`(Admin key|`+chosenKey+`)`), "")
	l := n.as(chosenKey).create(nil)

	n.restart("--admin-key", nextKey)
	n.as(chosenKey).get("/api/me").isProblem(401)
	equal(t, "the link's owner", n.as(nextKey).link(l.Code).Owner, "admin")
}

func TestChangingTheBaseURLAndCodeLengthKeepsEveryLink(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://old.example")
	links := []link{n.admin.create(nil), n.admin.create(object{"alias": "Sale"})}

	n.restart("--base-url", "https://new.example/", "--code-length", "10")
	for _, l := range links {
		equal(t, "the short URL", n.admin.link(l.Code).ShortURL, "https://new.example/"+l.Code)
		n.visit(l.Code).leadsTo(target)
	}
}

func TestNoKeyReachesTheLogOrTheDisk(t *testing.T) {
	t.Parallel()
	n := start(t, "--log-level", "debug", "--log-format", "json")
	keys := []string{n.admin.key, n.member("ana").key, "atajo_A_KEY_THAT_NOBODY_HOLDS_HERE"}
	for _, key := range keys {
		n.as(key).post("/api/links", "{")
		n.visitor().with("X-Api-Key", key).get("/api/links?key=" + key)
		n.raw("GET /api/me", "Authorization Bearer "+key).is(400)
		n.raw("POST /api/links", "X-Api-Key: "+key, "Content-Length: many").is(400)
		n.raw("GET /%zz\x01?key="+key, "X-Api-Key: "+key).is(400)
	}
	n.stop()
	must(t, os.Remove(filepath.Join(n.storage.data, "first-start.txt")))

	places := map[string]string{"the log": n.stdout.String() + n.stderr.String()}
	for line := range strings.Lines(places["the log"]) {
		equal(t, "is JSON: "+line, json.Valid([]byte(line)), true)
	}
	must(t, filepath.WalkDir(n.storage.data, func(path string, entry fs.DirEntry, err error) error {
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
