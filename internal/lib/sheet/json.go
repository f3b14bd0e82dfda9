package sheet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// KeyColumn is the column that holds the keys of a JSON object whose values are the records.
const KeyColumn = "member name"

const jsonOpening = `\s*(?:\{\s*["'}]|\[\s*[\[\]{"])`

var (
	jsonStart       = regexp.MustCompile(`^` + jsonOpening)
	jsonAfterRemark = regexp.MustCompile("^(?:\\s*(?:```|//|/\\*|#).*\n)+" + jsonOpening)
)

// Page is one page of an API's answer.
type Page struct {
	ID      [sha256.Size]byte // a hash of its first record, the same if the page is given twice
	Records int
	Total   int  // the records of all pages, or 0 if the answer does not say
	HasNext bool // the answer names a next page
}

// jsonRows streams the records of a file that holds one JSON document or several.
type jsonRows struct {
	*File
	text    *textReader
	decoder *json.Decoder
	visit   func(Row) error

	table   *Table
	columns map[string]int // indexes into table.Columns
	page    Page
}

// jsonReader decides from the sample where the records are, once for the whole file.
func (f *File) jsonReader(sample string) func(*textReader, func(Row) error) error {
	path := f.options.findRecords(sample)
	return func(text *textReader, visit func(Row) error) error {
		f.Pages = nil
		r := &jsonRows{
			File: f, text: text, decoder: json.NewDecoder(text), visit: visit,
			table: &Table{}, columns: map[string]int{},
		}
		r.decoder.UseNumber()
		return r.explain(r.readDocuments(path))
	}
}

func (r *jsonRows) readDocuments(path []step) error {
	if err := r.readElements(path); err != nil {
		return err
	}
	_, err := r.decoder.Token() // finds a stray bracket
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r *jsonRows) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errs.Invalid("", "line %d: the JSON ends too early; export it again", r.text.lineAt(r.text.offset))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		rest, _ := io.ReadAll(r.decoder.Buffered()) // from memory
		offset := r.decoder.InputOffset() + int64(len(rest)-len(strings.TrimLeft(string(rest), ", \t\n")))
		return errs.Invalid("", "line %d: the JSON is broken in the value that starts here: %v", r.text.lineAt(offset), syntax)
	}
	return err
}

func (r *jsonRows) line() int { return r.text.lineAt(r.decoder.InputOffset()) }

// readElements reads the rest of an array, or the documents of the file. Each
// element is a record, or else a page with records at the end of path.
func (r *jsonRows) readElements(path []step) error {
	for r.decoder.More() {
		if err := r.readValue(path); err != nil {
			return err
		}
		if len(path) > 0 && r.page.Records > 0 && (r.page.Total > 0 || path[0].kind == namedMember) {
			r.Pages = append(r.Pages, r.page)
		}
		if len(path) > 0 {
			r.page = Page{}
		}
	}
	return nil
}

// readValue follows path through the next value, and reads the records at its end.
func (r *jsonRows) readValue(path []step) error {
	if len(path) == 0 {
		return r.readRecord(nil)
	}
	opening, err := r.decoder.Token()
	switch {
	case err != nil || opening == nil:
		return err
	case opening == json.Delim('[') && path[0].kind == everyElement:
		err = r.readElements(path[1:])
	case opening == json.Delim('{') && path[0].kind != everyElement:
		err = r.readMembers(path)
	default:
		return errs.Invalid("", "line %d: the JSON has another shape here than at its start; split the file", r.line())
	}
	if err != nil {
		return err
	}
	_, err = r.decoder.Token() // the closing bracket
	return err
}

func (r *jsonRows) readMembers(path []step) error {
	found, skipped := path[0].kind == everyMember, noURL
	for r.decoder.More() {
		token, err := r.decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		line, content := r.line(), noURL
		switch {
		case path[0].kind == everyMember && name != "$schema":
			err = r.readRecord(&name)
		case path[0].kind == namedMember && name == path[0].name:
			found = true
			err = r.readValue(path[1:])
		default:
			content, err = r.skipValue(name)
		}
		if err == nil && content == someRecords {
			err = r.failAt(line, "%.80q holds URLs too, but only %.80q is read; move them to a file of their own",
				name, path[0].name)
		}
		if err != nil {
			return err
		}
		skipped = max(skipped, content)
	}
	if !found && skipped == someURL {
		return r.failAt(r.line(), "the object has no %.80q", path[0].name)
	}
	return nil
}

