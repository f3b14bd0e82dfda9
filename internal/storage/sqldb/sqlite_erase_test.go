package sqldb_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// markedLinks is a set of links whose text repeats a marker, such as "(a0042)" for the code a0042. So a fragment in a
// file says which link it is from.
type markedLinks struct {
	t      *testing.T
	random *rand.Rand
	live   []*link.Link // in random order
}

func markerOf(l *link.Link) string { return "(" + l.Code + ")" }

// createMarkedLinks stores n links. Their codes begin with a letter, which is also the seed of all random choices.
func createMarkedLinks(t *testing.T, db *sqldb.DB, letter rune, n int) *markedLinks {
	m := &markedLinks{t: t, random: rand.New(rand.NewPCG(uint64(letter), 0))}
	var inserts []*sqldb.LinkInsert
	for _, i := range m.random.Perm(n) {
		l := dbtest.NewLink(link.Alias, fmt.Sprintf("%c%04d", letter, i))
		m.setText(l)
		m.live = append(m.live, l)
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
	}
	check(t, db.Links.Create(t.Context(), inserts))
	return m
}

// setText gives a link text of random lengths. Some targets are longer than a page.
func (m *markedLinks) setText(l *link.Link) {
	repeat := func(limit int) string { return strings.Repeat(markerOf(l), 1+m.random.IntN(limit)) }
	l.URL = "https://example.com/" + repeat([]int{5, 20, 80, 1000}[m.random.IntN(4)])
	l.Title = repeat(10)
	l.Tags = nil
	for _, letter := range "abcdefghij" {
		l.Tags = append(l.Tags, string(letter)+repeat(20))
	}
}

// editOne gives a random link new text.
func (m *markedLinks) editOne(db *sqldb.DB) {
	edited := m.live[m.random.IntN(len(m.live))]
	m.setText(edited)
	editLink(m.t, db, edited.Code, func(l *link.Link) {
		l.URL, l.Title, l.Tags = edited.URL, edited.Title, edited.Tags
	})
}

// deleteOne deletes a random link, and returns it.
func (m *markedLinks) deleteOne(db *sqldb.DB) *link.Link {
	deleted := m.live[0]
	m.live = m.live[1:]
	deleteLink(m.t, db, deleted.Code)
	return deleted
}

// wantUnchanged checks that the links that have not been deleted have their text.
func (m *markedLinks) wantUnchanged(db *sqldb.DB) {
	m.t.Helper()
	for _, want := range m.live {
		got, err := db.Links.Find(m.t.Context(), link.DefaultDomain, want.Code)
		check(m.t, err)
		if got.URL != want.URL || got.Title != want.Title || !slices.Equal(got.Tags, want.Tags) {
			m.t.Errorf("the text of link %s has changed", want.Code)
		}
	}
}

func fileHolds(t *testing.T, path string, l *link.Link) bool {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return bytes.Contains(content, []byte(markerOf(l)))
}

func wantIntegrity(t *testing.T, raw rawDB) {
	t.Helper()
	if result := raw.rows(`PRAGMA integrity_check`); !slices.Equal(result, []string{"ok"}) {
		t.Errorf("integrity_check: %q", result)
	}
}

func TestDeletedTextLeavesTheSQLiteFilesForGood(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	links := createMarkedLinks(t, db, 'd', 120)

	for range 100 {
		deleted := links.deleteOne(db)
		db.EraseNow(t.Context())
		if fileHolds(t, path, deleted) {
			t.Errorf("the database file holds text of the deleted link %s", deleted.Code)
		}
		// A later write must not bring the text back from SQLite's cache.
		links.editOne(db)
		if fileHolds(t, path+"-wal", deleted) {
			t.Errorf("the log holds text of the deleted link %s", deleted.Code)
		}
	}
	if !fileHolds(t, path, links.live[0]) {
		t.Error("the search does not find a link that is in the file")
	}
	links.wantUnchanged(db)
	wantIntegrity(t, openRaw(t, "sqlite", path))
}

func TestErasureIsSafeBesideOtherWritersAndReaders(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	dbs := []*sqldb.DB{dbtest.OpenFile(t, path), dbtest.OpenFile(t, path)}
	sets := []*markedLinks{createMarkedLinks(t, dbs[0], 'b', 50), createMarkedLinks(t, dbs[1], 'c', 50)}
	// This connection is as another program's, such as Litestream's: it checkpoints without zeroing anything.
	other := openRaw(t, "sqlite", path+"?_pragma=busy_timeout(10000)")

	for range 4 {
		concurrently(len(dbs)+1, func(i int) {
			if i == len(dbs) {
				wantIntegrity(t, other)
				other.rows(`PRAGMA wal_checkpoint(PASSIVE)`)
				return
			}
			for range 8 {
				sets[i].editOne(dbs[i])
				sets[i].deleteOne(dbs[i])
				_, err := dbs[i].Shrink(t.Context())
				check(t, err)
				dbs[i].EraseNow(t.Context())
			}
		})
	}
	for i, links := range sets {
		links.wantUnchanged(dbs[i])
	}
	wantIntegrity(t, other)
}

func TestDeletedTextLeavesARestoredBackup(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	links := createMarkedLinks(t, dbtest.OpenFile(t, path), 'a', 60)
	backup := filepath.Join(t.TempDir(), "backup.db")
	check(t, sqldb.BackUpSQLite(t.Context(), path, backup))

	db := dbtest.OpenFile(t, backup)
	for range 40 {
		deleted := links.deleteOne(db)
		db.EraseNow(t.Context())
		if fileHolds(t, backup, deleted) {
			t.Errorf("the file holds text of the deleted link %s", deleted.Code)
		}
	}
	links.wantUnchanged(db)
	wantIntegrity(t, openRaw(t, "sqlite", backup))
}

func TestUpgradeErasesWhatAnOlderVersionLeft(t *testing.T) {
	t.Parallel()
	sample, err := os.ReadFile("../../../e2e/testdata/formats/1/data/atajo.db")
	check(t, err)
	deleted := dbtest.NewLink(link.Alias, "deleted")
	for _, mode := range []string{"NONE", "INCREMENTAL"} {
		path := filepath.Join(t.TempDir(), "atajo.db")
		check(t, os.WriteFile(path, sample, 0o600))
		dbtest.Exec(t, path, `PRAGMA auto_vacuum = `+mode+`; VACUUM;
			CREATE TABLE notes (note); INSERT INTO notes VALUES ('kept'), ('`+markerOf(deleted)+`');
			DELETE FROM notes WHERE note <> 'kept'`)
		if !fileHolds(t, path, deleted) {
			t.Fatal("the deletion left nothing to erase")
		}

		check(t, dbtest.OpenFile(t, path).Close())
		if fileHolds(t, path, deleted) {
			t.Errorf("with auto_vacuum = %s, the upgraded file holds deleted text", mode)
		}
	}
}
