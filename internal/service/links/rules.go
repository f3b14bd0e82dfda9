package links

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// maxLanguageTagBytes is the length of a language tag that RFC 5646 asks every implementation to hold.
const maxLanguageTagBytes = 35

// cleanRules checks rules, and returns them with each value spelled as a visit will spell it.
func cleanRules(targets *targetCleaner, raw []link.Rule) ([]link.Rule, error) {
	if len(raw) > MaxRules {
		return nil, errs.Invalid("rules", "there are %d; a link takes at most %d", len(raw), MaxRules)
	}
	rules := slices.Clone(raw)
	for i := range rules {
		if err := cleanRule(targets, fmt.Sprintf("rules[%d]", i), &rules[i]); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// condition describes one of the conditions in a rule.
type condition struct {
	name      string
	values    *[]string
	normalize func(string) string // returns "" for a value that no visitor could have
	expected  string              // describes a valid value, for an error
}

func cleanRule(targets *targetCleaner, field string, rule *link.Rule) (err error) {
	devices := visitor.Devices()
	systems := visitor.Systems()
	conditions := []condition{
		{"country", &rule.If.Country, normalizeCountry, "an ISO 3166 code of two letters, such as DE or GB"},
		{"language", &rule.If.Language, normalizeLanguage, "a language tag, such as de or pt-BR"},
		{"device", &rule.If.Device, normalizeAmong(devices), "one of " + strings.Join(devices, ", ")},
		{"system", &rule.If.System, normalizeAmong(systems), "one of " + strings.Join(systems, ", ")},
	}
	if !slices.ContainsFunc(conditions, func(c condition) bool { return len(*c.values) > 0 }) {
		return errs.Invalid(field+".if", "has no condition; give a country, language, device or system")
	}
	for _, c := range conditions {
		if err := c.clean(field + ".if." + c.name); err != nil {
			return err
		}
	}
	rule.URL, err = targets.clean(field+".url", rule.URL)
	return err
}

// clean replaces the condition's values by their normal spellings, without repeats.
func (c condition) clean(field string) error {
	if len(*c.values) > MaxRuleValues {
		return errs.Invalid(field, "has %d values; a condition takes at most %d", len(*c.values), MaxRuleValues)
	}
	var cleaned []string
	for _, raw := range *c.values {
		value := c.normalize(strings.TrimSpace(raw))
		if value == "" {
			return errs.Invalid(field, "%.40q is not %s", raw, c.expected)
		}
		if !slices.Contains(cleaned, value) {
			cleaned = append(cleaned, value)
		}
	}
	*c.values = cleaned
	return nil
}

// normalizeCountry also rejects a code that has been replaced, such as UK for GB, since no visitor will have it.
func normalizeCountry(raw string) string {
	code := visitor.CountryCode(raw)
	region, err := language.ParseRegion(code)
	if err != nil || !region.IsCountry() || region.Canonicalize() != region {
		return ""
	}
	return code
}

func normalizeLanguage(raw string) string {
	tag, err := language.Raw.Parse(raw)
	if err != nil || tag.IsRoot() || len(raw) > maxLanguageTagBytes {
		return ""
	}
	return tag.String()
}

// normalizeAmong returns a function that finds a value among the given names, in any case.
func normalizeAmong(names []string) func(string) string {
	return func(raw string) string {
		for _, name := range names {
			if strings.EqualFold(name, raw) {
				return name
			}
		}
		return ""
	}
}

// cleanSplit checks the variants of a split, and returns them with their targets in stored form.
func cleanSplit(targets *targetCleaner, raw []link.Variant) ([]link.Variant, error) {
	if len(raw) > MaxVariants {
		return nil, errs.Invalid("split", "has %d targets; a split takes at most %d", len(raw), MaxVariants)
	}
	variants := slices.Clone(raw)
	for i, variant := range raw {
		field := fmt.Sprintf("split[%d]", i)
		if variant.Weight < 1 || variant.Weight > MaxWeight {
			return nil, errs.Invalid(field+".weight", "must be a whole number from 1 to %d", MaxWeight)
		}
		target, err := targets.clean(field+".url", variant.URL)
		if err != nil {
			return nil, err
		}
		variants[i].URL = target
	}
	return variants, nil
}
