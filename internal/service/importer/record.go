package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/lib/cowmap"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// Record is a link as a file describes it. Nothing in it is trusted.
type Record struct {
	Code    string    // empty to generate one
	Kind    link.Kind // 0 for link.Imported
	Domain  string    // empty for the default domain; an unknown one is added
	Owner   *string   // nil if the file does not say, and empty for nobody; an unknown one is added
	Deleted bool      // only the code is imported, to keep it reserved

	OwnerType OwnerType
	CreatedBy string // empty if the file does not say, and audit.AnonymousActor for nobody

	// Exported says that the record comes from an Atajo export. Its target may then be on one of our own domains,
	// which was registered after the link was made. It may also repeat its scheme, which earlier releases accepted.
	Exported bool
	// URLInFile is set if the file has a short URL where URL has the final one. An existing link that leads to
	// either counts as the same link.
	URLInFile string

	URL        string
	Title      string
	ExternalID string
	Tags       []string
	CreatedAt  time.Time
	ExpiresAt  time.Time
	Disabled   bool
	Locked     bool
	Options    link.Options
	Clicks     int64
	Spent      int64 // the clicks that count against Options.MaxClicks
}

// prepare checks a record, adds its domain and owner if they are new, and sets the row to store.
//
// For a rejected record it may set a row that is marked CheckOnly. That row finds out whether the link is here already,
// which is no failure, even if its target has been blocked since.
func (im *Import) prepare(ctx context.Context, p *pendingRecord) error {
	if im.isRestricted {
		if p.record.Deleted {
			return errs.Forbidden("only an admin can import a deleted code")
		}
		p.record, p.warnings = im.restrict(p.record)
	}
	if err := im.applyPastDeletion(p); err != nil {
		return err
	}
	record := p.record
	l := &link.Link{
		Route:     link.Route{Code: record.Code, Kind: cmp.Or(record.Kind, link.Imported), Deleted: record.Deleted},
		CreatedAt: links.StoredTime(cmp.Or(record.CreatedAt, im.startedAt)),
	}
	if record.Code == "" && !record.Deleted {
		l.Kind = link.Generated
	} else if err := validateCode(l); err != nil {
		return err
	}

	if err := im.setFields(l, record); err != nil {
		if record.Code != "" && im.to.Validator.SetDomain(l, record.Domain) == nil {
			l.URL = record.URL
			p.row = &sqldb.LinkImport{Link: l, CheckOnly: true}
		}
		return err
	}
	if err := im.setDomain(ctx, l, record); err != nil {
		return err
	}
	if im.isRestricted {
		// A dry run's own database has none of the existing links.
		if err := links.CheckForwardedPath(ctx, im.service.destination.DB, im.principal, "code", l); err != nil {
			return err
		}
	}
	warning, err := im.setOwner(ctx, l, record)
	if err != nil {
		return err
	}
	if warning != "" {
		p.warnings = append(p.warnings, warning)
	}
	p.row = &sqldb.LinkImport{Link: l, By: audit.ActorOf(im.principal)}
	if record.Code == "" {
		p.row.RowHash = rowHash(l, record)
	}
	return nil
}

// applyPastDeletion handles a link whose deleteAt has passed. An admin's import reserves its code, as the deletion
// would have. Any other such record is rejected.
func (im *Import) applyPastDeletion(p *pendingRecord) error {
	record := p.record
	route := link.Route{Options: &record.Options, Locked: record.Locked}
	if record.Deleted || !route.IsDueForDeletion(time.Now()) {
		return nil
	}
	if im.isRestricted || record.Code == "" {
		return errs.Invalid("deleteAt", "has passed, so the link is not imported; give a later time or none")
	}
	record.Deleted = true
	p.warnings = append(p.warnings, "its deleteAt has passed, so only the code is imported, as a deleted one")
	return nil
}

// validateCode allows any code that a visit could reach, since other shorteners have other rules for aliases.
func validateCode(l *link.Link) error {
	// An alias matches in any case, so it must not be a reserved path in any case.
	if folded := link.Fold(l.Code); l.Kind == link.Alias && link.Reserved(folded) {
		return link.CheckImported(folded)
	}
	return link.CheckImported(l.Code)
}

// setFields sets everything but the link's code, domain and owner, with the same checks as an edit.
func (im *Import) setFields(l *link.Link, record *Record) error {
	if record.Deleted {
		l.Locked = record.Locked
		return nil
	}
	if err := record.validate(); err != nil {
		return err
	}
	if im.isRestricted {
		if err := validateRestricted(record); err != nil {
			return err
		}
	}
	policy := *im.to.Caches.Policy()
	if record.Exported {
		policy.Domains = cowmap.Map[string, *link.Domain]{}
		policy.FromExport = true
	}
	if err := im.to.Validator.Apply(&policy, record.fields(), &record.Options.PasswordHash, l); err != nil {
		return err
	}
	l.Clicks = record.Clicks
	l.ImportedClicks = record.Clicks
	if limit := record.Options.MaxClicks; limit > 0 {
		l.Spent = record.Spent
		l.Options.Exhausted = record.Spent >= limit
	}
	return nil
}

