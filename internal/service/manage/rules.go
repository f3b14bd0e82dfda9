package manage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// Limits on rules and splits.
const (
	MaxRules      = 50
	MaxRuleValues = 250 // in one condition
	MaxSides      = 20
	MaxWeight     = 1_000_000
)

// cleanRules returns rules with each value spelled as a visitor's will be.
func (m *Manager) cleanRules(p *link.Policy, raw []link.Rule) ([]link.Rule, error) {
	if len(raw) > MaxRules {
		return nil, errs.Invalid("rules", "there are %d; a link takes at most %d", len(raw), MaxRules)
	}
	rules := slices.Clone(raw)
	for i := range rules {
		field, c := fmt.Sprintf("rules[%d]", i), &rules[i].If
		if len(c.Country)+len(c.Language)+len(c.Device)+len(c.System) == 0 {
			return nil, errs.Invalid(field+".if", "has no condition; give a country, language, device or system")
		}
		err := cmp.Or(
			cleanValues(field+".if.country", &c.Country, countryCode, "an ISO 3166 code of two letters, such as DE or GB"),
			cleanValues(field+".if.language", &c.Language, languageTag, "a language tag, such as de or pt-BR"),
			cleanValues(field+".if.device", &c.Device, oneOf(visitor.Devices()), "one of "+strings.Join(visitor.Devices(), ", ")),
			cleanValues(field+".if.system", &c.System, oneOf(visitor.Systems()), "one of "+strings.Join(visitor.Systems(), ", ")),
		)
		if err != nil {
			return nil, err
		}
		if rules[i].URL, err = m.target(p, field+".url", rules[i].URL); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// cleanValues replaces values by their usual spellings. spell returns "" for a
// value that no visitor could have.
func cleanValues(field string, values *[]string, spell func(string) string, wanted string) error {
	if len(*values) > MaxRuleValues {
		return errs.Invalid(field, "has %d values; a condition takes at most %d", len(*values), MaxRuleValues)
	}
	var clean []string
	for _, raw := range *values {
		value := spell(strings.TrimSpace(raw))
		if value == "" {
			return errs.Invalid(field, "%.40q is not %s", raw, wanted)
		}
		if !slices.Contains(clean, value) {
			clean = append(clean, value)
		}
	}
	*values = clean
	return nil
}

func countryCode(raw string) string {
	code := visitor.CountryCode(raw)
	if region, err := language.ParseRegion(code); err != nil || !region.IsCountry() || region.Canonicalize() != region {
		return ""
	}
	return code
}

func languageTag(raw string) string {
	const maxBytes = 35
	tag, err := language.Raw.Parse(raw)
	if err != nil || tag.IsRoot() || len(raw) > maxBytes {
		return ""
	}
	return tag.String()
}

func oneOf(names []string) func(string) string {
	return func(raw string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, raw) }); i >= 0 {
			return names[i]
		}
		return ""
	}
}

func (m *Manager) cleanSplit(p *link.Policy, raw []link.Variant) (sides []link.Variant, err error) {
	if len(raw) > MaxSides {
		return nil, errs.Invalid("split", "has %d targets; a split takes at most %d", len(raw), MaxSides)
	}
	sides = slices.Clone(raw)
	for i, side := range raw {
		field := fmt.Sprintf("split[%d]", i)
		if side.Weight < 1 || side.Weight > MaxWeight {
			return nil, errs.Invalid(field+".weight", "must be a whole number from 1 to %d", MaxWeight)
		}
		if sides[i].URL, err = m.target(p, field+".url", side.URL); err != nil {
			return nil, err
		}
	}
	return sides, nil
}
