package links

import (
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/core/validate"
)

// UTMFields change single UTM values of a link. A nil field stays as it is, and one that points to "" is cleared.
type UTMFields struct {
	Source   *string
	Medium   *string
	Campaign *string
	Term     *string
	Content  *string
}

// applyUTM sets the UTM values that the fields give, and then trims and checks all of them.
func applyUTM(fields OptionFields, utm *link.UTM) error {
	setIfGiven(utm, fields.UTM)
	for _, v := range []struct {
		field         string
		value, change *string
	}{
		{"utm.source", &utm.Source, fields.UTMValues.Source},
		{"utm.medium", &utm.Medium, fields.UTMValues.Medium},
		{"utm.campaign", &utm.Campaign, fields.UTMValues.Campaign},
		{"utm.term", &utm.Term, fields.UTMValues.Term},
		{"utm.content", &utm.Content, fields.UTMValues.Content},
	} {
		setIfGiven(v.value, v.change)
		*v.value = strings.TrimSpace(*v.value)
		if err := validate.Line(v.field, *v.value, MaxUTMLength); err != nil {
			return err
		}
	}
	return nil
}
