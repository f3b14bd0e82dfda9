package links

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/service/domains"
)

// Validator checks fields and sets them on a link. Creates, edits and imports all use it. It checks no permission
// and stores nothing.
type Validator struct {
	domains     *domains.Service
	noCountries bool
}

// NewValidator returns a Validator. noCountries says that the server cannot tell a visitor's country.
func NewValidator(domains *domains.Service, noCountries bool) *Validator {
	return &Validator{domains: domains, noCountries: noCountries}
}

// SetDomain puts a new link on the named domain. An empty name means the default domain.
func (v *Validator) SetDomain(l *link.Link, name string) error {
	domain, err := v.domains.Lookup(name)
	if err != nil {
		return errs.Invalid("domain", "%s; an admin must add it first", err)
	}
	l.Domain = domain.ID
	if domain.ID != link.DefaultDomain {
		l.DomainName = domain.Name
	}
	return nil
}

// Apply checks the fields and sets them on l. After an error, l may be partly changed.
//
// Hashing is slow, so Apply does not read fields.Password. The caller passes its hash instead: nil keeps the link's
// password, and "" removes it.
func (v *Validator) Apply(policy *link.Policy, fields Fields, passwordHash *string, l *link.Link) (err error) {
	targets := &targetCleaner{domains: v.domains, policy: policy, before: l.Route}
	if fields.URL != nil {
		l.URL, err = targets.clean("url", *fields.URL)
		if err != nil {
			return err
		}
	}
	if fields.Title != nil {
		if err := validate.Line("title", *fields.Title, MaxTitleLength); err != nil {
			return err
		}
		l.Title = *fields.Title
	}
	if fields.ExternalID != nil {
		if err := validateExternalID(*fields.ExternalID); err != nil {
			return err
		}
		l.ExternalID = *fields.ExternalID
	}
	if fields.Tags != nil {
		l.Tags, err = cleanTags(*fields.Tags)
		if err != nil {
			return err
		}
	}
	if fields.ExpiresAt != nil {
		l.ExpiresAt = StoredTime(*fields.ExpiresAt)
	}
	setIfGiven(&l.Disabled, fields.Disabled)
	setIfGiven(&l.Locked, fields.Locked)
	enables := fields.Disabled != nil && !*fields.Disabled
	if enables && l.Locked && fields.Locked == nil {
		return errs.Invalid("disabled", "the link is locked, which disables it; unlock it too")
	}

	options := l.Opts()
	setIfGiven(&options.PasswordHash, passwordHash)
	if err := applyOptions(targets, fields.OptionFields, &options); err != nil {
		return err
	}
	l.SetOptions(options)
	if err := validatePathPlaceholders(l); err != nil {
		return err
	}
	return validateSchedule(fields, l)
}

func applyOptions(targets *targetCleaner, fields OptionFields, options *link.Options) (err error) {
	setIfGiven(&options.ForwardQuery, fields.ForwardQuery)
	setIfGiven(&options.ForwardPath, fields.ForwardPath)
	setIfGiven(&options.Confirm, fields.Confirm)
	if fields.RedirectStatus != nil {
		options.RedirectStatus, err = cleanRedirectStatus(*fields.RedirectStatus)
		if err != nil {
			return err
		}
	}
	if fields.StartsAt != nil {
		options.StartsAt = StoredTime(*fields.StartsAt)
	}
	if fields.DeleteAt != nil {
		options.DeleteAt = StoredTime(*fields.DeleteAt)
	}
	setIfGiven(&options.MaxClicks, fields.MaxClicks)
	if options.MaxClicks < 0 || options.MaxClicks > MaxClickLimit {
		return InvalidMaxClicks()
	}
	if fields.ExpiredURL != nil {
		options.ExpiredURL, err = targets.cleanOptional("expiredUrl", *fields.ExpiredURL)
		if err != nil {
			return err
		}
	}
	if err := applyUTM(fields, &options.UTM); err != nil {
		return err
	}
	if fields.Rules != nil {
		options.Rules, err = cleanRules(targets, *fields.Rules)
		if err != nil {
			return err
		}
	}
	if fields.Split != nil {
		options.Split, err = cleanSplit(targets, *fields.Split)
	}
	return err
}

