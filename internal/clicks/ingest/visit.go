package ingest

import (
	"net/netip"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// Visit is a request that was redirected, with its headers as the client sent them.
type Visit struct {
	Route  *link.Route
	At     int64 // Unix seconds
	Micros int32 // the microseconds since At
	Client netip.Addr
	// Target is the URL that the visitor was sent to. It is set only if Route has several targets.
	Target string

	UserAgent      string
	Referrer       string
	AcceptLanguage string
	// Country is the value of a trusted proxy's country header, or empty.
	Country string
	// RawUTM holds the values in the request's query, still percent-encoded.
	RawUTM click.UTM
}

// Locator finds where an IP address is.
type Locator interface {
	// Country returns an ISO 3166 alpha-2 code, or "" if the country is unknown. It does not allocate.
	Country(netip.Addr) string
	// Place returns the Country, and the name of the city or "".
	Place(netip.Addr) (country, city string)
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

// place returns the same country as Locate, and the visitor's city or "". There is no city if the proxy's header
// names another country than locator does.
func (v *Visit) place(locator Locator) (country, city string) {
	fromProxy := visitor.CountryCode(v.Country)
	if locator == nil {
		return fromProxy, ""
	}
	country, city = locator.Place(v.Client)
	if fromProxy != "" && fromProxy != country {
		return fromProxy, ""
	}
	return country, city
}
