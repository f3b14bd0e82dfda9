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

// writeTempCSV writes content to a new file named links.csv, and returns its path.
func writeTempCSV(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "links.csv")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestImportedLinksRedirectAndExportAgain(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "1/h")
	long := target + "?" + strings.Repeat("x", 30_000)
	file := "code,url,clicks,created\nfaq," + target + ",40,03/04/2024\nFAQ," + target + "2,,\na b+," + target + "3,,\n"
	// These rows make the file larger than the usual body limit, and than one chunk of an import.
	for i := range 40 {
		file += fmt.Sprintf("long%d,%s,,\n", i, long)
	}
	n.admin.post("/api/import", file).expectProblem(422, "dateOrder", "03/04/2024")
	n.admin.post("/api/import?dry-run=true", file).expectProblem(422, "dryRun")
	n.withKey(n.admin.newKey("admin", "create").Key).post("/api/import", file).expectProblem(413)
	for _, query := range []string{"&dryRun=true", ""} {
		report := decode[importReport](n.admin.post("/api/import?dateOrder=day-first"+query, file).expect(200))
		equal(t, "the report", report, importReport{Created: 43})
	}

	n.visit("faq").expectRedirect(target)
	n.visit("FAQ").expectRedirect(target + "2")
	n.visit("a%20b+").expectRedirect(target + "3")
	n.admin.awaitClicks("faq", 41)
	equal(t, "importedClicks", decode[struct{ ImportedClicks int }](n.admin.get(linkPath("faq"))).ImportedClicks, 40)

	for _, format := range []string{"jsonl", "csv"} {
		export := n.admin.get("/api/export?format=" + format).expect(200)
		equal(t, "a stream's length", export.header.Get("Content-Length"), "")
		contains(t, "the disposition", export.header.Get("Content-Disposition"), "."+format)
		report := decode[importReport](n.admin.post("/api/import", export.body).expect(200))
		equal(t, "the import of the export", report, importReport{Unchanged: 43})
	}
	n.admin.do("HEAD", "/api/export", nil).expect(200)
	n.admin.get("/api/export?format=xml").expectProblem(422, "format")
}

func TestExportThatFailsBreaksTheConnection(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.createMany(3)
	n.storage.exec(`UPDATE links SET options = 'damaged'`)
	if r, err := n.admin.try("GET", "/api/export", nil); err == nil {
		t.Errorf("got a complete answer: %d %s", r.status, r.body)
	}
	equal(t, "the command's exit code", n.cli("export").wait(), 1)
}

func TestImportCreatesAnInstallationAndADryRunDoesNot(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	file := writeTempCSV(t, "code,url\nmenu,"+target+"\nbad,nowhere\n")
	dry := n.cli("import", file, "--dry-run")
	equal(t, "the exit code", dry.wait(), 1)
	contains(t, "the output", dry.stdout.String()+dry.stderr.String(), "1 created", "1 failed", "line 3: url:")
	n.cli("export").expectFailure("no Atajo database")
	n.cli("backup", "backup.db").expectFailure("no Atajo database")
	if _, err := os.Stat(n.storage.dataDir); err == nil {
		t.Error("there is a data folder")
	}

	n.cli("import", writeTempCSV(t, "url,date\n"+target+",03/04/2024")).expectFailure("--date-order", "line 2")
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	piped := startCommand(t, append([]string{"import", pipe, "--json"}, n.storage.flags()...)...)
	must(t, os.WriteFile(pipe, []byte("code,url\nmenu,"+target), 0o600))
	equal(t, "the report", jsonOutput[importReport](piped), importReport{Created: 1})

	n.start() // This still counts as the first start, and so issues the admin key.
	equal(t, "the owner", n.admin.getLink("menu").Owner, "admin")
}

func TestImportAfterKillAddsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	const rows = 6000
	var content strings.Builder
	content.WriteString("code,url\nbad,nowhere\n")
	for i := range rows / 2 {
		fmt.Fprintf(&content, "c%d,%s/%[1]d\n,%[2]s/plain/%[1]d\n", i, target)
	}
	n := newNode(newStorage(t))
	file := writeTempCSV(t, content.String())
	n.process = startCommand(t, append([]string{"import", file}, n.storage.flags()...)...)
	eventually(t, "the first batch is stored", func() bool { return strings.Contains(n.stderr.String(), "line 2") })
	_ = n.cmd.Process.Kill() // On a busy machine the import may already have finished.
	n.wait()

	stored := strings.Count(n.cli("export").expectSuccess(), `"code"`)
	again := n.cli("import", file)
	again.wait()
	contains(t, "the report", again.stdout.String(),
		fmt.Sprintf("%d created, %d unchanged, 1 failed", rows-stored, stored))
	equal(t, "links", strings.Count(n.cli("export").expectSuccess(), `"code"`), rows)
}

func TestBackupOfARunningServerRestoresAsDocumented(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "off")
	kept := n.admin.createMany(20)
	writes := startRequestLoop(t, 2, func() (response, error) {
		return n.admin.try("POST", "/api/links", object{"url": target})
	})
	backup := filepath.Join(t.TempDir(), "backup.db")
	n.cli("backup", backup).expectSuccess()
	n.cli("backup", backup).expectFailure("exists", "--force")
	n.cli("backup", backup, "--force").expectSuccess()
	n.cli("backup", n.storage.sqliteFile(), "--force").expectFailure("the database itself")
	n.cli("backup", "x.db", "--database", "postgres://127.0.0.1:1/atajo").expectFailure("pg_dump")
	info, err := os.Stat(backup)
	must(t, err)
	equal(t, "the mode", info.Mode().Perm(), 0o600)
	lost := n.admin.create(nil)
	n.stop()
	issued := map[string]bool{lost.Code: true}
	for _, r := range writes.wait() {
		issued[decode[link](r.expect(201)).Code] = true
	}

	old, err := filepath.Glob(filepath.Join(n.storage.dataDir, "atajo.db*"))
	must(t, err)
	for _, file := range old {
		must(t, os.Remove(file))
	}
	must(t, os.Rename(backup, n.storage.sqliteFile()))
	n.cli("cache", "flush").expectSuccess()
	n.start()
	n.visitAll(kept)
	n.visit(lost.Code).expect(404)
	for _, l := range n.admin.createMany(20) {
		equal(t, l.Code+" was issued before", issued[l.Code], false)
	}
}

func TestCodeThatWasJustMissedWorksOnceItIsImported(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.visit("Old").expect(404)
	n.admin.post("/api/import", "code,url\nOld,"+target).expect(200)
	n.visit("Old").expectRedirect(target)
}
