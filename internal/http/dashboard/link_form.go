package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// localTime is the layout of a datetime-local input.
const localTime = "2006-01-02T15:04"

// formOf returns a link's form as it is before anybody types.
func formOf(l *link.Link, zone *time.Location) *form {
	f, o := &form{Values: url.Values{}}, l.Opts()
	for name, t := range map[string]time.Time{"expiresAt": l.ExpiresAt, "startsAt": o.StartsAt} {
		if !t.IsZero() {
			f.Set(name, t.In(zone).Format(localTime))
		}
	}
	for name, on := range map[string]bool{"disabled": l.Disabled, "locked": l.Locked, "forwardQuery": o.ForwardQuery} {
		if on {
			f.Set(name, "on")
		}
	}
	if o.MaxClicks > 0 {
		f.Set("maxClicks", strconv.FormatInt(o.MaxClicks, 10))
	}
	f.Set("url", l.URL)
	f.Set("title", l.Title)
	f.Set("tags", strings.Join(l.Tags, ", "))
	f.Set("expiredUrl", o.ExpiredURL)
	f.setRows("rules", ruleRows(o.Rules))
	f.setRows("split", sideRows(o.Split))
	return f
}

// changes returns the fields in which f differs from before. So an edit leaves
// alone what a form cannot show exactly, such as the seconds of a time. The link has those tags now.
func (f *form) changes(before *form, tags []string, zone *time.Location) (fields links.Fields, err error) {
	changed := func(name string) bool { return f.text(name) != before.text(name) }
	if target := f.target(); target != before.Get("url") {
		fields.URL = &target
	}
	if changed("title") {
		fields.Title = new(f.text("title"))
	}
	if changed("tags") {
		fields.Tags = new(rejoin(f.list("tags"), tags))
	}
	if changed("expiredUrl") {
		fields.ExpiredURL = new(link.WithScheme(f.text("expiredUrl")))
	}
	if f.Get("password") != "" || f.Has("removePassword") {
		fields.Password = new(f.Get("password"))
	}
	for name, field := range map[string]**bool{"disabled": &fields.Disabled, "locked": &fields.Locked, "forwardQuery": &fields.ForwardQuery} {
		if changed(name) {
			*field = new(f.Has(name))
		}
	}
	for name, field := range map[string]**time.Time{"expiresAt": &fields.ExpiresAt, "startsAt": &fields.StartsAt} {
		if changed(name) {
			if *field, err = f.time(name, zone); err != nil {
				return fields, err
			}
		}
	}
	if changed("maxClicks") {
		limit, _ := strconv.ParseInt(f.text("maxClicks"), 10, 64)
		if fields.MaxClicks = &limit; limit == 0 && f.text("maxClicks") != "" {
			return fields, links.InvalidMaxClicks()
		}
	}
	if rows := f.rows("rules"); !slices.EqualFunc(rows, before.rows("rules"), slices.Equal) {
		fields.Rules = new(f.rules(len(rows)))
	}
	if rows := f.rows("split"); !slices.EqualFunc(rows, before.rows("split"), slices.Equal) {
		fields.Split = new(f.sides(len(rows)))
	}
	return fields, nil
}

// rejoin makes whole again those of the tags that were split at their commas.
func rejoin(parts, tags []string) []string {
	for _, tag := range tags {
		pieces := splitList(tag)
		for i := 0; len(pieces) > 1 && i+len(pieces) <= len(parts); i++ {
			if slices.Equal(parts[i:i+len(pieces)], pieces) {
				parts = slices.Replace(parts, i, i+len(pieces), tag)
			}
		}
	}
	return parts
}

func (f *form) time(name string, zone *time.Location) (*time.Time, error) {
	if f.text(name) == "" {
		return &time.Time{}, nil
	}
	for _, layout := range []string{localTime, localTime + ":05", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(f.text(name), " ", "T", 1), zone); err == nil && link.TimeInRange(t) {
			return &t, nil
		}
	}
	return nil, errs.Invalid(name, "is not a date and time; write it as 2027-03-01 12:00")
}

// target returns the URL with the campaign's parameters, which replace any of the same name.
func (f *form) target() string {
	target := link.WithScheme(f.text("url"))
	for _, name := range []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"} {
		value := f.text(name)
		if value == "" || target == "" {
			continue
		}
		rest, fragment, hasFragment := strings.Cut(target, "#")
		base, query, _ := strings.Cut(rest, "?")
		others := slices.DeleteFunc(strings.Split(query, "&"), func(p string) bool { return p == "" || strings.HasPrefix(p, name+"=") })
		if target = base + "?" + strings.Join(append(others, name+"="+url.QueryEscape(value)), "&"); hasFragment {
			target += "#" + fragment
		}
	}
	return target
}
