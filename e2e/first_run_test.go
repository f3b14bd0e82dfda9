package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
