package stats

import (
	"cmp"

	"atajo/internal/core/click"
)

// These are the names in a breakdown that do not stand for a recorded value.
const (
	Direct  = "(direct)"  // clicks without a referrer
	None    = "(none)"    // clicks without a UTM value
	Unknown = "(unknown)" // clicks without a value in any other dimension
	Other   = "(other)"   // all clicks that the breakdown does not list by name
)

// Dimension is a click.Dimension with the names that users know it by.
type Dimension struct {
	ID        click.Dimension
	Filter    string // the name of its filter, and of its field in a single click
	Breakdown string // the name of its breakdown in a report
	Title     string // what a sentence calls its breakdown
	EmptyName string // what stands for the empty name
}

// Dimensions returns the dimensions by which clicks can be both filtered and broken down.
func Dimensions() []Dimension {
	return []Dimension{
		{ID: click.Referrers, Filter: "referrer", Breakdown: "referrers", Title: "referrers", EmptyName: Direct},
		{ID: click.Countries, Filter: "country", Breakdown: "countries", Title: "countries", EmptyName: Unknown},
		{ID: click.Cities, Filter: "city", Breakdown: "cities", Title: "cities", EmptyName: Unknown},
		{ID: click.Languages, Filter: "language", Breakdown: "languages", Title: "languages", EmptyName: Unknown},
		{ID: click.Browsers, Filter: "browser", Breakdown: "browsers", Title: "browsers", EmptyName: Unknown},
		{ID: click.Systems, Filter: "system", Breakdown: "systems", Title: "systems", EmptyName: Unknown},
		{ID: click.Devices, Filter: "device", Breakdown: "devices", Title: "devices", EmptyName: Unknown},
		{ID: click.UTMSources, Filter: "utmSource", Breakdown: "utmSources", Title: "UTM sources", EmptyName: None},
		{ID: click.UTMMediums, Filter: "utmMedium", Breakdown: "utmMediums", Title: "UTM mediums", EmptyName: None},
		{
			ID: click.UTMCampaigns, Filter: "utmCampaign", Breakdown: "utmCampaigns", Title: "UTM campaigns",
			EmptyName: None,
		},
		{ID: click.BotNames, Filter: "botName", Breakdown: "botNames", Title: "bots", EmptyName: Unknown},
	}
}

// Show returns a recorded name as users see it.
func (d Dimension) Show(name string) string { return cmp.Or(name, d.EmptyName) }
