package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
)

const (
	// dateTimeLayout is the format of an <input type="datetime-local">.
	dateTimeLayout = "2006-01-02T15:04"
	// maxSuggestedTags is how many tags the form and the list's filter suggest.
	maxSuggestedTags = 100
)

// linkFormData is what the template "link-fields" needs. It is the data of edit.html, and part of that of links.html.
type linkFormData struct {
	Link    *link.Link // The link that is being edited, or nil for a new link.
	Domains []link.Domain
	Tags    []string
}

func (d *Dashboard) loadLinkFormData(r *request, l *link.Link) (linkFormData, error) {
	domains, err := d.Domains.List(r.principal, paging.Request{Limit: paging.MaxLimit})
	if err != nil {
		return linkFormData{}, err
	}
	tags, err := d.Tags.Names(r.ctx, r.principal, maxSuggestedTags)
	if err != nil {
		return linkFormData{}, err
	}
	return linkFormData{Link: l, Domains: domains.Items, Tags: tags}, nil
}

// newLinkForm returns the edit form of a link, filled in with its current values.
func newLinkForm(l *link.Link, zone *time.Location) *form {
	options := l.Opts()
	f := newForm()
	f.Set("url", l.URL)
	f.Set("title", l.Title)
	f.Set("tags", strings.Join(l.Tags, ", "))
	f.Set("expiredUrl", options.ExpiredURL)
	f.setTime("expiresAt", l.ExpiresAt.In(zone))
	f.setTime("startsAt", options.StartsAt.In(zone))
	f.setCheckbox("disabled", l.Disabled)
	f.setCheckbox("locked", l.Locked)
	f.setCheckbox("forwardQuery", options.ForwardQuery)
	if options.MaxClicks > 0 {
		f.Set("maxClicks", strconv.FormatInt(options.MaxClicks, 10))
	}
	f.setRules(options.Rules)
	f.setSplit(options.Split)
	return f
}

func (f *form) setTime(name string, t time.Time) {
	if !t.IsZero() {
		f.Set(name, t.Format(dateTimeLayout))
	}
}

func (f *form) setCheckbox(name string, checked bool) {
	if checked {
		f.Set(name, "on")
	}
}

// changedFields returns the fields of a link whose inputs differ between two states of its form. The other fields are
// nil, so an edit preserves what a form cannot show exactly, such as the seconds of a time. For a new link, before is
// an empty form. currentTags are the tags that the link has.
func changedFields(before, after *form, currentTags []string) (links.Fields, error) {
	changed := func(name string) bool { return after.trimmed(name) != before.trimmed(name) }

	var fields links.Fields
	if target := after.targetWithUTM(); target != before.Get("url") {
		fields.URL = &target
	}
	if changed("title") {
		fields.Title = new(after.trimmed("title"))
	}
	if changed("tags") {
		fields.Tags = new(parseTags(after.Get("tags"), currentTags))
	}
	if changed("expiredUrl") {
		fields.ExpiredURL = new(after.urlValue("expiredUrl"))
	}
	if after.Get("password") != "" || after.Has("removePassword") {
		fields.Password = new(after.Get("password"))
	}
	if changed("disabled") {
		fields.Disabled = new(after.Has("disabled"))
	}
	if changed("locked") {
		fields.Locked = new(after.Has("locked"))
	}
	if changed("forwardQuery") {
		fields.ForwardQuery = new(after.Has("forwardQuery"))
	}
	if !sameRows(before, after, rulesTable) {
		fields.Rules = new(after.rules())
	}
	if !sameRows(before, after, splitTable) {
		fields.Split = new(after.split())
	}
	if changed("expiresAt") {
		expiresAt, err := after.parseTime("expiresAt")
		if err != nil {
			return links.Fields{}, err
		}
		fields.ExpiresAt = &expiresAt
	}
	if changed("startsAt") {
		startsAt, err := after.parseTime("startsAt")
		if err != nil {
			return links.Fields{}, err
		}
		fields.StartsAt = &startsAt
	}
	if changed("maxClicks") {
		maxClicks, err := after.parseMaxClicks()
		if err != nil {
			return links.Fields{}, err
		}
		fields.MaxClicks = &maxClicks
	}
	return fields, nil
}

// parseTags splits a comma-separated list of tags. A tag that was set through the API may itself contain commas, so
// consecutive items that spell one of currentTags are joined into that tag again.
func parseTags(text string, currentTags []string) []string {
	items := splitCommas(text)
	for _, tag := range currentTags {
		pieces := splitCommas(tag)
		if len(pieces) < 2 {
			continue
		}
		for i := 0; i+len(pieces) <= len(items); i++ {
			if slices.Equal(items[i:i+len(pieces)], pieces) {
				items = slices.Replace(items, i, i+len(pieces), tag)
			}
		}
	}
	return items
}

// parseTime reads a date with an optional time. An empty input gives the zero time. The time is in the zone that the
// form was shown in, which its hidden input "zone" names; the browser's zone cookie may have changed since.
func (f *form) parseTime(name string) (time.Time, error) {
	text := strings.Replace(f.trimmed(name), " ", "T", 1)
	if text == "" {
		return time.Time{}, nil
	}
	zone := loadZoneOrUTC(f.Get("zone"))
	for _, layout := range []string{dateTimeLayout, dateTimeLayout + ":05", time.DateOnly} {
		t, err := time.ParseInLocation(layout, text, zone)
		if err == nil && link.TimeInRange(t) {
			return t, nil
		}
	}
	return time.Time{}, errs.Invalid(name, "is not a date and time; write it as 2027-03-01 12:00")
}

// parseMaxClicks reads the click limit. An empty input gives 0, which means no limit. The service checks the range.
func (f *form) parseMaxClicks() (int64, error) {
	text := f.trimmed("maxClicks")
	if text == "" {
		return 0, nil
	}
	limit, _ := strconv.ParseInt(text, 10, 64) // Text that is not a number gives 0.
	if limit == 0 {
		return 0, links.InvalidMaxClicks()
	}
	return limit, nil
}

// targetWithUTM returns the form's target URL with the UTM parameters from the campaign inputs.
func (f *form) targetWithUTM() string {
	target := f.urlValue("url")
	if target == "" {
		return ""
	}
	for _, name := range []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"} {
		if value := f.trimmed(name); value != "" {
			target = setQueryParam(target, name, value)
		}
	}
	return target
}

// setQueryParam appends a parameter to the query of a URL, and removes any others of that name. Unlike url.Values, it
// keeps the order and the encoding of the remaining parameters.
func setQueryParam(target, name, value string) string {
	beforeFragment, fragment, hasFragment := strings.Cut(target, "#")
	base, query, _ := strings.Cut(beforeFragment, "?")
	params := slices.DeleteFunc(strings.Split(query, "&"), func(param string) bool {
		return param == "" || strings.HasPrefix(param, name+"=")
	})
	params = append(params, name+"="+url.QueryEscape(value))

	result := base + "?" + strings.Join(params, "&")
	if hasFragment {
		result += "#" + fragment
	}
	return result
}