// validate checks the parts of a record that an edit cannot set.
func (r *Record) validate() error {
	if hash := r.Options.PasswordHash; hash != "" && !auth.IsPasswordHash(hash) {
		return errs.Invalid("passwordHash",
			"is not an argon2id hash as Atajo exports them; remove it, and set a password afterwards")
	}
	if min(r.Clicks, r.Spent) < 0 || max(r.Clicks, r.Spent) > links.MaxClickLimit {
		return errs.Invalid("clicks", "must be from 0 to %d", int64(links.MaxClickLimit))
	}
	return validate.Line("createdBy", r.CreatedBy, accounts.MaxNameLength)
}

func (r *Record) fields() links.Fields {
	return links.Fields{
		URL:        &r.URL,
		Title:      &r.Title,
		ExternalID: &r.ExternalID,
		Tags:       &r.Tags,
		ExpiresAt:  &r.ExpiresAt,
		Disabled:   &r.Disabled,
		Locked:     &r.Locked,
		OptionFields: links.OptionFields{
			StartsAt:     &r.Options.StartsAt,
			DeleteAt:     &r.Options.DeleteAt,
			MaxClicks:    &r.Options.MaxClicks,
			ExpiredURL:   &r.Options.ExpiredURL,
			ForwardQuery: &r.Options.ForwardQuery,
			Confirm:      &r.Options.Confirm,
			Rules:        &r.Options.Rules,
			Split:        &r.Options.Split,
			UTM:          &r.Options.UTM,

			ForwardPath:    &r.Options.ForwardPath,
			RedirectStatus: &r.Options.RedirectStatus,
		},
	}
}

// targetInFile returns the stored form of the target as the file gives it. l is the record's link.
func (r *Record) targetInFile(l *link.Link) string {
	if r.URLInFile == "" {
		return l.URL
	}
	target, _ := link.ParseTarget("", r.URLInFile) // fails for a bare path, which no link has as its target
	return cmp.Or(target.URL, l.URL)
}

// leadsTo reports whether the record's link l, if a visit adds no path, leads to the target of an existing link.
func (r *Record) leadsTo(l *link.Link, target string) bool {
	return target == l.URL || target == r.targetInFile(l) || target == link.EscapePathPlaceholder(l.URL) ||
		(l.Opts().ForwardPath && target == link.WithoutPathPlaceholder(l.URL))
}

// rowHash identifies a record that has no code, so that a second import of the file finds its link. The hash is
// stored, so its value for a given record must never change. It leaves out the click total, which is higher in a
// later copy of the same file, and forwardPath and redirectStatus, whose columns a file may have had before they were
// read. It is never 0.
func rowHash(l *link.Link, record *Record) int64 {
	o := l.Opts()
	tags := slices.Sorted(slices.Values(l.Tags))
	text := fmt.Appendf(nil, "%d %q %q %q %q %d %d %d %d %t",
		l.Owner, l.DomainName, link.EscapePathPlaceholder(record.targetInFile(l)), l.Title, tags,
		record.CreatedAt.Unix(), l.ExpiresAt.Unix(), o.StartsAt.Unix(), o.MaxClicks, l.Disabled)
	if l.Locked || o.ExpiredURL != "" || o.PasswordHash != "" || o.ForwardQuery || o.HasRulesOrSplit() {
		rulesAndSplit := hashedRulesAndSplit(o)
		text = fmt.Appendf(text, " %t %q %q %t %s",
			l.Locked, link.EscapePathPlaceholder(o.ExpiredURL), o.PasswordHash, o.ForwardQuery, rulesAndSplit)
	}
	if utm := o.UTM; !utm.IsZero() {
		text = fmt.Appendf(text, " utm %q %q %q %q %q", utm.Source, utm.Medium, utm.Campaign, utm.Term, utm.Content)
	}
	if o.Confirm {
		text = append(text, " confirm"...)
	}
	if l.ExternalID != "" || !o.DeleteAt.IsZero() {
		text = fmt.Appendf(text, " externalId %q deleteAt %d", l.ExternalID, o.DeleteAt.Unix())
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:])) | 1
}

// hashedRulesAndSplit returns the rules and the split as rowHash covers them.
func hashedRulesAndSplit(o link.Options) []byte {
	rules := slices.Clone(o.Rules)
	for i := range rules {
		rules[i].URL = link.EscapePathPlaceholder(rules[i].URL)
	}
	split := slices.Clone(o.Split)
	for i := range split {
		split[i].URL = link.EscapePathPlaceholder(split[i].URL)
	}
	text, _ := json.Marshal([]any{rules, split}) // strings and numbers cannot fail
	return text
}
