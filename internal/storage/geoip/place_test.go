package geoip

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// openSpain returns a database that puts knownAddr in Spain, with the given value as its city.
func openSpain(t *testing.T, city mmdbtype.DataType) *DB {
	t.Helper()
	data := buildMMDB(t, mmdbtype.Map{"city": city, "country": mmdbtype.Map{"iso_code": mmdbtype.String("ES")}})
	return mustOpen(t, writeFile(t, t.TempDir(), "geo.mmdb", data))
}

func wantPlace(t *testing.T, db *DB, addr netip.Addr, wantCountry, wantCity string) {
	t.Helper()
	if country, city := db.Place(addr); country != wantCountry || city != wantCity {
		t.Errorf("Place(%v) = %q, %q; want %q, %q", addr, country, city, wantCountry, wantCity)
	}
}

func TestPlaceHasTheEnglishNameOfTheCityWithoutAllocating(t *testing.T) {
	names := mmdbtype.Map{"en": mmdbtype.String("Seville"), "es": mmdbtype.String("Sevilla")}
	db := openSpain(t, mmdbtype.Map{"names": names})
	wantPlace(t, db, knownAddr, "ES", "Seville")
	wantPlace(t, db, netip.AddrFrom16(knownAddr.As16()), "ES", "Seville")
	wantPlace(t, db, netip.MustParseAddr("198.51.100.1"), "", "")
	wantPlace(t, db, netip.Addr{}, "", "")

	if allocs := testing.AllocsPerRun(1000, func() { db.Place(knownAddr) }); allocs > 0 {
		t.Errorf("a lookup makes %v allocations, want none", allocs)
	}
}

func TestPlaceKeepsTheCountryIfTheCityIsUnusable(t *testing.T) {
	for _, city := range []mmdbtype.DataType{
		mmdbtype.Map{},
		mmdbtype.Map{"names": mmdbtype.Map{"es": mmdbtype.String("Sevilla")}},
		mmdbtype.Uint32(7),
	} {
		wantPlace(t, openSpain(t, city), knownAddr, "ES", "")
	}
}

func TestPlaceIgnoresAnotherRecordInItsSlot(t *testing.T) {
	db := openSpain(t, mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String("Seville")}})
	s := db.snapshot.Load()
	offset := s.reader.Lookup(knownAddr).Offset()
	s.places.slot(offset).Store(&place{offset: offset + 1, country: "DE", city: "Bonn"})
	wantPlace(t, db, knownAddr, "ES", "Seville")
}

func TestCitiesMatchMaxMindsTestData(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds geo/")
	}
	db := mustOpen(t, filepath.Join(corpora, "geo", "GeoLite2-City-Test.mmdb"))
	wantPlace(t, db, netip.MustParseAddr("81.2.69.142"), "GB", "London")
	wantPlace(t, db, netip.MustParseAddr("89.160.20.112"), "SE", "Linköping")
}