func (r *jsonRows) failAt(line int, format string, args ...any) error {
	return r.visit(Row{Table: r.table, Line: line, Err: errs.Invalid("", format, args...)})
}

// skippedContent says whether links may be lost with a value that is not read.
type skippedContent uint8

const (
	noURL skippedContent = iota
	someURL
	someRecords // URLs in a list, or under names for URLs
)

// skipValue passes over a member of a wrapper, and notes what that says about paging.
func (r *jsonRows) skipValue(name string) (content skippedContent, err error) {
	for depth, arrays := 0, 0; ; {
		token, err := r.decoder.Token()
		if err != nil {
			return 0, err
		}
		r.line() // a long list is no long row
		text, _ := token.(string)
		switch {
		case token == json.Delim('['):
			depth, arrays = depth+1, arrays+1
		case token == json.Delim(']'):
			depth, arrays = depth-1, arrays-1
		case token == json.Delim('{'):
			depth++
		case token == json.Delim('}'):
			depth--
		case arrays == 0 && r.page.note(name, token), !IsURL(text):
		case arrays > 0 || (depth > 1 && r.options.KindOf(name) == URLName):
			content = someRecords
		default:
			content = max(content, someURL)
		}
		name = text // perhaps that of the next token
		if depth == 0 {
			return content, nil
		}
	}
}

// note reports whether a member of a wrapper is about paging.
func (p *Page) note(name string, value json.Token) bool {
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "total", "totalitems", "totallinks", "totalcount", "totalresults", "count":
		text, _ := value.(string)
		if number, ok := value.(json.Number); ok {
			text = number.String()
		}
		total, _ := strconv.Atoi(text)
		p.Total = max(p.Total, total)
	case "next", "nextpage", "nextpagetoken", "nextpageurl", "nextcursor", "hasmore":
		p.HasNext = p.HasNext || (value != nil && value != "" && value != false && value != json.Number("0"))
	case "prev", "previous", "first", "last", "self":
	default:
		return false
	}
	return true
}

// readRecord turns the next value into a row. key is nil in an array.
func (r *jsonRows) readRecord(key *string) error {
	r.line() // the limit on a row's size counts from here
	var raw json.RawMessage
	if err := r.decoder.Decode(&raw); err != nil {
		return err
	}
	row := Row{Table: r.table, Line: r.text.lineAt(r.decoder.InputOffset() - int64(len(raw)))}
	if r.page.Records == 0 {
		r.page.ID = sha256.Sum256(raw)
	}
	r.page.Records++

	row.Cells = make([]string, len(r.table.Columns))
	if key != nil {
		r.setCell(&row, KeyColumn, KeyColumn, *key)
	}
	switch raw[0] {
	case '{':
		r.setMembers(&row, "", raw)
	case '[':
		var elements []json.RawMessage
		_ = json.Unmarshal(raw, &elements) // Decode has checked it
		for i, element := range elements {
			r.setCell(&row, "\x00"+strconv.Itoa(i), "", cellOf(element))
		}
	default:
		r.setCell(&row, "url", "url", cellOf(raw))
	}
	if len(r.table.Columns) > MaxColumns {
		return tooManyColumns(row.Line)
	}
	return r.visit(row)
}

// setMembers gives each member of an object a cell. Those of a nested object get
// their own, such as "meta.title", if the caller knows that name.
func (r *jsonRows) setMembers(row *Row, prefix string, object json.RawMessage) (found bool) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // Decode has checked it
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		name = prefix + name
		_, isColumn := r.columns[name]
		switch {
		case prefix == "" && value[0] == '{' && r.setMembers(row, name+".", value):
		case prefix == "" || isColumn || r.options.KindOf(name) != UnknownName:
			r.setCell(row, name, name, cellOf(value))
			found = true
		}
	}
	return found
}

func (r *jsonRows) setCell(row *Row, id, name, text string) {
	column, known := r.columns[id]
	if !known {
		column = len(r.table.Columns)
		r.columns[id] = column
		r.table.Columns = append(r.table.Columns, name)
		row.Cells = append(row.Cells, "")
	}
	row.Cells[column] = text
}

// cellOf returns a string without its quotes, "" for null, and any other value as JSON.
func cellOf(value json.RawMessage) string {
	switch {
	case value[0] == 'n':
		return ""
	case value[0] != '"':
		return string(value)
	case !slices.Contains(value, '\\'):
		return string(value[1 : len(value)-1])
	}
	var text string
	_ = json.Unmarshal(value, &text) // Decode has checked it
	return text
}
