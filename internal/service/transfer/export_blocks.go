package transfer

import (
	"context"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// listPartBytes is the size from which the entries of a blocklist go on in another line.
const listPartBytes = 32 << 10

// exportBlocks writes the blocked hosts, the blocked URLs and the blocklists.
func (s *Service) exportBlocks(ctx context.Context, write lineWriter) error {
	nextHosts := func(last sqldb.BlockedHost) ([]sqldb.BlockedHost, error) {
		return s.db.Blocks.List(ctx, last.Host, exportPageSize)
	}
	err := eachInPages(nextHosts, func(blocked sqldb.BlockedHost) error {
		return write(nativeLine{Type: typeBlockedHost, Host: blocked.Host})
	})
	if err != nil {
		return err
	}

	nextURLs := func(last sqldb.BlockedURL) ([]sqldb.BlockedURL, error) {
		return s.db.Blocks.ListURLsBefore(ctx, last.ID, exportPageSize)
	}
	err = eachInPages(nextURLs, func(blocked sqldb.BlockedURL) error {
		return write(nativeLine{Type: typeBlockedURL, URL: blocked.URL})
	})
	if err != nil {
		return err
	}

	nextLists := func(last sqldb.Blocklist) ([]sqldb.Blocklist, error) {
		return s.db.Blocklists.List(ctx, last.Name, exportPageSize)
	}
	return eachInPages(nextLists, func(list sqldb.Blocklist) error { return s.exportBlocklist(ctx, list.Name, write) })
}

// exportBlocklist writes a list in parts.
func (s *Service) exportBlocklist(ctx context.Context, name string, write lineWriter) error {
	var entries strings.Builder
	parts := 0
	writePart := func(isLast bool) error {
		parts++
		line := nativeLine{
			Type:             typeBlocklist,
			BlocklistName:    name,
			BlocklistPart:    parts,
			BlocklistEnds:    isLast,
			BlocklistEntries: entries.String(),
		}
		entries.Reset()
		return write(line)
	}

	err := s.db.Blocklists.EachEntry(ctx, name, func(block link.Block) error {
		if entries.Len() >= listPartBytes {
			if err := writePart(false); err != nil {
				return err
			}
		}
		entries.WriteString(string(block))
		entries.WriteByte('\n')
		return nil
	})
	// A list has no entries only if it has been removed since its name was read.
	if err != nil || entries.Len() == 0 {
		return err
	}
	return writePart(true)
}
