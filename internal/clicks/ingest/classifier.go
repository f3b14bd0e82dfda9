package ingest

import (
	"fmt"
	"net/netip"

	"atajo/internal/core/click"
	"atajo/internal/core/visitor"
)

// Locator knows where addresses are.
type Locator interface {
	// Country returns an ISO 3166 alpha-2 code, or "" if it cannot tell.
	Country(netip.Addr) string
}

// Locate returns the visitor's country, or "". A proxy's word comes before
// that of countries, which may be nil.
func (v *Visit) Locate(countries Locator) string {
	country := visitor.CountryCode(v.Country)
	if country == "" && countries != nil {
		return countries.Country(v.Client)
	}
	return country
}

// classifier turns visits into clicks. It serves one goroutine.
type classifier struct {
	agents    *visitor.AgentParser
	marker    *click.VisitorHasher
	countries Locator
}

func newClassifier(visitorKey []byte, countries Locator) (*classifier, error) {
	marker, err := click.NewVisitorHasher(visitorKey)
	if err != nil {
		return nil, fmt.Errorf("use the visitor key: %w", err)
	}
	return &classifier{agents: visitor.NewAgentParser(), marker: marker, countries: countries}, nil
}

// classify returns a click that may share memory with v.
func (c *classifier) classify(v *Visit) click.Click {
	agent := c.agents.Classify(v.UserAgent)
	if agent.Bot != "" {
		return click.Click{Route: v.Route, At: v.At, Bot: agent.Bot}
	}
	return click.Click{
		Route: v.Route, At: v.At, Visitor: c.marker.Hash(v.Client, v.UserAgent),
		Referrer: visitor.ReferrerHost(v.Referrer), Country: v.Locate(c.countries),
		Browser: agent.Browser, System: agent.System, Device: agent.Device, Target: v.Target,
	}
}
