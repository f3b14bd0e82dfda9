package sqldb_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

const pageSize = 4096

// pages returns the database as SQLite sees it, which includes the pages that are only in the write-ahead log.
func (r rawDB) pages() []byte {
	r.t.Helper()
	var content []byte
	const query = `SELECT unhex(group_concat(hex(data), '' ORDER BY pgno)) FROM sqlite_dbpage`
	check(r.t, r.db.QueryRowContext(r.t.Context(), query).Scan(&content))
	return content
}

// zeroGaps zeroes the gaps of the pages that can hold text. SQLite finds those by walking its b-trees.
func (r rawDB) zeroGaps(content []byte) {
	r.t.Helper()
	for _, row := range r.rows(`SELECT pageno FROM dbstat WHERE pagetype <> 'overflow' AND pageno > 1`) {
		number, err := strconv.Atoi(row)
		check(r.t, err)
		page := content[(number-1)*pageSize:]
		if header, ok := map[byte]uint16{2: 12, 10: 8, 13: 8}[page[0]]; ok {
			clear(page[header+2*binary.BigEndian.Uint16(page[3:]) : binary.BigEndian.Uint16(page[5:])])
		}
	}
}

func TestCheckpointZeroesTheGapsOfBTreePagesAndNothingElse(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	links := createMarkedLinks(t, db, 'a', 100)
	// The second pointer-map page is among the pages of this blob, and begins like an index page once they are free.
	check(t, db.Exec(t.Context(), `CREATE TABLE filler AS SELECT zeroblob(820 * 4096)`))
	for range 20 {
		links.editOne(db)
		links.deleteOne(db)
	}
	check(t, db.Exec(t.Context(), `DROP TABLE filler`))

	raw := openRaw(t, "sqlite", path)
	before := raw.pages()
	want := bytes.Clone(before)
	raw.zeroGaps(want)
	if bytes.Equal(before, want) || before[821*pageSize] != 2 {
		t.Fatal("the database has no stale gap, or no pointer-map page that begins like an index page")
	}

	db.EraseNow(t.Context())
	got, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(got, want) {
		t.Error("the file is not the database with its gaps zeroed")
	}
	wantIntegrity(t, raw)
}

func TestWritesAfterAnErasureBringNoStaleGapsBack(t *testing.T) {
	// All connections of a process share SQLite's cache, so other tests must not run beside this one.
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	links := createMarkedLinks(t, db, 'a', 30)
	for range 10 {
		links.deleteOne(db)
	}
	db.EraseNow(t.Context())

	// This copies the pages from the writer's cache to the log.
	check(t, db.Exec(t.Context(), `UPDATE sqlite_dbpage SET data = data WHERE pgno > 1`))
	raw := openRaw(t, "sqlite", path)
	got := raw.pages()
	want := bytes.Clone(got)
	raw.zeroGaps(want)
	if !bytes.Equal(got, want) {
		t.Error("the log has pages with stale gaps")
	}
}

func TestOverflowPagesThatLookLikeIndexPagesAreKept(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test needs sparse files")
	}
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	check(t, dbtest.OpenFile(t, path).Close())

	// From this page number on, a pointer to an overflow page begins with the byte 2. The file ends just before it.
	const firstAmbiguousPage = 2 << 24
	const pages = firstAmbiguousPage - 10
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	check(t, err)
	_, err = file.WriteAt(binary.BigEndian.AppendUint32(nil, pages), 28) // the header's count of pages
	check(t, err)
	check(t, file.Truncate(pages*pageSize))
	check(t, file.Close())

	// These bytes read as a plausible count of cells and end of the gap.
	l := dbtest.NewLink(link.Alias, "long")
	l.URL += strings.Repeat("\x0f", 50*pageSize)
	db := dbtest.OpenFile(t, path)
	dbtest.Create(t, db, l)
	check(t, db.Close())

	got, err := dbtest.OpenFile(t, path).Links.Find(t.Context(), link.DefaultDomain, l.Code)
	check(t, err)
	if got.URL != l.URL {
		t.Error("the target has changed")
	}
}
