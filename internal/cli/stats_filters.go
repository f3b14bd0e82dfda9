package cli

import (
	"maps"

	"atajo/internal/service/stats"
)

// filterFlags are the flags that filter clicks. Each may be repeated, which means "any of". --domain is left to the
// command, because with a link's code it says which link.
type filterFlags struct {
	Referrer    []string `group:"Filters" sep:"none" placeholder:"HOST" help:"A referring host, or (direct)."`
	Country     []string `group:"Filters" sep:"none" placeholder:"CODE" help:"A country, such as DE."`
	City        []string `group:"Filters" sep:"none" placeholder:"NAME" help:"A city, by its English name."`
	Language    []string `group:"Filters" sep:"none" placeholder:"CODE" help:"A language, such as de."`
	Browser     []string `group:"Filters" sep:"none" placeholder:"NAME" help:"A browser, such as Firefox."`
	System      []string `group:"Filters" sep:"none" placeholder:"NAME" help:"An operating system, such as iOS."`
	Device      []string `group:"Filters" sep:"none" placeholder:"KIND" help:"desktop, mobile or tablet."`
	UTMSource   []string `group:"Filters" sep:"none" placeholder:"TEXT" help:"A value of utm_source, or (none)."`
	UTMMedium   []string `group:"Filters" sep:"none" placeholder:"TEXT" help:"A value of utm_medium, or (none)."`
	UTMCampaign []string `group:"Filters" sep:"none" placeholder:"TEXT" help:"A value of utm_campaign, or (none)."`
	Bot         []string `group:"Filters" sep:"none" placeholder:"BOOL" help:"true for bots, false for people."`
	BotName     []string `group:"Filters" sep:"none" placeholder:"NAME" help:"A bot, such as Googlebot."`
	Tag         []string `group:"Filters" sep:"none" placeholder:"TAG" help:"A tag that links have now."`
}

// filter returns the filters that are given. domains are those to filter many links by.
func (f filterFlags) filter(domains ...string) stats.Filter {
	filter := stats.Filter{
		"referrer":         f.Referrer,
		"country":          f.Country,
		"city":             f.City,
		"language":         f.Language,
		"browser":          f.Browser,
		"system":           f.System,
		"device":           f.Device,
		"utmSource":        f.UTMSource,
		"utmMedium":        f.UTMMedium,
		"utmCampaign":      f.UTMCampaign,
		"botName":          f.BotName,
		stats.FilterBot:    f.Bot,
		stats.FilterTag:    f.Tag,
		stats.FilterDomain: domains,
	}
	maps.DeleteFunc(filter, func(_ string, values []string) bool { return len(values) == 0 })
	return filter
}
