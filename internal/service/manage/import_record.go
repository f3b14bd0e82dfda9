package manage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Record is a link as a file describes it. Nothing in it is trusted.
type Record struct {
	Code    string    // empty for a generated one
	Kind    link.Kind // 0 for link.Imported
	Domain  string    // empty for the default domain; added if it is unknown
	Owner   *string   // nil if the file does not say, and empty for nobody; added if unknown
	Deleted bool      // only the code is kept
	// Exported says that an installation had the link. Its target may then be on a
	// domain that was registered after it.
	Exported bool
	// URLInFile is set if the file has a short URL in place of the final one. A stored
	// link that leads to either is the same link.
	URLInFile string

	URL, Title           string
	Tags                 []string
	CreatedAt, ExpiresAt time.Time
	Disabled, Locked     bool
	Options              link.Options
	Clicks, Spent        int64
}

// arrival checks a record, and adds its domain and owner if it passes. A refused
// record may still get an arrival, which only looks: a link that is here already
// is no failure, even if its target has been blocked since.
func (im *Importer) arrival(ctx context.Context, r *Record) (*sqldb.LinkImport, error) {
	l := &link.Link{
		Route:     link.Route{Code: r.Code, Kind: cmp.Or(r.Kind, link.Imported), Deleted: r.Deleted},
		CreatedAt: stored(cmp.Or(r.CreatedAt, im.begun)),
	}
	if r.Code == "" && !r.Deleted {
		l.Kind = link.Generated
	} else if err := checkCode(l); err != nil {
		return nil, err
	}

	if err := im.fill(l, r); err != nil {
		if r.Code == "" || im.m.place(l, r.Domain) != nil {
			return nil, err
		}
		l.URL = r.URL
		return &sqldb.LinkImport{Link: l, CheckOnly: true}, err
	}
	if err := im.settle(ctx, l, r); err != nil {
		return nil, err
	}
	if err := im.own(ctx, l, r.Owner); err != nil {
		return nil, err
	}
	if r.Code == "" {
		return &sqldb.LinkImport{Link: l, RowHash: markOf(l, r)}, nil
	}
	return &sqldb.LinkImport{Link: l}, nil
}

// checkCode allows any code that a visit could reach, since another product's rules are not ours.
func checkCode(l *link.Link) error {
	if l.Kind == link.Alias && link.Reserved(link.Fold(l.Code)) {
		return link.CheckImported(link.Fold(l.Code))
	}
	return link.CheckImported(l.Code)
}

// targetInFile returns the stored form of the target that the file gives.
func (r *Record) targetInFile(l *link.Link) string {
	if r.URLInFile == "" {
		return l.URL
	}
	target, _ := link.ParseTarget("", r.URLInFile) // a path is no link's target
	return cmp.Or(target.URL, l.URL)
}

// fill sets all but the link's code, domain and owner, through the checks of an edit.
func (im *Importer) fill(l *link.Link, r *Record) error {
	if r.Deleted {
		l.Locked = r.Locked
		return nil
	}
	o := &r.Options
	switch {
	case o.PasswordHash != "" && !auth.IsPasswordHash(o.PasswordHash):
		return errs.Invalid("passwordHash", "is not an argon2id hash as Atajo exports them; remove it, and set a password afterwards")
	case r.Clicks < 0 || r.Clicks > MaxMaxClicks || r.Spent < 0 || r.Spent > MaxMaxClicks:
		return errs.Invalid("clicks", "must be from 0 to %d", int64(MaxMaxClicks))
	}
	policy := *im.m.policy()
	if r.Exported {
		policy.Domains = nil
	}
	if err := im.m.apply(&policy, Fields{
		URL: &r.URL, Title: &r.Title, Tags: &r.Tags, ExpiresAt: &r.ExpiresAt, Disabled: &r.Disabled, Locked: &r.Locked,
		OptionFields: OptionFields{
			StartsAt: &o.StartsAt, MaxClicks: &o.MaxClicks, ExpiredURL: &o.ExpiredURL, ForwardQuery: &o.ForwardQuery,
			Rules: &o.Rules, Split: &o.Split, passwordHash: &o.PasswordHash,
		},
	}, l); err != nil {
		return err
	}
	l.Clicks, l.ImportedClicks = r.Clicks, r.Clicks
	if o.MaxClicks > 0 {
		l.Spent, l.Options.UsedUp = r.Spent, r.Spent >= o.MaxClicks
	}
	return nil
}

// markOf identifies a record that has no code. Marks are stored, so the result
// for a given record must never change. It leaves out the click total, which a
// later copy of the same file would have higher, and is never 0.
func markOf(l *link.Link, r *Record) int64 {
	o := l.Opts()
	text := fmt.Appendf(nil, "%d %q %q %q %q %d %d %d %d %t", l.Owner, l.DomainName, r.targetInFile(l), l.Title,
		slices.Sorted(slices.Values(l.Tags)), r.CreatedAt.Unix(), l.ExpiresAt.Unix(), o.StartsAt.Unix(), o.MaxClicks, l.Disabled)
	if l.Locked || o.ExpiredURL != "" || o.PasswordHash != "" || o.ForwardQuery || o.HasRulesOrSplit() {
		choices, _ := json.Marshal([]any{o.Rules, o.Split}) // in their stored form; strings and numbers cannot fail
		text = fmt.Appendf(text, " %t %q %q %t %s", l.Locked, o.ExpiredURL, o.PasswordHash, o.ForwardQuery, choices)
	}
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:])) | 1
}
