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
	text string // without quotes and escapes
	line int
}

type sqlTokenKind uint8

const (
	endOfFile sqlTokenKind = iota
	word                   // a keyword, a bare name, a number or a punctuation mark
	quoted                 // a string, or a name in quotes
)

// sqlScanner splits MySQL's dialect into tokens, and drops its comments.
type sqlScanner struct {
	text   *textReader
	reader *bufio.Reader
	token  sqlToken // the current one
	err    error    // after an error, every token is endOfFile
}

func newSQLScanner(text *textReader) *sqlScanner {
	return &sqlScanner{text: text, reader: bufio.NewReader(text)}
}

func (s *sqlScanner) at(keyword string) bool {
	return s.token.kind == word && strings.EqualFold(s.token.text, keyword)
}

func (s *sqlScanner) atEnd() bool { return s.token.kind == endOfFile || s.at(";") }

// accept advances if the current token is the keyword.
func (s *sqlScanner) accept(keyword string) bool {
	found := s.at(keyword)
	if found {
		s.advance()
	}
	return found
}

func (s *sqlScanner) skipTo(keyword string) {
	for s.token.kind != endOfFile && !s.at(keyword) {
		s.advance()
	}
}

// advance reads the next token.
func (s *sqlScanner) advance() {
	for s.token = (sqlToken{}); s.token.kind == endOfFile; {
		s.token.line = s.text.lineAt(s.text.offset - int64(s.reader.Buffered()))
		c, ok := s.readByte()
		switch {
		case !ok:
			return
		case c <= ' ':
		case c == '#' || (c == '-' && s.skipByte('-')):
			s.skipUntil(func(c byte) bool { return c == '\n' })
		case c == '/' && s.skipByte('*'):
			s.skipUntil(func(c byte) bool { return c == '*' && s.skipByte('/') })
		case c == '\'' || c == '"' || c == '`':
			s.token.kind, s.token.text = quoted, s.readQuoted(c)
		default:
			s.token.kind, s.token.text = word, s.readWord(c)
		}
	}
}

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

// skipByte consumes the next byte if it is the given one.
func (s *sqlScanner) skipByte(want byte) bool {
	c, ok := s.readByte()
	if ok && c != want {
		_ = s.reader.UnreadByte() // cannot fail after a read
	}
	return ok && c == want
}

func (s *sqlScanner) skipUntil(isLast func(byte) bool) {
	for c, ok := s.readByte(); ok && !isLast(c); {
		c, ok = s.readByte()
	}
}

func (s *sqlScanner) readWord(first byte) string {
	endsWord := func(c byte) bool { return c <= ' ' || strings.IndexByte("(),;'\"`", c) >= 0 }
	text := []byte{first}
	for !endsWord(first) {
		next, err := s.reader.Peek(1)
		if err != nil || endsWord(next[0]) {
			break
		}
		c, _ := s.readByte()
		text = append(text, c)
	}
	return string(text)
}

// readQuoted reads up to the closing quote. A quote inside is doubled or has a
// backslash before it.
func (s *sqlScanner) readQuoted(quote byte) string {
	const escapes, escaped = "0bnrtZ", "\x00\b\n\r\t\x1a"
	var text []byte
	for {
		c, ok := s.readByte()
		switch {
		case !ok && s.err == nil:
			s.err = errs.Invalid("", "line %d: a quote is not closed; dump the table again", s.token.line)
			return ""
		case !ok, c == quote && !s.skipByte(quote):
			return string(text)
		case c == '\\' && quote != '`':
			c, _ = s.readByte()
			if i := strings.IndexByte(escapes, c); i >= 0 {
				c = escaped[i]
			}
		}
		text = append(text, c)
	}
}
