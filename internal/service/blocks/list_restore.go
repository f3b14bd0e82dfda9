package blocks

import (
	"context"
	"errors"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// ErrListDiffers says that a list cannot be restored, because one of that name has other entries.
var ErrListDiffers = errors.New("the blocklist exists with other entries")

// RestoreList creates a blocklist from an export, whose text has a link.Block on each line. Unlike LoadList, it takes
// either all lines or none, and never changes a list that exists. If that has other entries, the error is
// ErrListDiffers.
func (s *Service) RestoreList(ctx context.Context, p auth.Principal, name, text string) (created bool, err error) {
	name, err = authorizeList(p, name)
	if err != nil {
		return false, err
	}
	upload, err := readExportedList(name, text)
	if err != nil {
		return false, err
	}

	existing, err := s.db.Blocklists.Find(ctx, name)
	if err == nil {
		return false, s.requireSameEntries(ctx, existing, upload)
	}
	if errs.KindOf(err) != errs.KindNotFound {
		return false, err
	}
	requireNew := func(before, _ sqldb.Blocklist) error {
		if before.Name != "" {
			return errs.Conflict("", "somebody has just loaded the blocklist %q; import again to compare it", name)
		}
		return nil
	}
	if _, err := s.db.Blocklists.Replace(ctx, audit.ActorOf(p), name, upload, requireNew); err != nil {
		return false, err
	}
	return true, s.caches.PolicyChanged(ctx)
}

func (s *Service) requireSameEntries(ctx context.Context, list sqldb.Blocklist, upload *sqldb.BlocklistUpload) error {
	isSame, err := s.db.Blocklists.Matches(ctx, list, upload)
	if err != nil || isSame {
		return err
	}
	return ErrListDiffers
}

func readExportedList(name, text string) (*sqldb.BlocklistUpload, error) {
	upload := &sqldb.BlocklistUpload{}
	entries := 0
	for line := range strings.FieldsSeq(text) {
		block := link.Block(line)
		if !block.IsValid() {
			return nil, errs.Invalid("", "%.80q is not an entry as Atajo exports them, so none of the blocklist %q is "+
				"imported; export again, or load the list from its source", line, name)
		}
		entries++
		if entries > MaxListEntries {
			return nil, errs.Invalid("", "the blocklist %q has more than %d entries; split it", name, MaxListEntries)
		}
		upload.Add(block)
	}
	if entries == 0 {
		return nil, errs.Invalid("", "the blocklist %q has no entries, so it is not imported", name)
	}
	return upload, nil
}
