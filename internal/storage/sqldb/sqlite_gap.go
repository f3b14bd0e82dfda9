package sqldb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
)

// A b-tree page has a gap between its array of cell pointers and its cells. When SQLite rebuilds a page, it leaves old
// copies of cells in that gap, even with the secure_delete pragma, and they remain when their rows are deleted. SQLite
// never reads the gap, so it can be zeroed. The layout is in https://sqlite.org/fileformat2.html.

// These are the first bytes of the b-tree pages that can hold text. An interior page of a table holds only row IDs.
const (
	indexInteriorPage = 2
	indexLeafPage     = 10
	tableLeafPage     = 13
)

const (
	leafHeaderSize     = 8
	interiorHeaderSize = 12

	// maxUnwrittenBytes is far more than SQLite's cache can hold of pages that are in no file yet.
	maxUnwrittenBytes = 1 << 30
)

// staleGap returns the bounds of the gap in a page of the database at path. It reports false if the gap is all zeros,
// or unless the page is certain to be a b-tree page (or a free one, whose content does not matter).
func staleGap(page []byte, path string) (start, end int, ok bool) {
	cells := int(binary.BigEndian.Uint16(page[3:]))
	switch page[0] {
	case indexLeafPage, tableLeafPage:
		start = leafHeaderSize + 2*cells
	case indexInteriorPage:
		// A pointer-map page can begin with the same byte, but then four zeros follow. An interior page has cells.
		if cells == 0 {
			return 0, 0, false
		}
		start = interiorHeaderSize + 2*cells
	default:
		return 0, 0, false
	}
	end = int(binary.BigEndian.Uint16(page[5:]))
	if start >= end || end > len(page) || isAllZeros(page[start:end]) {
		return 0, 0, false
	}

	// An overflow page and a trunk page of the freelist begin with the number of another page. Read as such a number,
	// the start of a b-tree page points at least 128 GiB into the file. So only a file of that size is ambiguous.
	pointsAt := int64(binary.BigEndian.Uint32(page)) * int64(len(page))
	return start, end, isBeyondDatabase(pointsAt, path)
}

func isAllZeros(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// isBeyondDatabase reports whether an offset is certain to be beyond the last page of the database at path.
func isBeyondDatabase(offset int64, path string) bool {
	file, err := os.Stat(path)
	if err != nil {
		return false
	}
	size := file.Size() + maxUnwrittenBytes

	log, err := os.Stat(path + "-wal")
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) && offset > size
	}
	return offset > size+log.Size()
}
