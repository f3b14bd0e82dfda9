package ingest

import (
	"net/netip"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// Visit is a request that was redirected, with its headers as the client sent them.
type Visit struct {
	Route  *link.Route
	At     int64 // Unix seconds
	Client netip.Addr
	// Target is the URL that the visitor was sent to. It is set only if Route has several targets.
	Target string

	UserAgent string
	Referrer  string
	// Country is the value of a trusted proxy's country header, or empty.
	Country string
}

// Locator finds the country of an IP address.
type Locator interface {
	// Country returns an ISO 3166 alpha-2 code, or "" if the country is unknown.
	Country(netip.Addr) string
}

// Locate returns the visitor's country code, or "" if it is unknown. It prefers the proxy's header, and falls
// back to looking the address up in countries, which may be nil.
func (v *Visit) Locate(countries Locator) string {
	country := visitor.CountryCode(v.Country)
	if country == "" && countries != nil {
		return countries.Country(v.Client)
	}
	return country
}
