package geoip

import (
	"net/netip"
	"sync/atomic"

	"github.com/oschwald/maxminddb-golang/v2"
)

// placeCacheBits gives a placeCache 65,536 slots. A full one takes about 5 MB.
const placeCacheBits = 16

// placeCache holds decoded records by their offset in the file, which all networks of one place share. Each offset
// has one slot, where it replaces any other. A hit takes no lock and writes nothing.
type placeCache [1 << placeCacheBits]atomic.Pointer[place]

// place is a decoded record. It is immutable.
type place struct {
	offset        uintptr
	country, city string
}

func (c *placeCache) slot(offset uintptr) *atomic.Pointer[place] {
	// Fibonacci hashing spreads offsets that are multiples of one record size.
	const goldenRatio = 0x9E3779B97F4A7C15
	return &c[uint64(offset)*goldenRatio>>(64-placeCacheBits)]
}

func (s *snapshot) place(addr netip.Addr) (country, city string) {
	if !addr.IsValid() {
		return "", ""
	}
	result := s.reader.Lookup(addr.Unmap())
	if !result.Found() {
		return "", ""
	}
	slot := s.places.slot(result.Offset())
	p := slot.Load()
	if p == nil || p.offset != result.Offset() {
		p = &place{offset: result.Offset(), country: s.decodeCountry(result), city: decodeCity(result)}
		slot.Store(p)
	}
	return p.country, p.city
}

// decodeCity returns the English name of the city in a result, or "" if the result has none or cannot be decoded.
func decodeCity(result maxminddb.Result) string {
	var name string
	if err := result.DecodePath(&name, "city", "names", "en"); err != nil {
		return ""
	}
	return name
}
