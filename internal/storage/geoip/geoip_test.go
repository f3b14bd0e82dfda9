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

var listed = netip.MustParseAddr("203.0.113.9")

func TestCountryIsWhereTheAddressIs(t *testing.T) {
	db := open(t, write(t, t.TempDir(), "geo.mmdb", database(t, mmdbtype.Map{
		"city":               mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String("Madrid")}},
		"country":            mmdbtype.Map{"iso_code": mmdbtype.String("ES")},
		"registered_country": mmdbtype.Map{"iso_code": mmdbtype.String("US")},
	})))
	for addr, want := range map[netip.Addr]string{
		listed:                              "ES",
		netip.AddrFrom16(listed.As16()):     "ES",
		netip.MustParseAddr("198.51.100.1"): "",
		netip.MustParseAddr("2001:db8::1"):  "",
		{}:                                  "",
	} {
		if got := db.Country(addr); got != want {
			t.Errorf("Country(%v) = %q, want %q", addr, got, want)
		}
	}
	if n := testing.AllocsPerRun(1000, func() { db.Country(listed) }); n > 0 {
		t.Errorf("a look-up makes %v allocations, want none", n)
	}
}

func TestOpenSaysWhatIsWrongWithTheFile(t *testing.T) {
	dir := t.TempDir()
	asn := database(t, mmdbtype.Map{"autonomous_system_number": mmdbtype.Uint32(64496)})
	for path, want := range map[string]string{
		filepath.Join(dir, "missing"):          "no such file",
		dir:                                    "not a file",
		write(t, dir, "empty", nil):            "not a whole .mmdb file",
		write(t, dir, "text", []byte("hello")): "not a whole .mmdb file",
		write(t, dir, "asn", asn):              "holds no countries",
	} {
		_, err := Open(path, slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "\n") {
			t.Errorf("Open(%s): %v; want one line with the path and %q", path, err, want)
		}
	}
}

func TestAReplacedFileIsPickedUp(t *testing.T) {
	// Each way replaces "current", a symbolic link to "old", with "new".
	ways := map[string]func(t *testing.T, dir string){
		"rename": func(t *testing.T, dir string) {
			check(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, "old")))
		},
		"symlink swap": func(t *testing.T, dir string) {
			check(t, os.Symlink("new", filepath.Join(dir, "next")))
			check(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "current")))
		},
		"in place": func(t *testing.T, dir string) { write(t, dir, "old", countries(t, "MX")) },
	}
	for name, replace := range ways {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				// Alike in size and time, so that only their identity differs.
				check(t, os.Chtimes(write(t, dir, "old", countries(t, "ES")), time.Now(), time.Now()))
				check(t, os.Chtimes(write(t, dir, "new", countries(t, "MX")), time.Now(), time.Now()))
				check(t, os.Symlink("old", filepath.Join(dir, "current")))
				db := open(t, filepath.Join(dir, "current"))
				go func() { _ = db.Run(t.Context()) }()

				wantAfterACheck(t, db, "ES")
				replace(t, dir)
				wantAfterACheck(t, db, "MX")
			})
		})
	}
}

func TestABrokenFileKeepsTheOldDataAndIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		dir, next := t.TempDir(), countries(t, "MX")
		path := write(t, dir, "geo.mmdb", countries(t, "ES"))
		db, err := Open(path, slog.New(slog.NewTextHandler(&log, nil)))
		check(t, err)
		go func() { _ = db.Run(t.Context()) }()

		for _, written := range []int{0, len(next) / 2, len(next) - 10} {
			write(t, dir, "geo.mmdb", next[:written])
			wantAfterACheck(t, db, "ES")
		}
		check(t, os.Remove(path))
		wantAfterACheck(t, db, "ES")
		write(t, dir, "geo.mmdb", next)
		wantAfterACheck(t, db, "MX")
		wantAfterACheck(t, db, "MX")

		if got := log.String(); strings.Count(got, "level=WARN") != 1 || strings.Count(got, "level=INFO") != 1 {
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
	check(t, err)
	var answers []map[netip.Prefix]struct {
		Country struct {
			Code string `json:"iso_code"`
		}
	}
	check(t, json.Unmarshal(data, &answers))
	if len(answers) == 0 {
		t.Fatal("no answers to compare with")
	}
	db := open(t, filepath.Join(corpora, "geo", "GeoLite2-Country-Test.mmdb"))
	for _, answer := range answers {
		for network, want := range answer {
			if got := db.Country(network.Addr()); got != want.Country.Code {
				t.Errorf("Country(%v) = %q, want %q", network.Addr(), got, want.Country.Code)
			}
		}
	}
	cities := open(t, filepath.Join(corpora, "geo", "GeoLite2-City-Test.mmdb"))
	if got := cities.Country(netip.MustParseAddr("81.2.69.142")); got != "GB" {
		t.Errorf("the city database puts London in %q", got)
	}
}

func BenchmarkCountry(b *testing.B) {
	db := open(b, write(b, b.TempDir(), "geo.mmdb", countries(b, "ES")))
	for b.Loop() {
		db.Country(listed)
	}
}

// wantAfterACheck lets the fake clock pass Run's next look at the file.
func wantAfterACheck(t *testing.T, db *DB, want string) {
	t.Helper()
	time.Sleep(checkEvery)
	synctest.Wait()
	if got := db.Country(listed); got != want {
		t.Fatalf("Country = %q, want %q", got, want)
	}
}

func countries(t testing.TB, code mmdbtype.String) []byte {
	return database(t, mmdbtype.Map{"country": mmdbtype.Map{"iso_code": code}})
}

// database returns an .mmdb file that has record for the listed address's network.
func database(t testing.TB, record mmdbtype.Map) []byte {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	check(t, err)
	_, network, err := net.ParseCIDR(listed.String() + "/24")
	check(t, err)
	check(t, tree.Insert(network, record))
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	check(t, err)
	return file.Bytes()
}

func write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func open(t testing.TB, path string) *DB {
	t.Helper()
	db, err := Open(path, slog.New(slog.DiscardHandler))
	check(t, err)
	return db
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
