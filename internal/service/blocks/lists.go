package blocks

import (
	"context"
	"io"
	"regexp"
	"runtime/debug"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// A download that was cut off can reach Atajo as a complete upload. These are the sizes from which a list is guarded
// against that. Smaller ones are often kept by hand, and change freely.
const (
	// A list of this size may not lose nine tenths of its entries.
	minEntriesForShrinkGuard = 1000
	// A list of this size may not be replaced by a text that has signs of a failed download.
	minEntriesForGuards = 100
)

// minEntriesToFreeMemory is the size from which loading a list leaves tens of megabytes of garbage.
const minEntriesToFreeMemory = 100_000

var listNamePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// Lists returns a page of the blocklists, by name.
func (s *Service) Lists(
	ctx context.Context, p auth.Principal, request paging.Request,
) (paging.Page[sqldb.Blocklist], error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return paging.Page[sqldb.Blocklist]{}, err
	}
	list := paging.List[sqldb.Blocklist, string]{
		Name: "blocklists",
		Key:  func(b sqldb.Blocklist) string { return b.Name },
		Fetch: func(after string, limit int) ([]sqldb.Blocklist, error) {
			if err := validate.Line("cursor", after, maxCursorLength); err != nil {
				return nil, err
			}
			return s.db.Blocklists.List(ctx, after, limit)
		},
	}
	return list.Page(request)
}

// GetList returns a blocklist.
func (s *Service) GetList(ctx context.Context, p auth.Principal, name string) (sqldb.Blocklist, error) {
	name, err := authorizeList(p, name)
	if err != nil {
		return sqldb.Blocklist{}, err
	}
	return s.db.Blocklists.Find(ctx, name)
}

// RemoveList removes a blocklist with all of its entries.
func (s *Service) RemoveList(ctx context.Context, p auth.Principal, name string) error {
	name, err := authorizeList(p, name)
	if err != nil {
		return err
	}
	if err := s.db.Blocklists.Remove(ctx, audit.ActorOf(p), name); err != nil {
		return err
	}
	return s.caches.PolicyChanged(ctx)
}

// LoadList creates a blocklist from a text, or replaces all of its entries. Bad lines are reported in the result.
//
// Nothing changes if the text has no entry, or cannot be read to its end. A text that looks cut off is refused with a
// conflict, unless force is true.
func (s *Service) LoadList(
	ctx context.Context, p auth.Principal, name string, text io.Reader, force bool,
) (sqldb.Blocklist, error) {
	name, err := authorizeList(p, name)
	if err != nil {
		return sqldb.Blocklist{}, err
	}
	select {
	case s.loading <- struct{}{}:
		defer func() { <-s.loading }()
	case <-ctx.Done():
		return sqldb.Blocklist{}, ctx.Err()
	}

	read, err := readList(ctx, text)
	if err != nil {
		return sqldb.Blocklist{}, err
	}
	check := func(before, after sqldb.Blocklist) error {
		if force {
			return nil
		}
		return checkNotCutOff(before, after, read.endsInURL)
	}
	list, err := s.db.Blocklists.Replace(ctx, audit.ActorOf(p), name, &read.upload, check)
	if err != nil {
		return sqldb.Blocklist{}, err
	}
	err = s.caches.PolicyChanged(ctx)
	if list.Entries >= minEntriesToFreeMemory {
		debug.FreeOSMemory()
	}
	return list, err
}

func checkNotCutOff(before, after sqldb.Blocklist, endsInURL bool) error {
	const mend = "nothing was changed; load it again, with force if it is complete"
	shrinks := after.Entries < before.Entries
	endsInsideLine := before.EndsInNewline && !after.EndsInNewline
	switch {
	case before.Entries < minEntriesForGuards:
		return nil
	case before.Entries >= minEntriesForShrinkGuard && after.Entries < before.Entries/10:
		return errs.Conflict("", "the upload looks cut off, as it would shrink %s from %d entries to %d; %s",
			before.Name, before.Entries, after.Entries, mend)
	case shrinks && after.ErrorCount >= after.Entries:
		return errs.Conflict("", "the upload looks like an error page, as it has as many bad lines as entries, "+
			"and would shrink %s from %d entries to %d; %s", before.Name, before.Entries, after.Entries, mend)
	case endsInsideLine && (shrinks || endsInURL):
		return errs.Conflict("", "the upload looks cut off, as it ends inside a line, unlike the last one of %s; %s",
			before.Name, mend)
	default:
		return nil
	}
}

// authorizeList checks that a principal may manage blocklists, and returns the stored form of a list's name.
func authorizeList(p auth.Principal, name string) (string, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return "", err
	}
	stored := strings.ToLower(strings.TrimSpace(name))
	if !listNamePattern.MatchString(stored) {
		return "", errs.Invalid("name", "%.80q cannot name a blocklist; use up to 64 letters, digits, dots, "+
			"hyphens and underscores, and begin with a letter or a digit", name)
	}
	return stored, nil
}
