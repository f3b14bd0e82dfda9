package transfer

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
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

const exportBufferBytes = 64 << 10

// lineWriter writes one line of an export in some Format, and adds the format version to it.
type lineWriter func(nativeLine) error

// Export is an export of links that has passed every check that can be made before its first byte. A handler needs this
// step, because it must choose a status before it begins to stream. The caller must Close it.
type Export struct {
	*Download

	service    *Service
	owners     auth.Owners
	selected   *links.Selected // nil for all links of the owners
	format     Format
	withHashes bool
	isTeam     map[int64]bool // by ID, for the owners of the links so far
}

// Export prepares an export of the named owner's links, and adds it to the audit log. An empty name means
// authz.DefaultOwners. An owner whom the principal may not see gets the error of an unknown one.
func (s *Service) Export(ctx context.Context, p auth.Principal, ownerName string, format Format) (*Export, error) {
	return s.ExportSelection(ctx, p, links.Selection{Filter: &links.SelectionFilter{Owner: ownerName}}, format)
}

// ExportSelection is Export for the links that some codes or a filter select.
func (s *Service) ExportSelection(
	ctx context.Context, p auth.Principal, selection links.Selection, format Format,
) (*Export, error) {
	if format != JSONLines && format != CSV {
		return nil, errs.Invalid("format", "%.40q is not a format; use jsonl or csv", format)
	}
	selected, err := s.links.Select(ctx, p, selection)
	if err != nil {
		return nil, err
	}
	owners, err := s.owners.Select(ctx, p, selected.OwnerName)
	if err != nil {
		return nil, err
	}
	download, err := s.BeginDownload(ctx, p, DownloadRequest{
		Action:    audit.LinksExported,
		Format:    string(format),
		OwnerName: selected.OwnerName,
	})
	if err != nil {
		return nil, err
	}
	export := &Export{
		Download:   download,
		service:    s,
		owners:     owners,
		format:     format,
		withHashes: authz.Can(p, authz.ExportInstallation),
		isTeam:     map[int64]bool{auth.NoOwner: false},
	}
	if selection.Filter == nil || selection.Filter.Narrows() {
		export.selected = &selected
	}
	return export, nil
}

// Stream writes the links to w. An export of all links in JSON Lines holds the rest of the installation too.
//
// If Stream fails midway, it ends the file with a line that says so, which an import reports as an error.
func (e *Export) Stream(ctx context.Context, w io.Writer) error {
	buffer := bufio.NewWriterSize(w, exportBufferBytes)
	write := newJSONLinesWriter(buffer)
	if e.format == CSV {
		write = newCSVWriter(buffer)
	}

	var err error
	if e.format == JSONLines && e.owners.All() && e.selected == nil {
		err = e.writeInstallation(ctx, write)
	} else {
		err = e.writeLiveLinks(ctx, write)
	}
	if err != nil {
		// These errors are ignored, because it may be w itself that has failed.
		_ = write(nativeLine{Type: typeFailure})
		_ = buffer.Flush()
		return err
	}
	return buffer.Flush()
}

// writeLiveLinks writes links only. Such a file has no blocks or suspensions, so a link that one of those has
// stopped is written as locked, or an import would make it work again.
func (e *Export) writeLiveLinks(ctx context.Context, write lineWriter) error {
	writeLink := func(l *link.Link) error {
		if l.Deleted {
			return nil
		}
		line, err := e.lineOf(ctx, l)
		if err != nil {
			return err
		}
		status := e.service.caches.Policy().Status(&l.Route, time.Now())
		if status == link.StatusBlocked || status == link.StatusSuspended {
			line.Status = status
			line.Locked = true
		}
		return write(line)
	}
	if e.selected != nil {
		return e.selected.Each(ctx, writeLink)
	}
	return e.service.db.Links.Each(ctx, e.owners, writeLink)
}

// lineOf returns the line for a link. It looks each owner up when it meets them, since a team may be newer than the
// start of the export.
func (e *Export) lineOf(ctx context.Context, l *link.Link) (nativeLine, error) {
	isTeam, known := e.isTeam[l.Owner]
	if !known {
		teams, err := e.service.db.Teams.List(ctx, sqldb.TeamQuery{IDs: []int64{l.Owner}, Limit: 1})
		if err != nil {
			return nativeLine{}, err
		}
		isTeam = len(teams) > 0
		e.isTeam[l.Owner] = isTeam
	}

	line := newLinkLine(l, e.service.domains.ShortURL(l))
	if isTeam {
		line.OwnerType = ownerTypeTeam
	}
	if !e.withHashes {
		line.PasswordHash = ""
	}
	return line, nil
}

func newJSONLinesWriter(w io.Writer) lineWriter {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return func(line nativeLine) error {
		line.Version = line.formatVersion()
		return encoder.Encode(line)
	}
}
