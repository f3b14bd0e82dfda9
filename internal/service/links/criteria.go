package links

import (
	"cmp"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
)

// Criteria are the filters that lists and exports share, as a user writes them. An empty one selects all links.
type Criteria struct {
	Tags       []string // A link must have all of them.
	ExternalID string
	Opened     string // "true" or "false": whether a person has clicked the link
	// CreatedFrom and CreatedTo are times or dates. A time in CreatedTo is exclusive, and a date includes its day.
	CreatedFrom, CreatedTo string
	Zone                   string // of those dates; UTC if empty

	// These two are for admins.
	Anonymous string // "true" or "false": whether the link has no owner
	Maker     string
}

// SelectsAll reports whether the criteria leave no link out.
func (c Criteria) SelectsAll() bool {
	return len(c.tags()) == 0 && cmp.Or(c.ExternalID, c.Opened, c.CreatedFrom, c.CreatedTo, c.Anonymous, c.Maker) == ""
}

// tags returns the tags trimmed, without the empty ones that a form sends.
func (c Criteria) tags() []string {
	var tags []string
	for _, tag := range c.Tags {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Apply checks the criteria, and sets on a filter those that are given.
func (c Criteria) Apply(filter *sqldb.LinkFilter) error {
	tags := c.tags()
	if len(tags) > MaxTags {
		return errs.Invalid("tag", "is given %d times, and a link has at most %d tags", len(tags), MaxTags)
	}
	for _, tag := range tags {
		if err := validate.Line("tag", tag, MaxTagLength); err != nil {
			return err
		}
	}
	if len(tags) > 0 {
		filter.WithTags = sqldb.TagSet{Names: tags, All: true}
	}

	if err := validate.Line("externalId", c.ExternalID, MaxExternalIDLength); err != nil {
		return err
	}
	filter.ExternalID = c.ExternalID
	var err error
	filter.Opened, err = ParseBoolFilter("opened", c.Opened)
	if err != nil {
		return err
	}
	filter.Anonymous, err = ParseBoolFilter("anonymous", c.Anonymous)
	if err != nil {
		return err
	}
	if c.Maker != "" {
		filter.Maker, err = link.ParseMaker(c.Maker)
		if err != nil {
			return err
		}
	}

	start, end, err := stats.ParseBounds("createdFrom", c.CreatedFrom, "createdTo", c.CreatedTo, c.Zone)
	if err != nil {
		return err
	}
	// The filter's ends are both inclusive, and in whole milliseconds.
	if c.CreatedFrom != "" {
		filter.CreatedFrom = StoredTime(start.Add(time.Millisecond - time.Nanosecond))
	}
	if c.CreatedTo != "" {
		filter.CreatedTo = StoredTime(end.Add(-time.Nanosecond))
	}
	return nil
}

// ParseBoolFilter reads a filter that is "true" or "false". It returns nil for an empty one.
func ParseBoolFilter(field, text string) (*bool, error) {
	switch text {
	case "":
		return nil, nil
	case "true", "false":
		return new(text == "true"), nil
	default:
		return nil, errs.Invalid(field, "%.80q is neither true nor false", text)
	}
}
