package shlink

import (
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

// The types of Shlink's conditions that Atajo has.
const (
	typeDevice   = "device"
	typeLanguage = "language"
	typeCountry  = "geolocation-country-code"
)

// The values of a device condition that name a kind of device. All others name a system, in lower case.
const (
	deviceDesktop = "desktop"
	deviceMobile  = "mobile" // a phone or a tablet
	// Shlink lacks these two. They let every rule of Atajo's be read and written back.
	devicePhone  = "phone"
	deviceTablet = "tablet"
)

// valueSeparator joins the values of a condition that has several, of which a visitor must have one.
const valueSeparator = ","

// condition is a condition in Shlink's JSON form.
type condition struct {
	Type       string  `json:"type"`
	MatchKey   *string `json:"matchKey"` // only for conditions on the query
	MatchValue string  `json:"matchValue"`
}

// trait is a property of a visitor.
type trait int

const (
	traitDevice trait = iota
	traitSystem
	traitLanguage
	traitCountry
	numTraits
)

func (t trait) conditionType() string {
	return [numTraits]string{typeDevice, typeDevice, typeLanguage, typeCountry}[t]
}

// rule has the structure of a link.Rule, and the values of Shlink's conditions.
type rule struct {
	url    string
	values [numTraits][]string // nil for a trait that does not matter
}

func ruleOf(stored link.Rule) rule {
	r := rule{url: stored.URL}
	r.values[traitLanguage] = stored.If.Language
	r.values[traitCountry] = stored.If.Country
	for _, system := range stored.If.System {
		r.values[traitSystem] = append(r.values[traitSystem], strings.ToLower(system))
	}
	// To Atajo "mobile" means only phones.
	hasBoth := slices.Contains(stored.If.Device, deviceMobile) && slices.Contains(stored.If.Device, deviceTablet)
	for _, device := range stored.If.Device {
		if hasBoth && device == deviceTablet {
			continue
		}
		if !hasBoth && device == deviceMobile {
			device = devicePhone
		}
		r.values[traitDevice] = append(r.values[traitDevice], device)
	}
	return r
}

// stored is the inverse of ruleOf. The service checks the values, and mends their case.
func (r rule) stored() link.Rule {
	conditions := link.Conditions{
		System:   r.values[traitSystem],
		Language: r.values[traitLanguage],
		Country:  r.values[traitCountry],
	}
	for _, device := range r.values[traitDevice] {
		switch device {
		case deviceMobile:
			conditions.Device = append(conditions.Device, deviceMobile, deviceTablet)
		case devicePhone:
			conditions.Device = append(conditions.Device, deviceMobile)
		default:
			conditions.Device = append(conditions.Device, device)
		}
	}
	return link.Rule{If: conditions, URL: r.url}
}

func (r rule) conditions() []condition {
	var conditions []condition
	for t, values := range r.values {
		if len(values) > 0 {
			joined := strings.Join(values, valueSeparator)
			conditions = append(conditions, condition{Type: trait(t).conditionType(), MatchValue: joined})
		}
	}
	return conditions
}

// parseRule reads a rule that a client has sent. Its errors name the given field.
func parseRule(field string, sent redirectRule) (rule, error) {
	if len(sent.Conditions) == 0 {
		return rule{}, errs.Invalid(field,
			"is empty, so the rule would never apply; give a condition, or remove the rule")
	}
	r := rule{url: sent.LongURL}
	for _, c := range sent.Conditions {
		t, values, err := parseCondition(field, c)
		if err != nil {
			return rule{}, err
		}
		if earlier := r.values[t]; earlier != nil && !slices.Equal(earlier, values) {
			return rule{}, errs.Invalid(field, "asks for both %.40q and %.40q as the %s, and a visitor has only one; "+
				"give each a rule of its own", strings.Join(earlier, valueSeparator), c.MatchValue, c.Type)
		}
		r.values[t] = values
	}
	return r, nil
}

func parseCondition(field string, c condition) (t trait, values []string, err error) {
	if !slices.Contains([]string{typeDevice, typeLanguage, typeCountry}, c.Type) {
		return 0, nil, errs.Invalid(field, "Atajo has no condition of the type %.40q; use %s, %s or %s",
			c.Type, typeDevice, typeLanguage, typeCountry)
	}
	if c.MatchValue == "" {
		return 0, nil, errs.Invalid(field, "the %s condition has no matchValue; give it one", c.Type)
	}
	values = strings.Split(c.MatchValue, valueSeparator)
	switch c.Type {
	case typeLanguage:
		return traitLanguage, values, nil
	case typeCountry:
		return traitCountry, values, nil
	}

	devices := []string{deviceDesktop, deviceMobile, devicePhone, deviceTablet}
	var systems []string
	for _, system := range visitor.Systems() {
		systems = append(systems, strings.ToLower(system))
	}
	switch {
	case areAllAmong(values, devices):
		return traitDevice, values, nil
	case areAllAmong(values, systems):
		return traitSystem, values, nil
	default:
		return 0, nil, errs.Invalid(field, "%.40q is not a device; use one of %s",
			c.MatchValue, strings.Join(slices.Concat(devices, systems), ", "))
	}
}

func areAllAmong(values, allowed []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !slices.Contains(allowed, value) })
}
