// Package sheet reads tables as people and programs save them: separated text in
// any usual encoding, Excel workbooks, JSON and JSON Lines. It also reads the
// dates and numbers in their cells. It knows nothing of what the columns mean.
//
// An error that is the file's fault is a link.Invalid, whose field names the
// option that would mend it, if there is one.
package sheet

import (
	"bytes"
	"io"
	"iter"
	"strings"

	"atajo/internal/link"
)

// MaxRowBytes bounds one row, and so the memory that reading takes. It has room
// for a link with the most and the longest targets.
const MaxRowBytes = 4 << 20

// Options say what a file cannot always tell. Empty ones are found out.
type Options struct {
	Encoding  string // a label of the WHATWG Encoding Standard
	Separator string // comma, semicolon, tab, pipe or none

	// Score says how many columns the names would identify, or 0 if they are
	// not the header of a table that the caller can use.
	Score func(names []string) int
}

// Header names the columns of the rows that share it.
type Header struct {
	Names []string
	Sheet string // set if the workbook has several
	// Guessed says that the table has no header, and so the names are "url",
	// "code" and "title", in the order that the cells suggest.
	Guessed bool
	// Literal says that no spreadsheet's habits apply to the cells.
	Literal bool
	// Since1904 says that serial dates count from 1904, as in old Mac workbooks.
	Since1904 bool

	fixedCells bool // no separator can have split a cell
}

// Row is one row with some content. A nested JSON object gives a column for each
// member, such as "meta.title", and a JSON array stays JSON.
type Row struct {
	Line   int // where it starts, from 1
	Header *Header
	Cells  []string // may be fewer or more than the header's names

	Err     error // the row cannot be read, but those after it can
	Warning error // this is no row, only something that the user should know
}

// File is a file whose format is known.
type File struct {
	source *meter
	rows   func(yield func(Row) bool) error
}

// Open finds out the format of a file from its content.
func Open(r io.ReaderAt, size int64, o Options) (*File, error) {
	f := &File{source: &meter{ReaderAt: r, size: size}}
	head, err := io.ReadAll(io.LimitReader(f.source.section(), sampleBytes))
	if err != nil {
		return nil, err
	}
	switch starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }; {
	case starts("PK\x03\x04"):
		f.rows, err = openWorkbook(f.source, o)
	case starts("\xd0\xcf\x11\xe0"):
		err = link.Invalid("", "the file is an old .xls workbook, or one with a password; save it as .xlsx or CSV, without a password")
	case starts("\x1f\x8b"):
		err = link.Invalid("", "the file is compressed with gzip; unpack it first")
	case starts("SQLite format 3\x00"):
		err = link.Invalid("", "the file is a SQLite database; a backup is restored, not imported, and another product's links must be exported first")
	default:
		f.rows, err = openText(f.source, head, o)
	}
	return f, err
}

// Rows reads the file from its start, each time. An error ends the sequence.
func (f *File) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		more := true
		if err := f.rows(func(row Row) bool { more = yield(row, nil); return more }); err != nil && more {
			yield(Row{}, err)
		}
	}
}

// Done returns about what share of the file Rows has read.
func (f *File) Done() float64 { return float64(f.source.offset) / float64(max(1, f.source.size)) }

// meter notes where the last read ended.
type meter struct {
	io.ReaderAt
	size, offset int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(p, offset)
	m.offset = offset + int64(n)
	return n, err
}

func (m *meter) section() io.Reader { return io.NewSectionReader(m, 0, m.size) }

func rowTooLong() error {
	return link.Invalid("", "the row is longer than %d MiB; check that the file has line ends", MaxRowBytes>>20)
}

func isBlank(text string) bool { return Trim(text) == "" }

// IsURL reports whether a cell starts as a web address does.
func IsURL(cell string) bool {
	scheme, _, found := strings.Cut(Trim(cell), "://")
	return found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}
