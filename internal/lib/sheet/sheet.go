// Package sheet reads tables from files as people and other programs save them: CSV and other separated text, Excel
// workbooks, JSON, SQL dumps of YOURLS, and _redirects files. What the columns mean is for the caller to decide.
//
// [Open] detects a file's format from its content, and [File.EachRow] streams its rows in bounded memory. Each
// format has a reader of its own. Those of separated text and workbooks share the search for a header (table.go),
// and those of all text formats share the decoding and the line numbers (text.go). Cells are returned as text, which
// [DateParser], [ParseCount] and [ParseBool] can then parse.
//
// An error that is the file's fault is an errs.Invalid error. If an option would fix it, its field names the option.
package sheet

import (
	"bytes"
	"io"

	"atajo/internal/core/errs"
)

// These limits bound the memory that reading a file takes.
const (
	// MaxRowBytes is large enough for a row that holds many URLs of the greatest length.
	MaxRowBytes = 4 << 20
	MaxColumns  = 1000
)

// Format is a kind of file.
type Format string

// These are the formats that Open detects.
const (
	Separated Format = "csv"
	Workbook  Format = "xlsx"
	JSON      Format = "json"
	SQL       Format = "sql"
	Redirects Format = "_redirects"
)

// These are the first bytes of the binary files that Open either reads or rejects with advice.
const (
	zipMagic    = "PK\x03\x04"       // .xlsx
	oleMagic    = "\xd0\xcf\x11\xe0" // .xls, and .xlsx with a password
	gzipMagic   = "\x1f\x8b"
	sqliteMagic = "SQLite format 3\x00"

	maxMagicBytes = len(sqliteMagic)
)

// NameKind is what the caller knows about the name of a column.
type NameKind uint8

// These are the kinds of column name.
const (
	UnknownName NameKind = iota
	KnownName
	URLName // a known name of a column that holds URLs
)

// Options supply what cannot always be detected from a file.
type Options struct {
	// Encoding is a label of the WHATWG Encoding Standard, or empty for UTF-8.
	Encoding string
	// Separator is "comma", "semicolon", "tab", "pipe" or "none", or empty to detect it.
	Separator string
	// KindOf classifies a column name, and is required. Known names are what distinguishes a header from a title
	// row, and a JSON record from the object that wraps it.
	KindOf func(name string) NameKind
}

// headerScore returns how many of the names are known, as a measure of how much they look like a header. It returns
// 0 if only one is known and it is not a URLName, since that may be a coincidence.
func (o Options) headerScore(names []string) int {
	known := 0
	hasURLName := false
	for _, name := range names {
		kind := o.KindOf(name)
		if kind != UnknownName {
			known++
		}
		if kind == URLName {
			hasURLName = true
		}
	}
	if known < 2 && !hasURLName {
		return 0
	}
	return known
}

// File is an open file whose format is known.
type File struct {
	Format Format
	// Pages describes the pages of a paginated API response in a JSON file. Each call of EachRow sets it anew.
	Pages []Page

	source  *progressReader
	options Options
	eachRow func(visit visitFunc) error
	close   func() error
}

// Open detects the format of a file from its content. The caller must close the File.
func Open(r io.ReaderAt, size int64, o Options) (*File, error) {
	f := &File{
		source:  &progressReader{ReaderAt: r, size: size},
		options: o,
		close:   func() error { return nil },
	}
	head, err := io.ReadAll(io.LimitReader(f.source.fromStart(), int64(maxMagicBytes)))
	if err != nil {
		return nil, err
	}
	startsWith := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case startsWith(zipMagic):
		err = f.openWorkbook()
	case startsWith(oleMagic):
		err = errs.Invalid("", "the file is an old .xls workbook, or one with a password; "+
			"save it as .xlsx or CSV, without a password")
	case startsWith(gzipMagic):
		err = errs.Invalid("", "the file is compressed with gzip; unpack it first")
	case startsWith(sqliteMagic):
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

// EachRow reads the file from its start, and calls visit for each row. It stops at the first error from visit, and
// returns that error. It may be called several times.
func (f *File) EachRow(visit func(Row) error) error { return f.eachRow(visit) }

// Progress returns roughly what fraction of the file EachRow has read, from 0 to 1.
func (f *File) Progress() float64 { return float64(f.source.offset) / float64(max(1, f.source.size)) }

// Close deletes the temporary files of a large workbook. It does not close the reader that Open was given.
func (f *File) Close() error { return f.close() }

// progressReader is an io.ReaderAt that remembers where the last read ended.
type progressReader struct {
	io.ReaderAt
	size   int64
	offset int64
}

func (p *progressReader) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := p.ReaderAt.ReadAt(buffer, offset)
	p.offset = offset + int64(n)
	return n, err
}

func (p *progressReader) fromStart() io.Reader { return io.NewSectionReader(p, 0, p.size) }
