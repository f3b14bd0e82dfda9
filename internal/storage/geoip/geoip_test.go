package geoip

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// knownAddr is in the one network that the generated test databases have.
var knownAddr = netip.MustParseAddr("203.0.113.9")

func TestCountryReturnsTheLocationWithoutAllocating(t *testing.T) {
	data := buildMMDB(t, mmdbtype.Map{
		"city":               mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String("Madrid")}},
		"country":            mmdbtype.Map{"iso_code": mmdbtype.String("ES")},
		"registered_country": mmdbtype.Map{"iso_code": mmdbtype.String("US")},
	})
	db := mustOpen(t, writeFile(t, t.TempDir(), "geo.mmdb", data))
	for addr, want := range map[netip.Addr]string{
		knownAddr:                           "ES",
		netip.AddrFrom16(knownAddr.As16()):  "ES",
		netip.MustParseAddr("198.51.100.1"): "",
		netip.MustParseAddr("2001:db8::1"):  "",
		{}:                                  "",
	} {
		if got := db.Country(addr); got != want {
			t.Errorf("Country(%v) = %q, want %q", addr, got, want)
		}
	}
	allocs := testing.AllocsPerRun(1000, func() { db.Country(knownAddr) })
	if allocs > 0 {
		t.Errorf("a lookup makes %v allocations, want none", allocs)
	}
}

func TestOpenSaysWhatIsWrongWithTheFile(t *testing.T) {
	dir := t.TempDir()
	asn := buildMMDB(t, mmdbtype.Map{"autonomous_system_number": mmdbtype.Uint32(64496)})
	for path, want := range map[string]string{
		filepath.Join(dir, "missing"):   "no such file",
		dir:                             "not a file",
		writeFile(t, dir, "empty", nil): "not a whole .mmdb file",
		writeFile(t, dir, "text", []byte("hello")): "not a whole .mmdb file",
		writeFile(t, dir, "asn", asn):              "holds no countries",
	} {
		_, err := Open(path, slog.New(slog.DiscardHandler))
		if err == nil {
			t.Errorf("Open(%s) succeeded; want an error with %q", path, want)
			continue
		}
		message := err.Error()
		if !strings.Contains(message, want) || !strings.Contains(message, path) || strings.Contains(message, "\n") {
			t.Errorf("Open(%s): %v; want one line with the path and %q", path, err, want)
		}
	}
}

func TestReplacedFileIsReloaded(t *testing.T) {
	// The database is opened as "current", a symbolic link to "old". Each method gives it the content of "new".
	methods := map[string]func(t *testing.T, dir string){
		"rename": func(t *testing.T, dir string) {
			must(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, "old")))
		},
		"symlink swap": func(t *testing.T, dir string) {
			must(t, os.Symlink("new", filepath.Join(dir, "next")))
			must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "current")))
		},
		"in place": func(t *testing.T, dir string) { writeFile(t, dir, "old", buildCountryMMDB(t, "MX")) },
	}
	for name, replace := range methods {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				// The files have the same size and modification time, so that only their inodes tell them apart.
				oldPath := writeFile(t, dir, "old", buildCountryMMDB(t, "ES"))
				newPath := writeFile(t, dir, "new", buildCountryMMDB(t, "MX"))
				now := time.Now()
				must(t, os.Chtimes(oldPath, now, now))
				must(t, os.Chtimes(newPath, now, now))
				must(t, os.Symlink("old", filepath.Join(dir, "current")))
				db := mustOpen(t, filepath.Join(dir, "current"))
				go func() { _ = db.Run(t.Context()) }()

				wantAfterNextPoll(t, db, "ES")
				replace(t, dir)
				wantAfterNextPoll(t, db, "MX")
			})
		})
	}
}

func TestInvalidFileKeepsTheOldDataAndIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		dir := t.TempDir()
		update := buildCountryMMDB(t, "MX")
		path := writeFile(t, dir, "geo.mmdb", buildCountryMMDB(t, "ES"))
		db, err := Open(path, slog.New(slog.NewTextHandler(&log, nil)))
		must(t, err)
		go func() { _ = db.Run(t.Context()) }()

		for _, written := range []int{0, len(update) / 2, len(update) - 10} {
			writeFile(t, dir, "geo.mmdb", update[:written])
			wantAfterNextPoll(t, db, "ES")
		}
		must(t, os.Remove(path))
		wantAfterNextPoll(t, db, "ES")
		writeFile(t, dir, "geo.mmdb", update)
		wantAfterNextPoll(t, db, "MX")
		wantAfterNextPoll(t, db, "MX")

		got := log.String()
		if strings.Count(got, "level=WARN") != 1 || strings.Count(got, "level=INFO") != 1 {
			t.Errorf("want one warning and one reload in the log:\n%s", got)
		}
	})
}

func TestCountriesMatchMaxMindsTestData(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds geo/")
	}
	data, err := os.ReadFile(filepath.Join(corpora, "geo", "GeoLite2-Country-Test.json"))
	must(t, err)
	var entries []map[netip.Prefix]struct {
		Country struct {
			Code string `json:"iso_code"`
		}
	}
	must(t, json.Unmarshal(data, &entries))
	if len(entries) == 0 {
		t.Fatal("no entries to compare with")
	}
	db := mustOpen(t, filepath.Join(corpora, "geo", "GeoLite2-Country-Test.mmdb"))
	for _, entry := range entries {
		for network, want := range entry {
			if got := db.Country(network.Addr()); got != want.Country.Code {
				t.Errorf("Country(%v) = %q, want %q", network.Addr(), got, want.Country.Code)
			}
		}
	}
	cities := mustOpen(t, filepath.Join(corpora, "geo", "GeoLite2-City-Test.mmdb"))
	if got := cities.Country(netip.MustParseAddr("81.2.69.142")); got != "GB" {
		t.Errorf("the city database puts London in %q", got)
	}
}

func BenchmarkCountry(b *testing.B) {
	db := mustOpen(b, writeFile(b, b.TempDir(), "geo.mmdb", buildCountryMMDB(b, "ES")))
	for b.Loop() {
		db.Country(knownAddr)
	}
}

// wantAfterNextPoll advances the fake clock past Run's next poll, and checks the country of knownAddr.
func wantAfterNextPoll(t *testing.T, db *DB, want string) {
	t.Helper()
	time.Sleep(pollInterval)
	synctest.Wait()
	if got := db.Country(knownAddr); got != want {
		t.Fatalf("Country = %q, want %q", got, want)
	}
}

// buildCountryMMDB returns an .mmdb file that puts knownAddr in the given country.
func buildCountryMMDB(t testing.TB, code mmdbtype.String) []byte {
	return buildMMDB(t, mmdbtype.Map{"country": mmdbtype.Map{"iso_code": code}})
}

// buildMMDB returns an .mmdb file whose only entry maps the network of knownAddr to record.
func buildMMDB(t testing.TB, record mmdbtype.Map) []byte {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	must(t, err)
	_, network, err := net.ParseCIDR(knownAddr.String() + "/24")
	must(t, err)
	must(t, tree.Insert(network, record))
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	must(t, err)
	return file.Bytes()
}

func writeFile(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func mustOpen(t testing.TB, path string) *DB {
	t.Helper()
	db, err := Open(path, slog.New(slog.DiscardHandler))
	must(t, err)
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
