package sheet

import (
	"bytes"
	"errors"
	"io"
	"strings"
)

// nextValue returns the first byte of the next value or closing bracket, without
// consuming it. It skips commas, colons, comments and code fences.
func (w *jsonWalker) nextValue() (byte, error) {
	for {
		ahead, err := w.r.Peek(2)
		switch {
		case len(ahead) == 0:
			return 0, err
		case strings.IndexByte(" \t\r\n,:", ahead[0]) >= 0:
			w.skip(1)
		case string(ahead) == "//" || string(ahead) == "``":
			if err := w.skipLine(); err != nil {
				return 0, err
			}
		default:
			return ahead[0], nil
		}
	}
}

// peekValue returns the value that comes next without consuming it, or nil if it
// is longer than a row. A broken one ends with the file, or on request its line.
func (w *jsonWalker) peekValue(endWithLine bool) ([]byte, error) {
	for size := 1 << 10; size <= MaxRowBytes; size *= 4 {
		ahead, err := w.r.Peek(size)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		ended := err != nil
		if endWithLine {
			if end := bytes.IndexAny(ahead, "\r\n"); end >= 0 {
				ahead, ended = ahead[:end], true
			}
		}
		if length := valueLength(ahead); length > 0 {
			return ahead[:length], nil
		}
		if ended {
			return ahead, nil
		}
	}
	return nil, nil
}

// valueLength returns the length of the value that text starts with, or 0 if it
// does not end there. It checks nothing but the brackets and quotes.
func valueLength(text []byte) int {
	if text[0] != '{' && text[0] != '[' && text[0] != '"' {
		return bytes.IndexAny(text[1:], " \t\r\n,:]}") + 1
	}
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == '{' || c == '['):
			depth++
		case !inString && (c == '}' || c == ']'):
			depth--
		}
		if depth == 0 && !inString {
			return i + 1
		}
	}
	return 0
}

// skip consumes n bytes that have been peeked at, and counts their lines.
func (w *jsonWalker) skip(n int) {
	text, _ := w.r.Peek(n)
	for _, c := range text {
		if c == '\r' || (c == '\n' && !w.afterCR) {
			w.line++
		}
		w.afterCR = c == '\r'
	}
	_, _ = w.r.Discard(n)
}

// skipLine consumes the rest of the line, but not its end.
func (w *jsonWalker) skipLine() error {
	for {
		ahead, err := w.r.Peek(4 << 10)
		if end := bytes.IndexAny(ahead, "\r\n"); end >= 0 {
			w.skip(end)
			return nil
		}
		if w.skip(len(ahead)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
