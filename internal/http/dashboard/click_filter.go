package dashboard

import (
	"cmp"
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
)

// A form cannot choose the name of an input without a script. So the form that adds a filter submits the filter's name
// and its value in these two, and is redirected to the address that has the filter under its own name.
const (
	addFilterParam = "filter"
	addValueParam  = "value"
)

// filterControls shows the filters in a page's address, and offers others.
type filterControls struct {
	Chips    []filterChip
	ClearURL string

	// These are empty if single clicks are not kept, since nothing can be filtered then.
	Kinds   []filterChoice // Everyone, people and bots.
	Names   []filterName   // What the form can add.
	Tags    []filterChoice
	Domains []filterChoice
	// HasMoreTags is true if Tags lists only the first of them.
	HasMoreTags bool
}

// filterChip is one value of a filter that is in force.
type filterChip struct {
	Label     string
	Value     string
	RemoveURL string
}

// filterChoice is a link that changes a filter.
type filterChoice struct {
	Label    string
	URL      string
	IsChosen bool
}

// filterName is a filter that takes any text.
type filterName struct {
	Name  string
	Label string
}

func filterLabel(name string) string {
	labels := map[string]string{
		"referrer": "Referrer", "country": "Country", "city": "City", "language": "Language",
		"browser": "Browser", "system": "System", "device": "Device",
		"utmSource": "UTM source", "utmMedium": "UTM medium", "utmCampaign": "UTM campaign", "botName": "Bot",
		stats.FilterBot: "Made by", stats.FilterTag: "Tag", stats.FilterDomain: "Domain", ownerParam: "Owner",
	}
	return cmp.Or(labels[name], name)
}

// showFilterValue returns the value of a filter as pages show it, such as "Germany" for "DE".
func showFilterValue(name, value string) string {
	switch {
	case name == "country":
		return httpx.CountryName(value)
	case name == "language":
		return languageName(value)
	case name == stats.FilterDomain:
		return link.DisplayHost(value)
	case name == stats.FilterBot && value == "true":
		return "bots"
	case name == stats.FilterBot && value == "false":
		return "people"
	default:
		return value
	}
}

// parseFilterValue is the inverse of showFilterValue for a country or a language, so that users can type what they see.
func parseFilterValue(name, text string) string {
	switch name {
	case "country":
		return countryCode(text)
	case "language":
		return languageCode(text)
	default:
		return text
	}
}

func (d *Dashboard) loadFilterControls(r *request, a clickAddress) (filterControls, error) {
	controls := filterControls{Chips: filterChips(a), ClearURL: a.Without(a.filterNames()...).String()}
	// A refresh uses only the live parts of a page, and the controls are not among them.
	if !d.hasClickLog() || r.isRefresh() {
		return controls, nil
	}
	controls.Kinds = kindChoices(a)
	controls.Names = r.addableFilters(a)
	if a.link != nil {
		return controls, nil
	}

	if domains := d.Domains.All(); len(domains) > 1 {
		for _, domain := range domains {
			controls.Domains = append(controls.Domains, toggleChoice(a, stats.FilterDomain, domain.Name))
		}
	}
	var ofOwner links.ListRequest
	ofOwner.Owner = a.query.Get(ownerParam)
	tags, err := d.loadTagFilter(r, ofOwner)
	for _, tag := range tags.Choices {
		controls.Tags = append(controls.Tags, toggleChoice(a, stats.FilterTag, tag))
	}
	controls.HasMoreTags = tags.IsPartial
	return controls, err
}

func filterChips(a clickAddress) []filterChip {
	var chips []filterChip
	for _, name := range a.filterNames() {
		for _, value := range a.query[name] {
			chips = append(chips, filterChip{
				Label:     filterLabel(name),
				Value:     cmp.Or(showFilterValue(name, value), "(empty)"),
				RemoveURL: a.removing(name, value).String(),
			})
		}
	}
	return chips
}

func kindChoices(a clickAddress) []filterChoice {
	choice := func(label string, values ...string) filterChoice {
		return filterChoice{
			Label:    label,
			URL:      a.With(stats.FilterBot, values...).String(),
			IsChosen: slices.Equal(a.query[stats.FilterBot], values),
		}
	}
	return []filterChoice{choice("Everyone"), choice("People", "false"), choice("Bots", "true")}
}

// toggleChoice returns the link that adds a value to a filter, or removes it if the filter has it.
func toggleChoice(a clickAddress, name, value string) filterChoice {
	label := showFilterValue(name, value)
	if slices.Contains(a.query[name], value) {
		return filterChoice{Label: label, URL: a.removing(name, value).String(), IsChosen: true}
	}
	return filterChoice{Label: label, URL: a.adding(name, value).String()}
}

func (r *request) addableFilters(a clickAddress) []filterName {
	var names []filterName
	add := func(name string) { names = append(names, filterName{Name: name, Label: filterLabel(name)}) }
	for _, dimension := range stats.Dimensions() {
		add(dimension.Filter)
	}
	if a.link != nil {
		return names
	}
	add(stats.FilterTag)
	add(stats.FilterDomain)
	if authz.Can(r.principal, authz.AccessAllAccounts) {
		add(ownerParam)
	}
	return names
}

// checkClickParams is checkParams for a page of clicks.
func (r *request) checkClickParams(a clickAddress) error {
	known := append(stats.FilterNames(),
		"range", "from", "to", "format", "back", ownerParam, addFilterParam, addValueParam)
	if a.below == clicksPath {
		known = append(known, afterParam)
	}
	filters := a.filterNames()
	if a.link != nil {
		filters = slices.DeleteFunc(filters, func(filter string) bool { return filter == stats.FilterTag })
	}
	return r.checkParams(filters, known)
}

// asksToAddFilter reports whether the request comes from the form that adds a filter.
func (r *request) asksToAddFilter() bool {
	return r.form.Has(addFilterParam) || r.form.Has(addValueParam)
}

// withAddedFilter returns the address with the filter that the form has submitted. The service checks its value.
func (r *request) withAddedFilter(a clickAddress) (clickAddress, error) {
	name := r.form.Get(addFilterParam)
	value := r.form.trimmed(addValueParam)
	isNamed := func(filter filterName) bool { return filter.Name == name }
	switch {
	case !slices.ContainsFunc(r.addableFilters(a), isNamed):
		return a, errs.Invalid("", "this page has no filter %.40q", name)
	case value == "":
		return a, errs.Invalid(addValueParam, "is required")
	case name == ownerParam:
		return a.With(ownerParam, value), nil
	default:
		return a.adding(name, parseFilterValue(name, value)), nil
	}
}
