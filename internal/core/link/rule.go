package link

import (
	"slices"
	"strings"
)

// Rule sends the visitors who match its conditions to a target of their own.
type Rule struct {
	If  Conditions `json:"if"`
	URL string     `json:"url"`
}

// Conditions select visitors. A visitor matches if each list is either empty or
// contains the visitor's value.
type Conditions struct {
	Country  []string `json:"country,omitempty"`
	Language []string `json:"language,omitempty"`
	Device   []string `json:"device,omitempty"`
	System   []string `json:"system,omitempty"`
}

// Variant is one target of a split. Its share of the visitors is its Weight
// divided by the sum of all weights.
type Variant struct {
	URL    string `json:"url"`
	Weight int64  `json:"weight"`
}

// VisitorTraits holds the properties of a visitor that rules and splits depend on. An
// empty string means that the property is unknown.
type VisitorTraits struct {
	Country  string
	Language string
	Device   string
	System   string
	// SplitHash selects the variant of a split. It is uniformly distributed, and
	// the same each time one visitor follows one link.
	SplitHash uint64
}

// TargetFor returns the URL to which a visitor is sent. That is the URL of the
// first rule that matches, or else the visitor's variant if the link has a split,
// or else the link's own URL.
func (r *Route) TargetFor(v *VisitorTraits) string {
	if r.Options == nil {
		return r.URL
	}
	for i := range r.Options.Rules {
		rule := &r.Options.Rules[i]
		if rule.If.match(v) {
			return rule.URL
		}
	}
	if url, ok := pickVariant(r.Options.Split, v.SplitHash); ok {
		return url
	}
	return r.URL
}

func (c *Conditions) match(v *VisitorTraits) bool {
	return emptyOrContains(c.Country, v.Country) &&
		emptyOrContains(c.Device, v.Device) &&
		emptyOrContains(c.System, v.System) &&
		c.matchLanguage(v.Language)
}

func emptyOrContains(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

func (c *Conditions) matchLanguage(language string) bool {
	if len(c.Language) == 0 {
		return true
	}
	return slices.ContainsFunc(c.Language, func(tag string) bool { return isWithinLanguage(language, tag) })
}

// isWithinLanguage reports whether language equals tag or is a more specific form
// of it, without regard to case. For example, "de-CH" is within "de".
func isWithinLanguage(language, tag string) bool {
	if !hasPrefixFold(language, tag) {
		return false
	}
	subtags := language[len(tag):]
	return subtags == "" || strings.HasPrefix(subtags, "-")
}

// pickVariant returns the URL of the variant that splitHash selects, or false if
// the split is empty.
//
// The hash is read as a fraction between 0 and 1, and the variants divide that
// interval by weight. A small change of the weights therefore moves only a few
// visitors to another variant, whereas a hash modulo the total would move most.
func pickVariant(split []Variant, splitHash uint64) (url string, ok bool) {
	var totalWeight int64
	for _, variant := range split {
		totalWeight += variant.Weight
	}
	fraction := splitHash >> 32 // in units of 1/2^32
	position := int64(fraction * uint64(totalWeight) >> 32)
	for _, variant := range split {
		if position < variant.Weight {
			return variant.URL, true
		}
		position -= variant.Weight
	}
	return "", false
}
