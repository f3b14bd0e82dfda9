package dashboard

import (
	"html/template"
	"strings"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
)

// destination is one address to which a link sends visitors.
type destination struct {
	Label   string // Who is sent there, or when.
	Address string // The address as a visitor gets it, with the link's UTM values.
}

// Href returns the address for a link on the page. As a plain string, html/template would replace one such as tel:112.
// l is the link whose destination it is.
func (d destination) Href(l *link.Link) template.URL {
	address := d.Address
	if l.Opts().ForwardPath {
		address = link.WithoutPathPlaceholder(address)
	}
	return template.URL(address) //nolint:gosec // No stored target has a scheme that runs a script.
}

// destinationsOf lists where a link's visitors go, in the order in which link.Route.TargetFor decides. The link's own
// URL is left out if it has a split, because no visitor then gets that URL.
func destinationsOf(l *link.Link) []destination {
	options := l.Opts()
	var all []destination
	add := func(label, target string) {
		all = append(all, destination{Label: label, Address: options.UTM.AddTo(target)})
	}

	for i, rule := range options.Rules {
		who := "Visitors "
		if i > 0 {
			who = "Other visitors " // The first rule that matches wins.
		}
		add(who+describeConditions(rule.If), rule.URL)
	}
	hasRules := len(options.Rules) > 0
	switch {
	case len(options.Split) > 0:
		group := "visitors"
		if hasRules {
			group = "everybody else"
		}
		for _, variant := range options.Split {
			add(formatShare(variant.Weight, totalWeight(options.Split))+" of "+group, variant.URL)
		}
	case hasRules:
		add("Everybody else", l.URL)
	default:
		add("Leads to", l.URL)
	}
	if options.ExpiredURL != "" {
		all = append(all, destination{Label: describeEnd(l), Address: options.ExpiredURL})
	}
	return all
}

func totalWeight(split []link.Variant) int64 {
	var total int64
	for _, variant := range split {
		total += variant.Weight
	}
	return total
}

// describeEnd says when a link begins to send its visitors to its ExpiredURL.
func describeEnd(l *link.Link) string {
	switch {
	case l.Opts().MaxClicks == 0:
		return "Once expired"
	case l.ExpiresAt.IsZero():
		return "Once used up"
	default:
		return "Once expired or used up"
	}
}

// describeConditions returns the words that follow "Visitors" for a rule, such as "in Spain or Peru, on iOS".
func describeConditions(c link.Conditions) string {
	var phrases []string
	add := func(lead string, values []string, nameOf func(string) string) {
		if len(values) == 0 {
			return
		}
		names := make([]string, len(values))
		for i, value := range values {
			names[i] = nameOf(value)
		}
		phrases = append(phrases, lead+" "+english.WordSeries(names, "or"))
	}
	add("in", c.Country, httpx.CountryName)
	add("on", c.Device, deviceName)
	add("using", c.System, func(system string) string { return system })
	add("whose language is", c.Language, languageName)
	return strings.Join(phrases, ", ")
}
