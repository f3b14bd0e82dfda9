package dashboard

import (
	"slices"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

// clickRow is a single click in a list. Its lists leave out the values that are not known.
type clickRow struct {
	ID      string
	At      time.Time
	BotName string // Empty for a person.

	Place    []string // The city and the country.
	Language string
	Referrer string
	UTM      []utmValue
	Software []string // The browser and the system.
	Device   string

	// Target is set only in the list of one link, and only if it is not the one place where that link leads now.
	Target string
	// These are set only in the list of many links.
	LinkName string
	LinkPath string
}

type utmValue struct {
	Label string
	Value string
}

func (d *Dashboard) newClickRows(list []clicks.Click, a clickAddress) []clickRow {
	rows := make([]clickRow, len(list))
	for i, c := range list {
		rows[i] = newClickRow(c)
		if a.link == nil {
			l := &link.Link{}
			l.Code = c.Code
			if c.Domain != d.Domains.BaseURL().Domain {
				l.DomainName = c.Domain
			}
			rows[i].LinkName = link.DisplayHost(l.DomainName) + "/" + l.Code
			rows[i].LinkPath = a.ofLink(l).String()
		} else if target := knownValue(c.Target); target != a.link.URL || a.link.Opts().HasRulesOrSplit() {
			rows[i].Target = target
		}
	}
	return rows
}

func newClickRow(c clicks.Click) clickRow {
	row := clickRow{
		ID:       c.ID,
		At:       c.At,
		Place:    withoutEmpty(knownValue(c.City), httpx.CountryName(knownValue(c.Country))),
		Language: languageName(knownValue(c.Language)),
		Software: withoutEmpty(knownValue(c.Browser), knownValue(c.System)),
		Device:   knownValue(c.Device),
	}
	if c.BotName != nil {
		row.BotName = *c.BotName
	}
	if c.Referrer != nil {
		row.Referrer = *c.Referrer
	}
	addUTM := func(label string, value *string) {
		if value != nil {
			row.UTM = append(row.UTM, utmValue{Label: label, Value: *value})
		}
	}
	addUTM("source", c.UTMSource)
	addUTM("medium", c.UTMMedium)
	addUTM("campaign", c.UTMCampaign)
	return row
}

// knownValue returns a value of a click, or "" if the click has none or it is not known.
func knownValue(value *string) string {
	if value == nil || *value == stats.Unknown {
		return ""
	}
	return *value
}

func withoutEmpty(values ...string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
