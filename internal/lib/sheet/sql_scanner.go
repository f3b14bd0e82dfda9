package sheet

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"atajo/internal/core/errs"
)

type sqlToken struct {
	kind sqlTokenKind
	text string // with quotes removed and escapes resolved
	line int
}

type sqlTokenKind uint8

const (
	endOfFile   sqlTokenKind = iota
	bareToken                // a keyword, an unquoted name, a number or a punctuation mark
	quotedToken              // a string, or a name in quotes
)

// sqlScanner splits SQL in MySQL's dialect into tokens, and skips comments.
type sqlScanner struct {
	text   *textReader
	reader *bufio.Reader
	token  sqlToken // the current token
	err    error    // the first error, after which every token is endOfFile
}

func newSQLScanner(text *textReader) *sqlScanner {
	return &sqlScanner{text: text, reader: bufio.NewReader(text)}
}

// at reports whether the current token is the given keyword, in any case, or the given punctuation mark.
func (s *sqlScanner) at(keyword string) bool {
	return s.token.kind == bareToken && strings.EqualFold(s.token.text, keyword)
}

func (s *sqlScanner) atEndOfStatement() bool { return s.token.kind == endOfFile || s.at(";") }

// accept advances past the current token if it is the keyword, and reports whether it was.
func (s *sqlScanner) accept(keyword string) bool {
	if !s.at(keyword) {
		return false
	}
	s.advance()
	return true
}

// skipTo advances until the current token is the keyword, or the file ends.
func (s *sqlScanner) skipTo(keyword string) {
	for s.token.kind != endOfFile && !s.at(keyword) {
		s.advance()
	}
}

// advance makes the next token the current one.
func (s *sqlScanner) advance() { s.token = s.readToken() }

func (s *sqlScanner) readToken() sqlToken {
	for {
		line := s.text.advanceTo(s.text.offset - int64(s.reader.Buffered()))
		c, ok := s.readByte()
		switch {
		case !ok:
			return sqlToken{kind: endOfFile, line: line}
		case c <= ' ':
			continue
		case c == '#' || (c == '-' && s.acceptByte('-')):
			s.skipThrough(func(c byte) bool { return c == '\n' })
		case c == '/' && s.acceptByte('*'):
			s.skipThrough(func(c byte) bool { return c == '*' && s.acceptByte('/') })
		case c == '\'' || c == '"' || c == '`':
			return sqlToken{kind: quotedToken, text: s.readQuoted(c, line), line: line}
		default:
			return sqlToken{kind: bareToken, text: s.readBare(c), line: line}
		}
	}
}

// readByte returns the next byte, or false at the end of the file or after an error.
func (s *sqlScanner) readByte() (byte, bool) {
	if s.err != nil {
		return 0, false
	}
	c, err := s.reader.ReadByte()
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return c, err == nil
}

// acceptByte consumes the next byte if it is the wanted one, and reports whether it was.
func (s *sqlScanner) acceptByte(want byte) bool {
	c, ok := s.readByte()
	if !ok {
		return false
	}
	if c != want {
		_ = s.reader.UnreadByte() // This cannot fail directly after a read.
		return false
	}
	return true
}

// skipThrough consumes bytes up to and including the first for which isLast is true.
func (s *sqlScanner) skipThrough(isLast func(byte) bool) {
	for {
		c, ok := s.readByte()
		if !ok || isLast(c) {
			return
		}
	}
}

// readBare reads the rest of an unquoted token that begins with first. A delimiter is a token on its own.
func (s *sqlScanner) readBare(first byte) string {
	text := []byte{first}
	if isSQLDelimiter(first) {
		return string(text)
	}
	for {
		next, err := s.reader.Peek(1)
		if err != nil || isSQLDelimiter(next[0]) {
			return string(text)
		}
		c, _ := s.readByte() // Peek has buffered the byte.
		text = append(text, c)
	}
}

func isSQLDelimiter(c byte) bool { return c <= ' ' || strings.IndexByte("(),;'\"`", c) >= 0 }

// readQuoted reads the rest of a token whose opening quote was on the given line. A quote inside the token is doubled,
// or escaped with a backslash. Between backticks, a backslash has no special meaning.
func (s *sqlScanner) readQuoted(quote byte, line int) string {
	var text []byte
	for {
		c, ok := s.readByte()
		switch {
		case !ok && s.err == nil:
			s.err = errs.Invalid("", "line %d: a quote is not closed; dump the table again", line)
			return ""
		case !ok:
			return string(text)
		case c == quote && !s.acceptByte(quote):
			return string(text)
		case c == '\\' && quote != '`':
			c, _ = s.readByte() // If there is no next byte, the next iteration reports that.
			c = unescapeSQL(c)
		}
		text = append(text, c)
	}
}

// unescapeSQL returns the byte that a backslash followed by c stands for.
func unescapeSQL(c byte) byte {
	switch c {
	case '0':
		return 0
	case 'b':
		return '\b'
	case 'n':
		return '\n'
	case 'r':
		return '\r'
	case 't':
		return '\t'
	case 'Z':
		return 0x1a // Ctrl-Z
	default:
		return c
	}
}
