package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// Format is the file format of an export.
type Format string

// These are the formats of an export. Both can be imported, but only JSON Lines holds all data.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// ContentType returns the format's media type.
func (f Format) ContentType() string {
	if f == CSV {
		return "text/csv; charset=utf-8"
	}
	return "application/jsonl"
}

// Disposition returns the Content-Disposition of a download.
func (f Format) Disposition() string { return `attachment; filename="atajo-links.` + string(f) + `"` }

const (
	exportBufferBytes = 64 << 10
	// maxExportsPerUser is well below the number of responses that a server streams at once, so that a user who reads
	// slowly leaves some for the others.
	maxExportsPerUser = 3
	exportRetryAfter  = 5 * time.Second
)

// lineWriter writes one line of an export in some Format, and adds the format version to it.
type lineWriter func(nativeLine) error

// ReserveExport takes one of the exports that a user may run at once, until release is called. It also returns the
// error with which Export would fail at its start. It is for a handler, which must choose a status before it begins to
// stream.
func (s *Service) ReserveExport(ctx context.Context, p auth.Principal, format Format) (release func(), err error) {
	if err := checkExport(p, format); err != nil {
		return nil, err
	}
	return s.AcquireExportSlot(ctx, p)
}

// AcquireExportSlot takes one of the exports that a user may run at once, until release is called. Exports of links
// and of clicks count together.
func (s *Service) AcquireExportSlot(ctx context.Context, p auth.Principal) (release func(), err error) {
	user := strconv.FormatInt(p.Account.ID, 10)
	if !s.exportSlots.Acquire(ctx, user) {
		return nil, errs.RateLimited(exportRetryAfter,
			"you have %d exports running, which is the limit for one user; wait for one to end", maxExportsPerUser)
	}
	return func() { s.exportSlots.Release(user) }, nil
}

func checkExport(p auth.Principal, format Format) error {
	if format != JSONLines && format != CSV {
		return errs.Invalid("format", "%.40q is not a format; use jsonl or csv", format)
	}
	return authz.Authorize(p, authz.ExportLinks)
}

// Export streams the links that the principal may see. An admin's export in JSON Lines also holds the domains,
// suspensions, blocks and deleted codes, in the order in which an import needs them.
//
// If Export fails midway, it ends the file with a line that says so, which an import reports as an error.
func (s *Service) Export(ctx context.Context, p auth.Principal, w io.Writer, format Format) error {
	if err := checkExport(p, format); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(w, exportBufferBytes)
	write := newJSONLinesWriter(buffer)
	if format == CSV {
		write = newCSVWriter(buffer)
	}

	var err error
	if format == JSONLines && authz.Can(p, authz.ExportInstallation) {
		err = s.exportInstallation(ctx, write)
	} else {
		err = s.exportLiveLinks(ctx, p, write)
	}
	if err != nil {
		// These errors are ignored, because it may be w itself that has failed.
		_ = write(nativeLine{Type: typeFailure})
		_ = buffer.Flush()
		return err
	}
	return buffer.Flush()
}

// exportLiveLinks writes links only. Such a file has no blocks or suspensions, so a link that one of those has
// stopped is written as locked, or an import would make it work again.
func (s *Service) exportLiveLinks(ctx context.Context, p auth.Principal, write lineWriter) error {
	maySeeHashes := authz.Can(p, authz.ExportInstallation)
	return s.db.Links.Each(ctx, authz.DefaultOwners(p), func(l *link.Link) error {
		if l.Deleted {
			return nil
		}
		line := newLinkLine(l, s.domains.ShortURL(l))
		if !maySeeHashes {
			line.PasswordHash = ""
		}
		status := s.caches.Policy().Status(&l.Route, time.Now())
		if status == link.StatusBlocked || status == link.StatusSuspended {
			line.Status = status
			line.Locked = true
		}
		return write(line)
	})
}

// exportInstallation writes everything that affects the response to a visit: domains, suspensions, links, deleted
// codes and blocks.
func (s *Service) exportInstallation(ctx context.Context, write lineWriter) error {
	policy := s.caches.Policy()
	if err := s.exportDomains(write); err != nil {
		return err
	}
	if err := s.exportSuspensions(ctx, policy, write); err != nil {
		return err
	}
	writeLink := func(l *link.Link) error { return write(newLinkLine(l, s.domains.ShortURL(l))) }
	if err := s.db.Links.Each(ctx, auth.AllOwners(), writeLink); err != nil {
		return err
	}
	// Blocks come last, because an import cannot add a link to a host that is already blocked.
	for _, host := range slices.Sorted(maps.Keys(policy.Blocked)) {
		if err := write(nativeLine{Type: typeBlock, Host: host}); err != nil {
			return err
		}
	}
	return nil
}

// exportDomains writes all domains. The default domain is written without its name, and only if it has a setting.
func (s *Service) exportDomains(write lineWriter) error {
	for _, d := range s.domains.All() {
		if d.ID == link.DefaultDomain {
			d.Name = ""
		}
		if d == (link.Domain{}) {
			continue
		}
		line := nativeLine{Type: typeDomain, Domain: d.Name, RootURL: d.RootURL, NotFoundURL: d.NotFoundURL}
		if err := write(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) exportSuspensions(ctx context.Context, policy *link.Policy, write lineWriter) error {
	for _, id := range slices.Sorted(maps.Keys(policy.Suspended)) {
		users, err := s.db.Users.List(ctx, id-1, 1) // the first user whose ID is at least id
		if err != nil {
			return err
		}
		if len(users) == 0 || users[0].ID != id { // The user has been deleted.
			continue
		}
		if err := write(nativeLine{Type: typeSuspension, Owner: users[0].Name}); err != nil {
			return err
		}
	}
	return nil
}

func newJSONLinesWriter(w io.Writer) lineWriter {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return func(line nativeLine) error {
		line.Version = formatVersion
		return encoder.Encode(line)
	}
}
