package sheet

import (
	"errors"
	"io"
	"strings"

	"atajo/internal/core/errs"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sampleBytes is how much of a text file decides its format and its layout.
const sampleBytes = 1 << 20

// openText prepares to read a file that is not a workbook.
func (f *File) openText() error {
	named, err := namedEncoding(f.options.Encoding)
	if err != nil {
		return err
	}
	open := func() *textReader {
		decoder := transform.Chain(unicode.BOMOverride(named.NewDecoder()), encoding.UTF8Validator)
		return &textReader{source: transform.NewReader(f.source.fromStart(), decoder)}
	}
	head, err := io.ReadAll(io.LimitReader(open(), sampleBytes))
	sample := string(head)
	if strings.Contains(sample[:min(len(sample), 8)], "\x00") {
		return errs.Invalid("encoding", `the file is in UTF-32, or in UTF-16 without a byte-order mark, or is no text; `+
			`save it as "CSV UTF-8", or set this to utf-16le or utf-16be`)
	}
	if err != nil {
		return err
	}

	var read func(*textReader, func(Row) error) error
	switch {
	case len(sample) < sampleBytes && isBlank(sample):
		return errs.Invalid("", "the file is empty")
	case jsonStart.MatchString(sample):
		f.Format, read = JSON, f.jsonReader(sample)
	case jsonAfterRemark.MatchString(sample):
		return errs.Invalid("", "line 1: the JSON has a comment or a code fence before it; remove that")
	case isSQL(sample):
		f.Format, read = SQL, readSQL
	case f.options.Separator == "" && isRedirects(sample):
		f.Format, read = Redirects, readRedirects
	default:
		f.Format = Separated
		read, err = f.options.separatedReader(sample)
	}
	f.eachRow = func(visit func(Row) error) error { return read(open(), visit) }
	return err
}

// namedEncoding leaves UTF-8 undecoded, since its decoder would replace bad bytes.
func namedEncoding(label string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(label)
	switch {
	case label == "" || named == unicode.UTF8:
		return encoding.Nop, nil
	case err != nil:
		return nil, errs.Invalid("encoding", "%.40q is not an encoding; use a name such as windows-1252 or shift_jis", label)
	}
	return named, nil
}

// textReader turns CR and CRLF into LF, maps offsets to line numbers, and fails
// once it is read more than MaxRowBytes past the last offset given to lineAt.
type textReader struct {
	source  io.Reader
	afterCR bool

	offset      int64   // bytes returned so far
	consumed    int64   // the last offset given to lineAt
	linesBefore int     // line ends before consumed
	lineEnds    []int64 // the offsets of those after it
}

func (t *textReader) Read(buffer []byte) (int, error) {
	const readAhead = 64 << 10
	if t.offset-t.consumed > MaxRowBytes {
		return 0, errs.Invalid("", "line %d: a row is longer than %d MiB; check the file's quotes and line ends",
			t.linesBefore+1, MaxRowBytes>>20)
	}
	n, err := t.source.Read(buffer[:min(len(buffer), readAhead)])
	kept := 0
	for _, b := range buffer[:n] {
		endsCRLF := t.afterCR && b == '\n'
		t.afterCR = b == '\r'
		if endsCRLF {
			continue
		}
		if b == '\r' || b == '\n' {
			b = '\n'
			t.lineEnds = append(t.lineEnds, t.offset+int64(kept))
		}
		buffer[kept] = b
		kept++
	}
	t.offset += int64(kept)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = errs.Invalid("encoding", `line %d is not valid UTF-8; save the file as "CSV UTF-8", `+
			`or name its encoding, as in --encoding windows-1252`, t.linesBefore+len(t.lineEnds)+1)
	}
	return kept, err
}

// lineAt returns the number of the line that holds an offset. Offsets must not decrease.
func (t *textReader) lineAt(offset int64) int {
	t.consumed = offset
	for len(t.lineEnds) > 0 && t.lineEnds[0] < offset {
		t.lineEnds = t.lineEnds[1:]
		t.linesBefore++
	}
	return t.linesBefore + 1
}
