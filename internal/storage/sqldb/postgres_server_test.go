package sqldb

import (
	"io/fs"
	"strings"
	"testing"
)

func TestOldServerIsRefused(t *testing.T) {
	server := serverInfo{majorVersion: 12, encoding: "UTF8"}
	if err := server.checkSupported(); err == nil || !strings.Contains(err.Error(), "13 or later") {
		t.Errorf("PostgreSQL 12: %v; want an error that names the oldest version", err)
	}
	server.majorVersion = 13
	if err := server.checkSupported(); err != nil {
		t.Errorf("PostgreSQL 13: %v", err)
	}
}

// postgresMigrator sends each file as it is, and so follows no other annotations.
func TestPostgresMigrationsOnlyGoUpInOneTransaction(t *testing.T) {
	files, err := fs.Glob(migrations, "migrations/postgres/*")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %q, %v", files, err)
	}
	supported := strings.NewReplacer("+goose Up", "", "+goose StatementBegin", "", "+goose StatementEnd", "")
	for _, file := range files {
		text, err := fs.ReadFile(migrations, file)
		if err != nil || strings.Contains(supported.Replace(string(text)), "+goose") {
			t.Errorf("%s has an annotation that is not supported, or cannot be read: %v", file, err)
		}
	}
}

func TestPoolsAddUpToTheirTotal(t *testing.T) {
	want := poolSizes{lookups: 8, feed: 1, auth: 2, reads: 4, lists: 4, writes: 3, clicks: 2}
	for _, p := range []Postgres{{}, {Connections: 24}, {LookupConnections: 8}} {
		if got := p.poolSizes(); got != want {
			t.Errorf("%+v has the pools %+v; want %+v", p, got, want)
		}
	}
	for total := MinConnections; total <= 200; total++ {
		for _, lookups := range []int{0, 1, total - MinOtherConnections} {
			s := Postgres{Connections: total, LookupConnections: lookups}.poolSizes()
			sum := s.lookups + s.feed + s.auth + s.reads + s.lists + s.writes + s.clicks
			if sum != total || s.lookups < 1 || s.scans() < 1 || (lookups != 0 && s.lookups != lookups) {
				t.Errorf("%d connections, %d for look-ups: the pools are %+v", total, lookups, s)
			}
		}
	}
}
