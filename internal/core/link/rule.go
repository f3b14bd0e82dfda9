package link

import (
	"slices"
	"strings"
)

// Rule sends some visitors to a target of their own.
type Rule struct {
	If  Conditions `json:"if"`
	URL string     `json:"url"`
}

// Conditions hold if each list that is not empty has the visitor's value.
type Conditions struct {
	Country  []string `json:"country,omitempty"`
	Language []string `json:"language,omitempty"`
	Device   []string `json:"device,omitempty"`
	System   []string `json:"system,omitempty"`
}

// Variant is one target of a split.
type Variant struct {
	URL    string `json:"url"`
	Weight int64  `json:"weight"`
}

// Visitor is what rules and splits go by. An empty field is unknown.
type Visitor struct {
	Country, Language, Device, System string
	// SplitHash is evenly spread, and the same at each visit of one visitor to one link.
	SplitHash uint64
}

func (c *Conditions) hold(v *Visitor) bool {
	among := func(values []string, value string) bool { return len(values) == 0 || slices.Contains(values, value) }
	return among(c.Country, v.Country) && among(c.Device, v.Device) && among(c.System, v.System) &&
		(len(c.Language) == 0 || slices.ContainsFunc(c.Language, func(tag string) bool { return covers(tag, v.Language) }))
}

// covers reports whether language is tag, or a variant of it: "de" covers "de-CH".
func covers(tag, language string) bool {
	return hasPrefixFold(language, tag) && (len(language) == len(tag) || strings.HasPrefix(language[len(tag):], "-"))
}

// TargetFor returns the URL of the first rule that holds, or else the visitor's
// side of the split, or else the link's own URL.
func (r *Route) TargetFor(v *Visitor) string {
	if r.Options == nil {
		return r.URL
	}
	for i := range r.Options.Rules {
		if rule := &r.Options.Rules[i]; rule.If.hold(v) {
			return rule.URL
		}
	}
	var total int64
	for _, side := range r.Options.Split {
		total += side.Weight
	}
	// The lot is a place between 0 and 1, so a small change of weights moves few visitors.
	place := int64((v.SplitHash >> 32) * uint64(total) >> 32)
	for _, side := range r.Options.Split {
		if place -= side.Weight; place < 0 {
			return side.URL
		}
	}
	return r.URL
}
