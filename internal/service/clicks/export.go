package clicks

import (
	"bufio"
	"context"
	"io"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
)

const exportBufferBytes = 64 << 10

// Export is an export that has passed every check that can be made before its first byte. A handler needs this step,
// because it must choose a status before it begins to stream. The caller must Close it.
type Export struct {
	*transfer.Download

	service   *Service
	userID    int64
	selection selection
	format    Format
}

// ExportOfLink prepares an export of a link's clicks. It returns link.ErrNotFound if the principal may not see the
// link.
func (s *Service) ExportOfLink(
	ctx context.Context, p auth.Principal, l *link.Link, q Query, format Format,
) (*Export, error) {
	sel, err := s.selectOfLink(ctx, p, l, q)
	if err != nil {
		return nil, err
	}
	return s.prepareExport(ctx, p, sel, format, transfer.DownloadRequest{Link: l})
}

// Export prepares an export of the clicks on all links of the named owner. An empty name means authz.DefaultOwners.
func (s *Service) Export(
	ctx context.Context, p auth.Principal, ownerName string, q Query, format Format,
) (*Export, error) {
	sel, err := s.selectOfOwner(ctx, p, ownerName, q)
	if err != nil {
		return nil, err
	}
	return s.prepareExport(ctx, p, sel, format, transfer.DownloadRequest{OwnerName: ownerName})
}

// prepareExport also adds the export to the audit log. request says whose clicks it is about.
func (s *Service) prepareExport(
	ctx context.Context, p auth.Principal, sel selection, format Format, request transfer.DownloadRequest,
) (*Export, error) {
	if err := format.Validate(); err != nil {
		return nil, err
	}
	if err := s.probeLog(ctx, sel); err != nil {
		return nil, err
	}
	request.Action = audit.ClicksExported
	request.Format = string(format)
	download, err := s.config.Transfer.BeginDownload(ctx, p, request)
	if err != nil {
		return nil, err
	}
	return &Export{Download: download, service: s, userID: p.Account.ID, selection: sel, format: format}, nil
}

// probeLog returns an error if the log cannot be read. It asks for only the present second, since a search for the
// selection's first click could go through the whole log.
func (s *Service) probeLog(ctx context.Context, sel selection) error {
	now := time.Now().Unix()
	probe := click.Selection{Owners: sel.Owners, From: now, To: now + 1}
	_, err := s.config.Log.List(ctx, probe, click.AfterAllEvents(), 1)
	return err
}

// Notes says, in words for a person, which clicks of the range the log lacks.
func (e *Export) Notes(ctx context.Context) ([]string, error) {
	return e.service.config.Stats.GapNotes(ctx, e.selection.Selection, e.selection.zone)
}

// Stream writes the clicks to w, the newest first, and returns their number. Its memory does not depend on that.
//
// If it fails midway, it leaves a file that no reader takes for a whole one: see Format.
func (e *Export) Stream(ctx context.Context, w io.Writer) (count int64, err error) {
	ctx = sqldb.WithScanUser(ctx, e.userID)
	buffer := bufio.NewWriterSize(w, exportBufferBytes)
	encoder := e.format.newEncoder(buffer)
	joiner := e.service.newJoiner(e.selection)
	write := func(batch []Click) error {
		count += int64(len(batch))
		return encoder.write(batch)
	}
	err = e.service.config.Log.Export(ctx, e.selection.Selection, func(page []*click.Event) error {
		return joiner.eachBatch(ctx, page, write)
	})
	if err != nil {
		// These errors are ignored, because it may be w itself that has failed.
		_ = encoder.markFailure()
		_ = buffer.Flush()
		return count, err
	}
	if err := encoder.finish(); err != nil {
		return count, err
	}
	return count, buffer.Flush()
}
