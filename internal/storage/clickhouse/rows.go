package clickhouse

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

const (
	// endMarker is the last line of a whole result. A result without it was cut short, whatever the status and the
	// framing of the response say. No row looks like it, because each begins with a number.
	endMarker = "end"
	// maxRowBytes bounds a row of a result.
	maxRowBytes = 64 << 10
)

// query runs a SELECT whose first column is an integer, and passes each row of its result to visit, which must read
// every column. It passes the deadline of ctx on to the server, which does not stop a query when its client goes away.
//
// If visit fails, query returns that error. Any other failure has the kind errs.KindUnavailable.
func (c *Client) query(ctx context.Context, s statement, visit func(*row) error) error {
	// CustomSeparated is TabSeparated with a text of our choice after the last row.
	s.format = "CustomSeparated"
	s.settings = append(slices.Clip(s.settings), `format_custom_result_after_delimiter = '`+endMarker+`\n'`)
	if deadline, ok := ctx.Deadline(); ok {
		seconds := max(time.Until(deadline), 0)/time.Second + 1
		s.settings = append(s.settings, fmt.Sprintf("max_execution_time = %d", seconds))
	}
	body, err := c.send(ctx, s)
	if err != nil {
		return queryError(ctx, err)
	}
	defer body.Close()

	reader := bufio.NewReaderSize(body, maxRowBytes)
	var r row
	for {
		line, err := reader.ReadSlice('\n')
		if string(line) == endMarker+"\n" {
			// A server may write the marker before an exception, too.
			if rest, _ := reader.Peek(1); len(rest) == 0 {
				return nil
			}
			return queryError(ctx, readFailure(nil, reader))
		}
		if err != nil {
			return queryError(ctx, readFailure(line, reader))
		}
		r = row{rest: line[:len(line)-1]}
		err = visit(&r)
		if errors.Is(err, errMalformedRow) {
			return queryError(ctx, readFailure(line, reader))
		}
		if err != nil {
			return err
		}
	}
}

// readFailure returns the reason why a result has a line that is no row.
func readFailure(line []byte, rest io.Reader) error {
	text, _ := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(bytes.Clone(line)), rest), maxRowBytes))
	if e := findException(text); e != nil {
		return e
	}
	return errCutShort
}

func queryError(ctx context.Context, cause error) error {
	switch err := ctx.Err(); {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTooSlow
	case err != nil:
		return err
	}
	return unavailable(cause)
}

var errMalformedRow = errors.New("a row is malformed")

// row reads the columns of one line of a result, in order.
type row struct {
	rest        []byte // nil after the last column
	isMalformed bool
}

func (r *row) next() []byte {
	r.isMalformed = r.isMalformed || r.rest == nil
	var field []byte
	field, r.rest, _ = bytes.Cut(r.rest, []byte{'\t'})
	return field
}

func (r *row) int() int64 {
	n, err := strconv.ParseInt(string(r.next()), 10, 64)
	r.isMalformed = r.isMalformed || err != nil
	return n
}

func (r *row) text() string {
	field := r.next()
	if bytes.IndexByte(field, '\\') < 0 {
		return string(field)
	}
	text := make([]byte, 0, len(field))
	for i := 0; i < len(field); i++ {
		b := field[i]
		if b == '\\' && i+1 < len(field) {
			i++
			b = unescape(field[i])
		}
		text = append(text, b)
	}
	return string(text)
}

// end returns errMalformedRow unless the row had exactly the columns that were read.
func (r *row) end() error {
	if r.isMalformed || r.rest != nil {
		return errMalformedRow
	}
	return nil
}

// unescape returns the byte that ClickHouse writes as a backslash and b.
func unescape(b byte) byte {
	const letters, controls = "0bfnrt", "\x00\b\f\n\r\t"
	for i := range len(letters) {
		if b == letters[i] {
			return controls[i]
		}
	}
	return b
}

// appendEscaped appends text as ClickHouse reads it, both in a TabSeparated row and between single quotes.
func appendEscaped(b []byte, text string) []byte {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\\' || c == '\'':
			b = append(b, '\\', c)
		case c < ' ':
			b = fmt.Appendf(b, `\x%02x`, c)
		default:
			b = append(b, c)
		}
	}
	return b
}
