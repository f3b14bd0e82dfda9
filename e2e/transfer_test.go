package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

type importReport struct {
	Created, Unchanged, Failed int
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "links.csv")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestImportedLinksRedirectAndExportAgain(t *testing.T) {
	t.Parallel()
	n := start(t, "--rate-limit", "1/h")
	long := target + "?" + strings.Repeat("x", 30_000)
	file := "code,url,clicks,created\nfaq," + target + ",40,03/04/2024\nFAQ," + target + "2,,\na b+," + target + "3,,\n"
	for i := range 40 { // more than the usual limit on a body, and than one chunk
		file += fmt.Sprintf("long%d,%s,,\n", i, long)
	}
	n.admin.post("/api/import", file).isProblem(422, "dateOrder", "03/04/2024")
	n.admin.post("/api/import?dry-run=true", file).isProblem(422, "dryRun")
	n.member("ana").post("/api/import", file).isProblem(413)
	for _, query := range []string{"&dryRun=true", ""} {
		equal(t, "the report", decode[importReport](n.admin.post("/api/import?dateOrder=day-first"+query, file).is(200)), importReport{Created: 43})
	}

	n.visit("faq").leadsTo(target)
	n.visit("FAQ").leadsTo(target + "2")
	n.visit("a%20b+").leadsTo(target + "3")
	n.admin.awaitClicks("faq", 41)
	equal(t, "importedClicks", decode[struct{ ImportedClicks int }](n.admin.get(linkPath("faq"))).ImportedClicks, 40)

	for _, format := range []string{"jsonl", "csv"} {
		export := n.admin.get("/api/export?format=" + format).is(200)
		equal(t, "a stream's length", export.header.Get("Content-Length"), "")
		contains(t, "the disposition", export.header.Get("Content-Disposition"), "."+format)
		equal(t, "the import of the export", decode[importReport](n.admin.post("/api/import", export.body).is(200)), importReport{Unchanged: 43})
	}
	n.admin.do("HEAD", "/api/export", nil).is(200)
	n.admin.get("/api/export?format=xml").isProblem(422, "format")
}

func TestExportThatFailsBreaksTheConnection(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.createMany(3)
	n.storage.exec(`UPDATE links SET options = 'damaged'`)
	if r, err := n.admin.try("GET", "/api/export", nil); err == nil {
		t.Errorf("got a complete answer: %d %s", r.status, r.body)
	}
	equal(t, "the command's exit code", n.cli("export").exitCode(), 1)
}

func TestImportCreatesAnInstallationAndADryRunDoesNot(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	file := fileWith(t, "code,url\nmenu,"+target+"\nbad,nowhere\n")
	dry := n.cli("import", file, "--dry-run")
	equal(t, "the exit code", dry.exitCode(), 1)
	contains(t, "the output", dry.stdout.String()+dry.stderr.String(), "1 created", "1 failed", "line 3: url:")
	n.cli("export").failsSaying("no Atajo database")
	n.cli("backup", "backup.db").failsSaying("no Atajo database")
	if _, err := os.Stat(n.storage.data); err == nil {
		t.Error("there is a data folder")
	}

	n.cli("import", fileWith(t, "url,date\n"+target+",03/04/2024")).failsSaying("--date-order", "line 2")
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	piped := spawn(t, append([]string{"import", pipe, "--json"}, n.storage.flags()...)...)
	must(t, os.WriteFile(pipe, []byte("code,url\nmenu,"+target), 0o600))
	equal(t, "the report", printed[importReport](piped), importReport{Created: 1})

	n.start() // which still prints the first key
	equal(t, "the owner", n.admin.link("menu").Owner, "admin")
}

func TestImportAfterKillAddsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	const rows = 6000
	var content strings.Builder
	content.WriteString("code,url\nbad,nowhere\n")
	for i := range rows / 2 {
		fmt.Fprintf(&content, "c%d,%s/%[1]d\n,%[2]s/plain/%[1]d\n", i, target)
	}
	n, file := newNode(newStorage(t)), fileWith(t, content.String())
	n.process = spawn(t, append([]string{"import", file}, n.storage.flags()...)...)
	eventually(t, "the first batch is stored", func() bool { return strings.Contains(n.stderr.String(), "line 2") })
	_ = n.cmd.Process.Kill() // on a busy machine it may have finished
	n.exitCode()

	stored := strings.Count(n.cli("export").succeeds(), `"code"`)
	again := n.cli("import", file)
	again.exitCode()
	contains(t, "the report", again.stdout.String(), fmt.Sprintf("%d created, %d unchanged, 1 failed", rows-stored, stored))
	equal(t, "links", strings.Count(n.cli("export").succeeds(), `"code"`), rows)
}

func TestBackupOfARunningServerRestoresAsDocumented(t *testing.T) {
	t.Parallel()
	n := start(t, "--rate-limit", "off")
	kept := n.admin.createMany(20)
	writes := startTraffic(t, 2, func() (reply, error) { return n.admin.try("POST", "/api/links", object{"url": target}) })
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.cli("backup", backup).succeeds()
	n.cli("backup", backup).failsSaying("exists", "--force")
	n.cli("backup", backup, "--force").succeeds()
	n.cli("backup", filepath.Join(n.storage.data, "atajo.db"), "--force").failsSaying("the database itself")
	n.cli("backup", "x.db", "--database", "postgres://127.0.0.1:1/atajo").failsSaying("pg_dump")
	info, err := os.Stat(backup)
	must(t, err)
	equal(t, "the mode", info.Mode().Perm(), 0o600)
	lost := n.admin.create(nil)
	n.stop()
	issued := map[string]bool{lost.Code: true}
	for _, r := range writes.wait() {
		issued[decode[link](r.is(201)).Code] = true
	}

	old, err := filepath.Glob(filepath.Join(n.storage.data, "atajo.db*"))
	must(t, err)
	for _, file := range old {
		must(t, os.Remove(file))
	}
	must(t, os.Rename(backup, filepath.Join(n.storage.data, "atajo.db")))
	n.cli("cache", "flush").succeeds()
	n.start()
	n.visitAll(kept)
	n.visit(lost.Code).is(404)
	for _, l := range n.admin.createMany(20) {
		equal(t, l.Code+" was issued before", issued[l.Code], false)
	}
}

func TestCodeThatWasJustMissedWorksOnceItIsImported(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.visit("Old").is(404)
	n.admin.post("/api/import", "code,url\nOld,"+target).is(200)
	n.visit("Old").leadsTo(target)
}
