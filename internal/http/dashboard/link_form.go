package dashboard

import (
	"cmp"
	"fmt"
	"hash/crc32"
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
	// maxSuggestedTags is how many tags the form suggests.
	maxSuggestedTags = 100
	// passwordVersionInput changes with the link's password, which the form cannot show.
	passwordVersionInput = "passwordVersion"
	// ownerIDInput lets an edit notice that the link has been moved. It cannot move the link.
	ownerIDInput = "ownerId"
)

// linkFormData is what the template "link-fields" needs. It is the data of edit.html, and part of that of links.html.
type linkFormData struct {
	Link    *link.Link // The link that is being edited, or nil for a new link.
	Domains []link.Domain
	Tags    []string

	KnowsCountries bool
	CancelPath     string // Where "Cancel" leads from an edit.
}

func (d *Dashboard) loadLinkFormData(r *request, l *link.Link) (linkFormData, error) {
	domains, err := d.Domains.List(r.principal, paging.Request{Limit: paging.MaxLimit})
	if err != nil {
		return linkFormData{}, err
	}
	ownerName := r.selected.Name
	if l != nil {
		ownerName = l.OwnerName
	}
	tags, err := d.Tags.Names(r.ctx, r.principal, ownerName, maxSuggestedTags)
	if err != nil {
		return linkFormData{}, err
	}
	return linkFormData{Link: l, Domains: domains.Items, Tags: tags, KnowsCountries: d.Links.KnowsCountries()}, nil
}

// newLinkForm returns the edit form of a link, filled in with its current values.
func newLinkForm(l *link.Link, zone *time.Location) *form {
	options := l.Opts()
	f := newForm()
	f.Set(zoneInput, zone.String())
	f.Set(ownerIDInput, strconv.FormatInt(l.Owner, 10))
	f.Set("url", l.URL)
	f.Set("title", l.Title)
	f.Set("tags", strings.Join(l.Tags, ", "))
	f.Set("externalId", l.ExternalID)
	f.setTime("deleteAt", options.DeleteAt.In(zone))
	f.Set("expiredUrl", options.ExpiredURL)
	f.setTime("expiresAt", l.ExpiresAt.In(zone))
	f.setTime("startsAt", options.StartsAt.In(zone))
	f.setCheckbox("disabled", l.Disabled)
	f.setCheckbox("locked", l.Locked)
	f.setCheckbox("forwardQuery", options.ForwardQuery)
	f.setCheckbox("forwardPath", options.ForwardPath)
	f.setCheckbox("confirm", options.Confirm)
	if options.RedirectStatus != 0 {
		f.Set("redirectStatus", strconv.Itoa(options.RedirectStatus))
	}
	if options.MaxClicks > 0 {
		f.Set("maxClicks", strconv.FormatInt(options.MaxClicks, 10))
	}
	if options.PasswordHash != "" {
		// Without the salt, a checksum of the hash is of no use for guessing the password.
		f.Set(passwordVersionInput, fmt.Sprint(crc32.ChecksumIEEE([]byte(options.PasswordHash))))
	}
	f.setUTM(options.UTM)
	f.setRules(options.Rules)
	f.setSplit(options.Split)
	return f
}

// changedFields returns the fields of a link whose inputs differ between two states of its form. The other fields are
// nil, so an edit preserves what a form cannot show exactly, such as the seconds of a time. For a new link, before is
// an empty form. currentTags are the tags that the link has.
func changedFields(before, after *form, currentTags []string) (links.Fields, error) {
	changed := func(name string) bool { return after.trimmed(name) != before.trimmed(name) }

	var fields links.Fields
	if changed("url") {
		fields.URL = new(after.urlValue("url"))
	}
	if after.utm() != before.utm() {
		fields.UTM = new(after.utm())
	}
	if changed("title") {
		fields.Title = new(after.trimmed("title"))
	}
	if changed("externalId") {
		fields.ExternalID = new(after.trimmed("externalId"))
	}
	if changed("tags") {
		fields.Tags = new(parseTags(after.Get("tags"), currentTags))
	}
	if changed("expiredUrl") {
		fields.ExpiredURL = new(after.urlValue("expiredUrl"))
	}
	password := after.Get("password")
	if password != "" && after.isChecked("removePassword") {
		return links.Fields{}, errs.Invalid("password",
			"you have also ticked “Remove the password”; untick that to set this one, or empty this to remove it")
	}
	if password != "" || after.isChecked("removePassword") {
		fields.Password = &password
	}
	if changed("disabled") {
		fields.Disabled = new(after.isChecked("disabled"))
	}
	if changed("locked") {
		fields.Locked = new(after.isChecked("locked"))
	}
	if changed("forwardQuery") {
		fields.ForwardQuery = new(after.isChecked("forwardQuery"))
	}
	if changed("forwardPath") {
		fields.ForwardPath = new(after.isChecked("forwardPath"))
	}
	if changed("redirectStatus") {
		status, err := strconv.Atoi(cmp.Or(after.trimmed("redirectStatus"), "0"))
		if err != nil {
			return links.Fields{}, links.InvalidRedirectStatus()
		}
		fields.RedirectStatus = &status
	}
	if changed("confirm") {
		fields.Confirm = new(after.isChecked("confirm"))
	}
	if !sameRows(before, after, rulesTable) {
		fields.Rules = new(after.rules())
	}
	if !sameRows(before, after, splitTable) {
		fields.Split = new(after.split())
	}
	for _, input := range []struct {
		name  string
		field **time.Time
	}{{"expiresAt", &fields.ExpiresAt}, {"startsAt", &fields.StartsAt}, {"deleteAt", &fields.DeleteAt}} {
		if !changed(input.name) {
			continue
		}
		t, err := after.parseTime(input.name)
		if err != nil {
			return links.Fields{}, err
		}
		*input.field = &t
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

// utmInputs returns the inputs of the campaign, which are named after the parameters that visitors get.
func utmInputs() []string {
	return []string{"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"}
}

func (f *form) utm() link.UTM {
	return link.UTM{
		Source:   f.trimmed("utm_source"),
		Medium:   f.trimmed("utm_medium"),
		Campaign: f.trimmed("utm_campaign"),
		Term:     f.trimmed("utm_term"),
		Content:  f.trimmed("utm_content"),
	}
}

func (f *form) setUTM(utm link.UTM) {
	f.Set("utm_source", utm.Source)
	f.Set("utm_medium", utm.Medium)
	f.Set("utm_campaign", utm.Campaign)
	f.Set("utm_term", utm.Term)
	f.Set("utm_content", utm.Content)
}
