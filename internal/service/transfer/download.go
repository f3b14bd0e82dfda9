package transfer

import (
	"context"
	"fmt"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// DownloadRequest describes an export of links or of clicks, which the caller has authorized.
type DownloadRequest struct {
	Action audit.Action
	Format string
	// Link is set if the export is about one link. Otherwise it is about OwnerName or, if that is empty,
	// authz.DefaultOwners.
	Link      *link.Link
	OwnerName string
}

// Download is a running export of links or of clicks. It holds one of the exports that its user may run at once.
type Download struct {
	// AuditErr is not nil if the export is missing from the audit log. The caller must tell the operator.
	AuditErr error

	release func()
}

// Close lets the user start another export in place of this one.
func (d *Download) Close() { d.release() }

// BeginDownload takes one of the user's export slots, and adds the export to the audit log. The caller must Close the
// result.
//
// An export that cannot be recorded is refused, unless the database is read-only or full. That is just when people need
// to get their data out, so the export then goes ahead, with Download.AuditErr set.
func (s *Service) BeginDownload(ctx context.Context, p auth.Principal, request DownloadRequest) (*Download, error) {
	owner, err := s.ownerOf(ctx, p, request)
	if err != nil {
		return nil, err
	}
	release, err := s.acquireExportSlot(ctx, p)
	if err != nil {
		return nil, err
	}

	event := audit.Event{
		Actor:   audit.ActorOf(p),
		Action:  request.Action,
		Subject: owner.Name,
		Owner:   owner.ID,
		Changes: audit.Diff(nil, audit.Fields{"format": request.Format, "owner": audit.OrNull(owner.Name)}),
	}
	if request.Link != nil {
		event.Subject = audit.RefOf(request.Link).Subject
	}
	download := &Download{release: release}
	err = s.db.Audit.Record(ctx, event)
	switch {
	case sqldb.RefusesWrites(err):
		download.AuditErr = fmt.Errorf("an export is missing from the audit log (%s by %q, subject %q, format %s): %w",
			event.Action, event.Actor.Name, event.Subject, request.Format, err)
	case err != nil:
		release()
		return nil, err
	}
	return download, nil
}

// ownerOf returns the account whose data is exported, or the zero Account if that is everybody's or nobody's.
func (s *Service) ownerOf(ctx context.Context, p auth.Principal, request DownloadRequest) (auth.Account, error) {
	switch {
	case request.Link != nil:
		return auth.Account{ID: request.Link.Owner, Name: request.Link.OwnerName}, nil
	case request.OwnerName == "" && authz.DefaultOwners(p).All():
		return auth.Account{}, nil
	default:
		return s.owners.Get(ctx, p, request.OwnerName)
	}
}
