package links

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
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
}

// SelectsAll reports whether the criteria leave no link out.
func (c Criteria) SelectsAll() bool {
	return len(c.tags()) == 0 && cmp.Or(c.ExternalID, c.Opened, c.CreatedFrom, c.CreatedTo) == ""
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
	if !slices.Contains([]string{"", "true", "false"}, c.Opened) {
		return errs.Invalid("opened", "%.80q is neither true nor false", c.Opened)
	}
	if c.Opened != "" {
		filter.Opened = new(c.Opened == "true")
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
