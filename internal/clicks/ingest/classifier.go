package ingest

import (
	"fmt"

	"atajo/internal/core/click"
	"atajo/internal/core/visitor"
)

// classifier turns visits into clicks. It is not safe for concurrent use.
type classifier struct {
	agents    *visitor.AgentParser
	hasher    *click.VisitorHasher
	countries Locator // may be nil
}

func newClassifier(visitorKey []byte, countries Locator) (*classifier, error) {
	hasher, err := click.NewVisitorHasher(visitorKey)
	if err != nil {
		return nil, fmt.Errorf("use the visitor key: %w", err)
	}
	return &classifier{agents: visitor.NewAgentParser(), hasher: hasher, countries: countries}, nil
}

// classify returns the click for a visit. The click's strings may share memory with v.
//
// The IP address and the raw headers go no further than this function. A click holds only what is derived from
// them, such as the browser, the referrer's host and the visitor hash.
func (c *classifier) classify(v *Visit) click.Click {
	agent := c.agents.Classify(v.UserAgent)
	if agent.Bot != "" {
		return click.Click{Route: v.Route, At: v.At, Micros: v.Micros, Target: v.Target, Bot: agent.Bot}
	}
	referrer := agent.App.Host()
	if v.Referrer != "" {
		referrer = visitor.ReferrerHost(v.Referrer)
	}
	country, city := v.place(c.countries)
	var utm click.UTM
	if v.RawUTM != (click.UTM{}) {
		utm = v.RawUTM.Decode()
	}
	return click.Click{
		Route:    v.Route,
		At:       v.At,
		Micros:   v.Micros,
		Target:   v.Target,
		Visitor:  c.hasher.Hash(v.Client, v.UserAgent),
		Referrer: referrer,
		Country:  country,
		City:     city,
		Language: visitor.PrimaryLanguage(v.AcceptLanguage),
		Browser:  agent.Browser,
		System:   agent.System,
		Device:   agent.Device,
		UTM:      utm,
	}
}
