package geoip

import (
	"fmt"
	"net/netip"
	"sync"

	"github.com/oschwald/maxminddb-golang/v2"

	"atajo/internal/core/visitor"
)

// maxProbedNetworks is how many networks are searched for a country before a database is taken to have none.
const maxProbedNetworks = 10_000

// snapshot is one version of the database file. It is safe for concurrent use.
type snapshot struct {
	reader *maxminddb.Reader
	// records is a pool of *record, because a record that is passed to the decoder escapes to the heap. The decoder
	// interns short strings, so with the pool a lookup allocates nothing.
	records sync.Pool
	places  placeCache
}

// record has the fields that are common to the country and city databases of MaxMind and DB-IP.
type record struct {
	Country struct {
		Code string `maxminddb:"iso_code"`
	} `maxminddb:"country"`
}

// newSnapshot parses the content of an .mmdb file, and checks that it has countries.
func newSnapshot(data []byte) (*snapshot, error) {
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("not a whole .mmdb file (unpack it if it is an archive): %w", err)
	}
	s := &snapshot{
		reader:  reader,
		records: sync.Pool{New: func() any { return new(record) }},
	}
	if err := s.checkHasCountries(); err != nil {
		return nil, err
	}
	return s, nil
}

// checkHasCountries rejects another kind of .mmdb file, such as a database of autonomous systems.
func (s *snapshot) checkHasCountries() error {
	probed := 0
	for network := range s.reader.Networks() {
		if err := network.Err(); err != nil {
			return fmt.Errorf("damaged .mmdb file: %w", err)
		}
		if s.decodeCountry(network) != "" {
			return nil
		}
		probed++
		if probed == maxProbedNetworks {
			break
		}
	}
	kind := s.reader.Metadata.DatabaseType
	return fmt.Errorf("a %q database holds no countries; use a country or city database", kind)
}

func (s *snapshot) country(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return s.decodeCountry(s.reader.Lookup(addr.Unmap()))
}

// decodeCountry returns the country code in a result, or "" if the result has none or cannot be decoded.
func (s *snapshot) decodeCountry(result maxminddb.Result) string {
	r := s.records.Get().(*record)
	defer s.records.Put(r)
	*r = record{}
	if err := result.Decode(r); err != nil {
		return ""
	}
	return visitor.CountryCode(r.Country.Code)
}
