package geoip

import (
	"fmt"
	"net/netip"
	"sync"

	"github.com/oschwald/maxminddb-golang/v2"

	"atajo/internal/core/visitor"
)

// probeNetworks is how far into a database a first country is looked for.
const probeNetworks = 10_000

// A table is one version of the database. It never changes.
type table struct {
	reader *maxminddb.Reader
	// A record escapes through the decoder, so records are reused. The decoder
	// shares short strings, which leaves a look-up nothing to allocate.
	records sync.Pool
}

// record is the part that the country and city layouts of both vendors share.
type record struct {
	Country struct {
		Code string `maxminddb:"iso_code"`
	} `maxminddb:"country"`
}

func newTable(data []byte) (*table, error) {
	reader, err := maxminddb.OpenBytes(data)
	if err != nil {
		return nil, fmt.Errorf("not a whole .mmdb file (unpack it if it is an archive): %w", err)
	}
	t := &table{reader: reader, records: sync.Pool{New: func() any { return new(record) }}}
	probed := 0
	for network := range reader.Networks() {
		if err := network.Err(); err != nil {
			return nil, fmt.Errorf("damaged .mmdb file: %w", err)
		}
		if t.decode(network) != "" {
			return t, nil
		}
		if probed++; probed == probeNetworks {
			break
		}
	}
	return nil, fmt.Errorf("a %q database holds no countries; use a country or city database", reader.Metadata.DatabaseType)
}

func (t *table) country(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return t.decode(t.reader.Lookup(addr.Unmap()))
}

func (t *table) decode(result maxminddb.Result) string {
	r := t.records.Get().(*record)
	defer t.records.Put(r)
	*r = record{}
	if err := result.Decode(r); err != nil {
		return ""
	}
	return visitor.CountryCode(r.Country.Code)
}
