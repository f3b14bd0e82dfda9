package blocks

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// The limits of one blocklist.
const (
	MaxListBytes   = 128 << 20
	MaxListEntries = 2_000_000
)

const (
	// maxLineBytes has room for the longest target, and for a comment.
	maxLineBytes = 2 * link.MaxTargetBytes
	// maxReportedErrors is how many bad lines are described. The rest are only counted.
	maxReportedErrors = 100
)

// listReader collects the lines of a blocklist.
type listReader struct {
	upload  sqldb.BlocklistUpload
	lines   int
	entries int // including repeated ones
	table   tableDetector
	// endsInURL says that the last line is a URL. If that was cut off, it would block more than was meant.
	endsInURL bool
}

// readList reads a whole blocklist. It fails if that has no entry.
func readList(ctx context.Context, text io.Reader) (*listReader, error) {
	limited := &io.LimitedReader{R: text, N: MaxListBytes + 1}
	decoded := bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	r := &listReader{}
	endsInNewline, err := eachLine(decoded, func(line string) error {
		r.addLine(line)
		if r.entries > MaxListEntries {
			return errs.Invalid("", "the list has more than %d entries; load it as several", MaxListEntries)
		}
		return ctx.Err()
	})
	r.upload.EndsInNewline = endsInNewline

	switch {
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, errs.Invalid("", "the list has more than %d MiB; load it as several", MaxListBytes>>20)
	case r.entries == 0 && r.upload.ErrorCount > 0:
		first := r.upload.Errors[0]
		return nil, errs.Invalid("", "no line of the list is a host or a URL, so nothing was changed; line %d: %s",
			first.Line, first.Message)
	case r.entries == 0:
		return nil, errs.Invalid("", "the list is empty, so nothing was changed; to lift its blocks, remove the list")
	}
	return r, nil
}

func (r *listReader) addLine(line string) {
	r.lines++
	r.endsInURL = false
	var err error
	if len(line) >= maxLineBytes {
		err = errs.Invalid("", "the line has more than %d KiB", maxLineBytes>>10)
	} else {
		err = r.table.check(line)
	}
	if err == nil {
		err = parseLine(line, func(block link.Block) {
			r.upload.Add(block)
			r.entries++
			r.endsInURL = block.IsURL()
		})
	}
	if err == nil {
		return
	}
	r.upload.ErrorCount++
	if len(r.upload.Errors) < maxReportedErrors {
		r.upload.Errors = append(r.upload.Errors, sqldb.LineError{Line: r.lines, Message: err.Error()})
	}
}

// eachLine calls visit for each line, until that fails. A line ends in LF, CRLF or CR. Of one that is too long, visit
// gets the first maxLineBytes, where a bufio.Scanner would give up.
func eachLine(text io.ByteReader, visit func(line string) error) (endsInNewline bool, err error) {
	var (
		line     []byte
		previous byte
	)
	for {
		c, err := text.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && len(line) == 0:
			return true, nil
		case errors.Is(err, io.EOF):
			return false, visit(string(line))
		case err != nil:
			return false, err
		case c == '\n' && previous == '\r':
		case c == '\n' || c == '\r':
			if err := visit(string(line)); err != nil {
				return false, err
			}
			line = line[:0]
		case len(line) < maxLineBytes:
			line = append(line, c)
		}
		previous = c
	}
}
