package stats

import (
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
)

// languageTag matches a language tag in lower case. Its groups are the primary subtag, and the rest.
var languageTag = regexp.MustCompile(`^([a-z]{2,8})([-_][a-z0-9_-]+)?$`)

// recordedNames returns the recorded names that one value of the dimension's filter selects.
func (d Dimension) recordedNames(value string) ([]string, error) {
	isUTM := d.EmptyName == None
	switch {
	case value == Other:
		return nil, errs.Invalid(d.Filter, "%s stands for many values, and cannot be selected; name one of them", Other)
	case value == Unknown && (d.ID == click.Referrers || d.ID == click.BotNames):
		return []string{Unknown}, nil // In these two it is recorded, and the empty name means something else.
	case value == d.EmptyName:
		return []string{"", value}, nil // A visitor can also send this very text as a UTM value.
	case isUTM:
		return []string{click.CleanUTM(value)}, nil
	case value == Direct || value == None || value == Unknown:
		return nil, errs.Invalid(d.Filter, "is never %s; the clicks without a value are %s", value, d.EmptyName)
	}
	name, err := d.normalize(value)
	return []string{name}, err
}

// normalize returns a value in the spelling in which it is recorded.
func (d Dimension) normalize(value string) (string, error) {
	switch d.ID {
	case click.Referrers:
		return d.normalizeReferrer(value)
	case click.Countries:
		return d.normalizeCountry(value)
	case click.Languages:
		return d.normalizeLanguage(value)
	case click.Devices:
		return d.oneOf(visitor.Devices(), value)
	case click.Systems:
		return d.oneOf(visitor.Systems(), value)
	case click.Browsers:
		// A newer parser of user agents may know more browsers, so any other name is taken as it is.
		name, _ := matchAnyCase(visitor.Browsers(), value)
		return name, nil
	default:
		return value, nil
	}
}

// normalizeReferrer accepts a host, or a URL of which only the host counts.
func (d Dimension) normalizeReferrer(value string) (string, error) {
	host := visitor.ReferrerHost(value)
	if host == Unknown && !strings.Contains(value, "://") {
		host = visitor.ReferrerHost("https://" + value)
	}
	if host == Unknown {
		return "", errs.Invalid(d.Filter,
			"%.80q is not a host name in ASCII, such as news.example.org; other referrers count as %s", value, Unknown)
	}
	return host, nil
}

func (d Dimension) normalizeCountry(value string) (string, error) {
	code := visitor.CountryCode(value)
	if code == "" {
		return "", errs.Invalid(d.Filter, "%.80q is not a country; use two letters, such as DE, or %s", value, Unknown)
	}
	return code, nil
}

func (d Dimension) normalizeLanguage(value string) (string, error) {
	match := languageTag.FindStringSubmatch(strings.ToLower(value))
	if match == nil {
		return "", errs.Invalid(d.Filter, "%.80q is not a language; use a code such as de, or %s", value, Unknown)
	}
	primary, rest := match[1], match[2]
	if rest != "" {
		return "", errs.Invalid(d.Filter,
			"clicks have a language but not its variant; write %.80q as %s", value, primary)
	}
	return primary, nil
}

func (d Dimension) oneOf(names []string, value string) (string, error) {
	name, ok := matchAnyCase(names, value)
	if !ok {
		return "", errs.Invalid(d.Filter, "%.80q never occurs; use %s or %s", value, strings.Join(names, ", "), Unknown)
	}
	return name, nil
}

// matchAnyCase returns the name that equals value apart from case. If there is none, it returns value and false.
func matchAnyCase(names []string, value string) (string, bool) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, value) })
	if i < 0 {
		return value, false
	}
	return names[i], true
}