// cleanRedirectStatus returns 0 for the default, so that a link that asks for it stays a plain one.
func cleanRedirectStatus(status int) (int, error) {
	if status == 0 || status == link.Found {
		return 0, nil
	}
	if !link.IsRedirectStatus(status) {
		return 0, InvalidRedirectStatus()
	}
	return status, nil
}

// validateSchedule rejects a link that ends before it starts. The error names the field that the request set.
func validateSchedule(fields Fields, l *link.Link) error {
	start := l.Opts().StartsAt
	if deleteAt := l.Opts().DeleteAt; !deleteAt.IsZero() && !start.Before(deleteAt) {
		if fields.DeleteAt == nil {
			return errs.Invalid("startsAt", "is not before the link's deletion, so the link would never work")
		}
		return errs.Invalid("deleteAt", "is not after the link's start, so the link would never work")
	}
	if start.IsZero() || l.ExpiresAt.IsZero() || start.Before(l.ExpiresAt) {
		return nil
	}
	if fields.StartsAt == nil {
		return errs.Invalid("expiresAt", "is not after the link's start, so the link would never work")
	}
	return errs.Invalid("startsAt", "is not before the link's expiry, so the link would never work")
}

// rejectIneffective rejects a change that no visit could ever notice. For a new link, before is empty. Imports do not
// call it, because they must keep whatever a link has.
func (v *Validator) rejectIneffective(policy *link.Policy, fields Fields, before, after *link.Link) error {
	// A blocked url stops the whole link, so replacing that does have an effect, even under a split.
	changesURL := after.URL != before.URL && !policy.Blocks(before.URL)
	if changesURL && len(after.Opts().Split) > 0 && fields.Split == nil {
		return errs.Invalid("url",
			"gets no visits, because the link's split takes them all; change the split too, or remove it")
	}
	if !v.noCountries {
		return nil
	}
	for i, rule := range after.Opts().Rules {
		existed := slices.ContainsFunc(before.Opts().Rules, func(old link.Rule) bool {
			return slices.Equal(old.If.Country, rule.If.Country)
		})
		if len(rule.If.Country) > 0 && !existed {
			return errs.Invalid(fmt.Sprintf("rules[%d].if.country", i),
				"could never hold, because this server knows no visitor's country; "+
					"start it with --geoip or --country-header")
		}
	}
	return nil
}

// rejectPastDeletion rejects a new deleteAt that has passed, since a mistyped year would destroy the link and its
// clicks at once. For a new link, before is empty.
func rejectPastDeletion(before, after *link.Link) error {
	at := after.Opts().DeleteAt
	if at.IsZero() || at.Equal(before.Opts().DeleteAt) || at.After(time.Now()) {
		return nil
	}
	return errs.Invalid("deleteAt", "is in the past, so the link would be deleted at once; give a later time or none")
}

// validateExternalID rejects white space at the ends, which forms and spreadsheets drop, so that the ID would change.
func validateExternalID(id string) error {
	if id != strings.TrimSpace(id) {
		return errs.Invalid("externalId", "begins or ends with white space; remove it")
	}
	return validate.Line("externalId", id, MaxExternalIDLength)
}

// cleanTags trims the tags and drops repeats. It keeps their order.
func cleanTags(raw []string) ([]string, error) {
	if len(raw) > MaxTags {
		return nil, errs.Invalid("tags", "there are %d; a link takes at most %d", len(raw), MaxTags)
	}
	var tags []string
	for _, tag := range raw {
		tag = strings.TrimSpace(tag)
		if tag == "" {
			return nil, errs.Invalid("tags", "one is empty; leave it out")
		}
		if err := validate.Line("tags", tag, MaxTagLength); err != nil {
			return nil, err
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
