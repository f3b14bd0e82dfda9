package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"atajo/internal/link"
)

// sampleBytes is how much of a file decides its format and its separator.
const sampleBytes = 128 << 10

// jsonStart allows for what comes along when JSON is copied from a page.
var jsonStart = regexp.MustCompile("^(?:\\s*(?://|```)[^\r\n]*[\r\n])*\\s*(?:\\{\\s*[\"'}]|\\[\\s*[\\[\\]{\"])")

// openText returns the reader of a file that is not a workbook.
func openText(source *meter, head []byte, o Options) (func(func(Row) bool) error, error) {
	enc, mark, err := findEncoding(source, head, o.Encoding)
	if err != nil {
		return nil, err
	}
	text := func() io.Reader {
		raw := io.NewSectionReader(source, int64(mark), source.size-int64(mark))
		if enc == nil {
			return raw
		}
		return enc.NewDecoder().Reader(bufio.NewReaderSize(raw, sampleBytes))
	}
	sample, err := io.ReadAll(io.LimitReader(text(), sampleBytes))
	switch {
	case err != nil:
		return nil, err
	case len(sample) < sampleBytes && isBlank(string(sample)):
		return nil, link.Invalid("", "the file is empty")
	case jsonStart.Match(sample):
		return func(yield func(Row) bool) error { return readJSON(text(), sample, o.Score, yield) }, nil
	}

	separator, doubt, err := findSeparator(string(sample), o)
	return func(yield func(Row) bool) error {
		if doubt != nil && !yield(Row{Line: 1, Warning: doubt}) {
			return nil
		}
		return readTable(newSplitter(text(), separator).next, Header{}, o.Score, yield)
	}, err
}

// findEncoding returns nil for UTF-8, whose bad bytes must reach the checks
// unaltered, and the length of the byte-order mark.
func findEncoding(source *meter, head []byte, label string) (enc encoding.Encoding, mark int, err error) {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, known := range []struct {
		mark string
		enc  encoding.Encoding
	}{
		{"\xef\xbb\xbf", nil},
		{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"\xff\xfe", little},
		{"\xfe\xff", big},
	} {
		if bytes.HasPrefix(head, []byte(known.mark)) {
			return known.enc, len(known.mark), nil
		}
	}
	if label != "" {
		if enc, err = htmlindex.Get(label); err != nil {
			return nil, 0, link.Invalid("encoding", "%.40q is not an encoding; use a name such as utf-8, windows-1251 or shift_jis", label)
		}
		if enc == unicode.UTF8 {
			enc = nil
		}
		return enc, 0, nil
	}

	// Addresses are ASCII, so in UTF-16 every other byte of them is zero.
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(head) / 8; {
	case zeros[1] > many && zeros[1] > 4*zeros[0]:
		return little, 0, nil
	case zeros[0] > many && zeros[0] > 4*zeros[1]:
		return big, 0, nil
	}
	enc, err = findByteEncoding(source.section())
	return enc, 0, err
}

// findByteEncoding tells UTF-8 from Windows-1252 by the runs of bytes outside
// ASCII, the first of which may be anywhere in the file.
func findByteEncoding(r io.Reader) (encoding.Encoding, error) {
	const enough = 1000
	var (
		valid, short, long int // runs
		run                []byte
	)
	endRun := func() {
		switch {
		case utf8.Valid(run):
			valid++
		case len(run) <= 2:
			short++
		default:
			long++
		}
		run = run[:0]
	}
	buffer := make([]byte, sampleBytes)
	for valid+short+long < enough && len(run) < MaxRowBytes {
		n, err := r.Read(buffer)
		for _, b := range buffer[:n] {
			if b >= utf8.RuneSelf {
				run = append(run, b)
			} else if len(run) > 0 {
				endRun()
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	if len(run) > 0 {
		endRun()
	}
	switch {
	case valid >= short+long: // each row with a bad byte then fails alone
		return nil, nil
	case long > short: // Western words have few accented letters in a row
		return nil, link.Invalid("encoding", "the file is not in UTF-8, UTF-16 or Windows-1252; name its encoding, such as windows-1251 or shift_jis, or save it as UTF-8")
	}
	return charmap.Windows1252, nil
}
