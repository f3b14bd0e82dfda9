// Package sheet reads tables from files: separated text, Excel workbooks, JSON,
// YOURLS's SQL dumps and _redirects files. It also parses the dates and numbers in
// their cells. What the columns mean is for the caller to decide.
//
// An error that is the file's fault is a errs.Invalid, whose field names the
// option that would mend it, if there is one.
package sheet

import (
	"bytes"
	"io"

	"atajo/internal/core/errs"
)

// These limits bound the memory that reading takes.
const (
	// MaxRowBytes has room for a link with the most and the longest targets.
	MaxRowBytes = 4 << 20
	MaxColumns  = 1000
)

// Format is a kind of file.
type Format string

// The formats that Open recognises.
const (
	Separated Format = "csv"
	Workbook  Format = "xlsx"
	JSON      Format = "json"
	SQL       Format = "sql"
	Redirects Format = "_redirects"
)

// NameKind says how much the caller knows about a column's name.
type NameKind uint8

// The kinds of name.
const (
	UnknownName NameKind = iota
	KnownName
	URLName // a known name of a column that holds URLs
)

// Options say what a file cannot always tell.
type Options struct {
	Encoding  string // a label of the WHATWG Encoding Standard; empty for UTF-8
	Separator string // comma, semicolon, tab, pipe or none; empty to detect it
	// KindOf tells a header from a title row, and a JSON record from its wrapper.
	KindOf func(name string) NameKind
}

// score counts the known names. It is 0 unless they could be a table's header.
func (o Options) score(names []string) int {
	known, hasURLs := 0, false
	for _, name := range names {
		kind := o.KindOf(name)
		if kind != UnknownName {
			known++
		}
		hasURLs = hasURLs || kind == URLName
	}
	if known < 2 && !hasURLs {
		return 0
	}
	return known
}

// Table describes the rows of a text file, or those of one worksheet.
type Table struct {
	Sheet string // empty unless the workbook has several
	// Columns are the names in the header, and empty strings if there is none. The
	// list grows when a row brings a new column.
	Columns   []string
	Since1904 bool // serial dates count from 1904, as in old Mac workbooks
}

// Row is a row with some content.
type Row struct {
	Table *Table
	Line  int      // where it starts, from 1
	Cells []string // as a user sees them; there may be fewer than columns
	// Values are a workbook's cells without their number formats, and otherwise nil.
	Values []string

	Err     error // this row cannot be read, but the others can
	Warning error // this is no row, only something that the user should know
}

// Cell returns the text of a cell, or "" past the end of the row.
func (r *Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Value is Cell for dates and numbers, which a workbook may show shortened.
func (r *Row) Value(column int) string {
	if column >= len(r.Values) || r.Values[column] == "" {
		return r.Cell(column)
	}
	return r.Values[column]
}

// File is an open file whose format is known.
type File struct {
	Format Format
	// Pages describes the pages of an API's answer that EachRow last found.
	Pages []Page

	source  *progressReader
	options Options
	eachRow func(visit func(Row) error) error
	close   func() error
}

// Open recognises the format of a file by its content.
func Open(r io.ReaderAt, size int64, o Options) (*File, error) {
	f := &File{source: &progressReader{ReaderAt: r, size: size}, options: o, close: func() error { return nil }}
	head, err := io.ReadAll(io.LimitReader(f.source.fromStart(), 16))
	if err != nil {
		return nil, err
	}
	startsWith := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case startsWith("PK\x03\x04"):
		err = f.openWorkbook()
	case startsWith("\xd0\xcf\x11\xe0"):
		err = errs.Invalid("", "the file is an old .xls workbook, or one with a password; "+
			"save it as .xlsx or CSV, without a password")
	case startsWith("\x1f\x8b"):
		err = errs.Invalid("", "the file is compressed with gzip; unpack it first")
	case startsWith("SQLite format 3\x00"):
		err = errs.Invalid("", "the file is a SQLite database; a backup is restored, not imported, "+
			"and another product's links must be exported first")
	default:
		err = f.openText()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// EachRow reads the file from its start, and stops at the first error from visit.
func (f *File) EachRow(visit func(Row) error) error { return f.eachRow(visit) }

// Progress returns about what share of the file EachRow has read.
func (f *File) Progress() float64 { return float64(f.source.offset) / float64(max(1, f.source.size)) }

// Close removes the temporary files of a large workbook.
func (f *File) Close() error { return f.close() }

// progressReader remembers where the last read ended.
type progressReader struct {
	io.ReaderAt
	size, offset int64
}

func (p *progressReader) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := p.ReaderAt.ReadAt(buffer, offset)
	p.offset = offset + int64(n)
	return n, err
}

func (p *progressReader) fromStart() io.Reader { return io.NewSectionReader(p, 0, p.size) }

func tooManyColumns(line int) error {
	return errs.Invalid("", "line %d: there are more than %d columns; remove those that the links do not need",
		line, MaxColumns)
}
