package sheet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"atajo/internal/link"
)

// maxWrappers bounds how deep in a document the rows may lie.
const maxWrappers = 8

// MemberColumn holds the name under which a row stands in a JSON object.
const MemberColumn = "member name"

var (
	// jsonLines matches a first line that starts an object and no list, and a second that starts another.
	jsonLines     = regexp.MustCompile(`^\s*\{(?:[^\r\n]*[^\[\s])?[ \t]*[\r\n]\s*\{`)
	listOfObjects = regexp.MustCompile(`\[\s*\{`)
)

// errStopped unwinds a walk whose consumer wants no more.
var errStopped = errors.New("stopped")

// jsonWalker finds the rows of a document of any size. It decodes an object that
// fits in a row, and steps through whatever wraps such objects.
type jsonWalker struct {
	r       *bufio.Reader
	line    int
	afterCR bool
	perLine bool   // each line is a document, so a broken one fails alone
	member  string // the name of the member that comes next
	shapes  shapes
	yield   func(Row) bool
}

func readJSON(r io.Reader, sample []byte, score func([]string) int, yield func(Row) bool) error {
	w := &jsonWalker{r: bufio.NewReaderSize(r, MaxRowBytes), line: 1, perLine: jsonLines.Match(sample), shapes: shapes{score: score}, yield: yield}
	err := w.sequence(0, 0)
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// sequence walks values until the closing bracket, which is 0 for the whole file.
func (w *jsonWalker) sequence(closing byte, depth int) error {
	if depth > maxWrappers {
		return w.broken("it is nested too deeply")
	}
	for {
		c, err := w.nextValue()
		switch {
		case errors.Is(err, io.EOF) && closing == 0:
			return nil
		case errors.Is(err, io.EOF):
			return w.broken("it ends too early; export it again")
		case err != nil:
			return err
		case c == closing && closing != 0:
			w.skip(1)
			return nil
		case c == '{':
			err = w.object(closing != '}', depth)
		case depth == 0 && (c != '[' || w.perLine):
			err = w.failLine(link.Invalid("", "the line is not a JSON object"))
		case c == '[':
			err = w.list(closing == ']', depth)
		default:
			err = w.scalar(closing == ']', depth)
		}
		if err != nil {
			return err
		}
	}
}

// object yields an object as a row, or else steps into it. Only one that is
// listed is a row even without a target; the rest of a wrapper is of no interest.
func (w *jsonWalker) object(listed bool, depth int) error {
	alone := w.perLine && depth == 0
	raw, err := w.peekValue(alone)
	if err != nil {
		return err
	}
	if raw == nil && alone {
		return w.failLine(rowTooLong())
	}
	members, err := decodeObject(raw)
	switch {
	case raw == nil:
	case err != nil && !alone && depth == 0 && listOfObjects.Match(raw): // so that only its broken rows fail
	case err != nil:
		line := w.line
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(raw[:syntax.Offset], []byte("\n"))
		}
		return w.emit(Row{Line: line, Err: link.Invalid("", "the JSON is broken: %v", err)}, len(raw))
	default:
		if !listed {
			members[MemberColumn] = w.member
		}
		row, usable := w.shapes.row(members)
		if row.Line = w.line; !usable && w.shapes.wrapsRows(members, depth) {
			break
		}
		if usable || listed {
			return w.emit(row, len(raw))
		}
		w.skip(len(raw))
		return nil
	}
	w.skip(1)
	return w.sequence('}', depth+1)
}

// list steps into a list, unless it is a row without names, of which only the URL could be kept.
func (w *jsonWalker) list(listed bool, depth int) error {
	if listed {
		raw, err := w.peekValue(false)
		if err != nil {
			return err
		}
		var cells []any
		isURL := func(cell any) bool { return IsURL(cellOf(cell)) }
		if json.Unmarshal(raw, &cells) == nil && slices.ContainsFunc(cells, isURL) && len(slices.DeleteFunc(cells, isURL)) > 0 {
			return w.emit(Row{Line: w.line, Err: link.Invalid("", `the row is a list; write it as an object, such as {"code": "faq", "url": "https://example.com/"}`)}, len(raw))
		}
	}
	w.skip(1)
	return w.sequence(']', depth+1)
}

func decodeObject(raw []byte) (members map[string]any, err error) {
	if !utf8.Valid(raw) { // the decoder would silently alter it
		return nil, errors.New("it is not valid UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err = decoder.Decode(&members); errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends too early")
	}
	return members, err
}

// scalar skips a value, unless it is a URL in a list, or any text in a list that is the whole document.
func (w *jsonWalker) scalar(listed bool, depth int) error {
	raw, err := w.peekValue(false)
	switch {
	case err != nil:
		return err
	case raw == nil:
		return link.Invalid("", "line %d: a value is longer than %d MiB", w.line, MaxRowBytes>>20)
	case !json.Valid(raw):
		return w.broken("a value is not JSON")
	}
	if w.member = ""; json.Unmarshal(raw, &w.member) == nil && listed && (looksLikeAddress(w.member) || (depth == 1 && w.member != "")) {
		row, _ := w.shapes.row(map[string]any{"url": w.member})
		row.Line = w.line
		return w.emit(row, len(raw))
	}
	w.skip(len(raw))
	return nil
}

func (w *jsonWalker) emit(row Row, length int) error {
	if w.skip(length); !w.yield(row) {
		return errStopped
	}
	return nil
}

func (w *jsonWalker) failLine(cause error) error {
	row := Row{Line: w.line, Err: cause}
	if err := w.skipLine(); err != nil {
		return err
	}
	return w.emit(row, 0)
}

func (w *jsonWalker) broken(why string) error {
	return link.Invalid("", "line %d: the JSON is broken: %s", w.line, why)
}
