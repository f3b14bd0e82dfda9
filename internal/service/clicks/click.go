package clicks

import (
	"time"

	"atajo/internal/core/click"
)

// Click is a single click, as lists and exports show it. A field that does not apply is nil: a bot has only BotName
// and Target, and a person has no BotName.
type Click struct {
	ID          string    `json:"id" doc:"IDs sort as their clicks do, by time."`
	At          time.Time `json:"at" doc:"In whole seconds, in the zone tz."`
	Code        string    `json:"code"`
	Domain      string    `json:"domain"`
	ExternalID  *string   `json:"externalId"`
	Bot         bool      `json:"bot"`
	BotName     *string   `json:"botName"`
	Referrer    *string   `json:"referrer"`
	Country     *string   `json:"country"`
	City        *string   `json:"city"`
	Language    *string   `json:"language"`
	Browser     *string   `json:"browser"`
	System      *string   `json:"system"`
	Device      *string   `json:"device"`
	Target      *string   `json:"target" doc:"The link's target at the time of the click."`
	UTMSource   *string   `json:"utmSource"`
	UTMMedium   *string   `json:"utmMedium"`
	UTMCampaign *string   `json:"utmCampaign"`
	Visitor     *string   `json:"visitor" doc:"A short keyed hash of the address and the user agent."`
}

// emptyNames holds, for each dimension, what a person's click shows if it has no name there.
type emptyNames [click.NumDimensions]string

// newClick returns an event as users see it. The result points into its arguments.
func newClick(e *click.Event, l *clickedLink, zone *time.Location, empty *emptyNames) Click {
	c := Click{
		ID:         e.ID.String(),
		At:         time.Unix(e.ID.Unix(), 0).In(zone),
		Code:       l.code,
		Domain:     l.domain,
		ExternalID: nilIfEmpty(&l.externalID),
		Bot:        e.IsBot(),
		Target:     nilIfEmpty(&l.target),
	}
	if c.Bot {
		c.BotName = &e.Names[click.BotNames]
		return c
	}
	show := func(d click.Dimension) *string {
		if e.Names[d] == "" {
			return &empty[d]
		}
		return &e.Names[d]
	}
	c.Referrer = show(click.Referrers)
	c.Country = show(click.Countries)
	c.City = show(click.Cities)
	c.Language = show(click.Languages)
	c.Browser = show(click.Browsers)
	c.System = show(click.Systems)
	c.Device = show(click.Devices)
	c.UTMSource = nilIfEmpty(&e.Names[click.UTMSources])
	c.UTMMedium = nilIfEmpty(&e.Names[click.UTMMediums])
	c.UTMCampaign = nilIfEmpty(&e.Names[click.UTMCampaigns])
	c.Visitor = new(e.Visitor.String())
	return c
}

func nilIfEmpty(text *string) *string {
	if *text == "" {
		return nil
	}
	return text
}

// optionalText returns the fields that follow Bot, in order.
func (c *Click) optionalText() [13]*string {
	return [...]*string{
		c.BotName, c.Referrer, c.Country, c.City, c.Language, c.Browser, c.System, c.Device, c.Target,
		c.UTMSource, c.UTMMedium, c.UTMCampaign, c.Visitor,
	}
}

// size returns about how many bytes the click takes in a response.
func (c *Click) size() int {
	const fixedBytes = 320 // for the names of the fields, and the values of fixed length
	size := fixedBytes + len(c.Code) + len(c.Domain)
	if c.ExternalID != nil {
		size += len(*c.ExternalID)
	}
	for _, text := range c.optionalText() {
		if text != nil {
			size += len(*text)
		}
	}
	return size
}
