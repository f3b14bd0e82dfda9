package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// line is one line of text, without its end.
type line struct {
	number  int
	text    string
	tooLong bool // and so it has no text
}

// lines splits text at LF, CRLF and CR, in any mixture.
type lines struct {
	r      *bufio.Reader
	count  int
	buffer []byte
	unread []line
}

// next returns io.EOF after the last line.
func (ls *lines) next() (line, error) {
	if len(ls.unread) > 0 {
		l := ls.unread[0]
		ls.unread = ls.unread[1:]
		return l, nil
	}
	ls.count++
	ls.buffer = ls.buffer[:0]
	for {
		if _, err := ls.r.Peek(1); errors.Is(err, io.EOF) && len(ls.buffer) > 0 {
			return ls.finish(), nil
		} else if err != nil {
			return line{}, err
		}
		chunk, _ := ls.r.Peek(ls.r.Buffered())
		end := bytes.IndexAny(chunk, "\r\n")
		if end >= 0 {
			chunk = chunk[:end]
		}
		if len(ls.buffer) <= MaxRowBytes {
			ls.buffer = append(ls.buffer, chunk...)
		}
		_, _ = ls.r.Discard(len(chunk)) // they are buffered
		if end >= 0 {
			if ending, _ := ls.r.Peek(2); string(ending) == "\r\n" {
				_, _ = ls.r.Discard(1)
			}
			_, _ = ls.r.Discard(1)
			return ls.finish(), nil
		}
	}
}

func (ls *lines) finish() line {
	if len(ls.buffer) > MaxRowBytes {
		return line{number: ls.count, tooLong: true}
	}
	return line{number: ls.count, text: string(ls.buffer)}
}

// putBack makes next return the given lines again.
func (ls *lines) putBack(taken []line) {
	if len(taken) > 0 {
		ls.unread = slices.Concat(taken, ls.unread)
	}
}
