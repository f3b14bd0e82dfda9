package sheet

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"atajo/internal/core/errs"
)

// sampleBytes is how much of the start of a text file is examined to detect its format and its layout.
const sampleBytes = 1 << 20

// readTextFunc reads a whole file in one of the text formats.
type readTextFunc func(text *textReader, visit visitFunc) error

// openText detects the format of a file that is not a workbook, and prepares f to read it.
func (f *File) openText() error {
	enc, err := lookUpEncoding(f.options.Encoding)
	if err != nil {
		return err
	}
	fromStart := func() *textReader {
		// A byte-order mark takes precedence over the encoding in the options.
		decoder := transform.Chain(unicode.BOMOverride(enc.NewDecoder()), encoding.UTF8Validator)
		return &textReader{source: transform.NewReader(f.source.fromStart(), decoder)}
	}
	sample, err := readSample(fromStart())
	if err != nil {
		return err
	}

	var read readTextFunc
	switch {
	case len(sample) < sampleBytes && isBlank(sample):
		return errs.Invalid("", "the file is empty")
	case jsonStart.MatchString(sample):
		f.Format = JSON
		read = f.prepareJSON(sample)
	case jsonAfterComment.MatchString(sample):
		return errs.Invalid("", "line 1: the JSON has a comment or a code fence before it; remove that")
	case isSQL(sample):
		f.Format = SQL
		read = readSQL
	case f.options.Separator == "" && isRedirects(sample):
		f.Format = Redirects
		read = readRedirects
	default:
		f.Format = Separated
		read, err = f.options.prepareSeparated(sample)
		if err != nil {
			return err
		}
	}
	f.eachRow = func(visit visitFunc) error { return read(fromStart(), visit) }
	return nil
}

// readSample returns the first sampleBytes of the text.
func readSample(text *textReader) (string, error) {
	head, err := io.ReadAll(io.LimitReader(text, sampleBytes))
	sample := string(head)

	// An early NUL shows an encoding with wide characters. That is checked before err, which would only say that
	// the text is not valid UTF-8.
	const bytesCheckedForNUL = 8
	if strings.Contains(sample[:min(len(sample), bytesCheckedForNUL)], "\x00") {
		return "", errs.Invalid("encoding",
			`the file is in UTF-32, or in UTF-16 without a byte-order mark, or is no text; `+
				`save it as "CSV UTF-8", or set this to utf-16le or utf-16be`)
	}
	return sample, err
}

// lookUpEncoding returns the encoding that a label names. For UTF-8 it returns encoding.Nop, because the UTF-8
// decoder would silently replace invalid bytes, which must be reported.
func lookUpEncoding(label string) (encoding.Encoding, error) {
	if label == "" {
		return encoding.Nop, nil
	}
	enc, err := htmlindex.Get(label)
	if err != nil {
		return nil, errs.Invalid("encoding",
			"%.40q is not an encoding; use a name such as windows-1252 or shift_jis", label)
	}
	if enc == unicode.UTF8 {
		return encoding.Nop, nil
	}
	return enc, nil
}

// textReader is the io.Reader that every text parser reads from. It converts CR and CRLF to LF, and maps offsets in
// its output to line numbers.
//
// It also limits how much a parser can buffer. The parser reports its position with advanceTo, at least once for each
// row, and Read fails when it is more than MaxRowBytes past that position.
type textReader struct {
	source  io.Reader
	afterCR bool // whether the last byte from source was a CR

	offset      int64   // how many bytes Read has returned
	position    int64   // the offset last given to advanceTo
	linesBefore int     // how many line ends precede position
	lineEnds    []int64 // the offsets of the line ends from position on
}

func (t *textReader) Read(buffer []byte) (int, error) {
	// Small reads keep a parser with a large buffer from getting far past the limit before the next check.
	const maxReadBytes = 64 << 10
	if t.offset-t.position > MaxRowBytes {
		return 0, errs.Invalid("", "line %d: a row is longer than %d MiB; check the file's quotes and line ends",
			t.linesBefore+1, MaxRowBytes>>20)
	}
	n, err := t.source.Read(buffer[:min(len(buffer), maxReadBytes)])
	n = t.normalizeLineEnds(buffer[:n])
	t.offset += int64(n)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		line := t.linesBefore + len(t.lineEnds) + 1
		err = errs.Invalid("encoding", `line %d is not valid UTF-8; save the file as "CSV UTF-8", `+
			`or name its encoding, as in --encoding windows-1252`, line)
	}
	return n, err
}

// normalizeLineEnds converts the line ends in data to LF in place, records their offsets, and returns the new length.
func (t *textReader) normalizeLineEnds(data []byte) int {
	n := 0
	for _, b := range data {
		isLFOfCRLF := t.afterCR && b == '\n'
		t.afterCR = b == '\r'
		if isLFOfCRLF {
			continue
		}
		if b == '\r' || b == '\n' {
			b = '\n'
			t.lineEnds = append(t.lineEnds, t.offset+int64(n))
		}
		data[n] = b
		n++
	}
	return n
}

// advanceTo records that the parser has reached an offset, from which the limit on a row's size then counts. It
// returns the number of the line at that offset. Offsets must not decrease from call to call.
func (t *textReader) advanceTo(offset int64) (line int) {
	t.position = offset
	for len(t.lineEnds) > 0 && t.lineEnds[0] < offset {
		t.lineEnds = t.lineEnds[1:]
		t.linesBefore++
	}
	return t.linesBefore + 1
}
