package sheet

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"atajo/internal/core/errs"
)

// A JSON file is read in two stages. First json_path.go examines a sample to find the path from a document to its
// records. Then jsonReader streams the whole file along that path, and json_record.go turns each record into a row.
// The objects that the path passes through are called wrappers, as in {"total": 2, "links": [...]}.

// jsonOpening matches the start of an object, or of an array of objects, arrays or strings.
const jsonOpening = `\s*(?:\{\s*["'}]|\[\s*[\[\]{"])`

var (
	jsonStart = regexp.MustCompile(`^` + jsonOpening)
	// jsonAfterComment matches JSON that is preceded by lines of comments or by a Markdown code fence.
	jsonAfterComment = regexp.MustCompile("^(?:\\s*(?:```|//|/\\*|#).*\n)+" + jsonOpening)
)

// jsonReader streams the records of a file that holds one JSON document or several.
type jsonReader struct {
	file    *File
	text    *textReader
	decoder *json.Decoder
	visit   visitFunc

	table   *Table
	columns map[string]int // indexes into table.Columns, by the IDs that setCell is given
	page    Page           // the page that is being read
}

// prepareJSON finds the records in the sample, and returns the function that reads the file. All documents in the
// file must have their records at the same path.
func (f *File) prepareJSON(sample string) readTextFunc {
	path := f.options.findRecords(sample)
	return func(text *textReader, visit visitFunc) error {
		f.Pages = nil
		r := &jsonReader{
			file:    f,
			text:    text,
			decoder: json.NewDecoder(text),
			visit:   visit,
			table:   &Table{},
			columns: map[string]int{},
		}
		r.decoder.UseNumber()
		return r.translateError(r.readDocuments(path))
	}
}

func (r *jsonReader) readDocuments(path []pathStep) error {
	if err := r.readElements(path); err != nil {
		return err
	}
	// readElements stops at the end of the file, but also at a stray closing bracket, which Token reports.
	_, err := r.decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// translateError turns an error of the decoder into a message for the user, and returns any other error unchanged.
func (r *jsonReader) translateError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		lastLine := r.text.advanceTo(r.text.offset)
		return errs.Invalid("", "line %d: the JSON ends too early; export it again", lastLine)
	}
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The decoder is at the end of the last valid token. The broken value starts after the following comma and
		// white space.
		unread, _ := io.ReadAll(r.decoder.Buffered()) // Reading from memory cannot fail.
		gap := len(unread) - len(strings.TrimLeft(string(unread), ", \t\n"))
		line := r.text.advanceTo(r.decoder.InputOffset() + int64(gap))
		return errs.Invalid("", "line %d: the JSON is broken in the value that starts here: %v", line, syntaxErr)
	}
	return err
}

// advance reports the decoder's position to the textReader, which restarts the limit on a row's size. It returns the
// number of the current line.
func (r *jsonReader) advance() (line int) { return r.text.advanceTo(r.decoder.InputOffset()) }

// readElements reads the remaining elements of an array, or the documents of the file. If path is empty, each is a
// record. Otherwise each may be a page of an API response, with its records at the end of path.
func (r *jsonReader) readElements(path []pathStep) error {
	for r.decoder.More() {
		if err := r.readValue(path); err != nil {
			return err
		}
		if len(path) > 0 {
			r.endPage(path[0])
		}
	}
	return nil
}

// endPage adds the value just read to File.Pages if it looks like a page: it had records, and either stated a total
// or was a wrapper.
func (r *jsonReader) endPage(first pathStep) {
	if r.page.Records > 0 && (r.page.Total > 0 || first.kind == namedMember) {
		r.file.Pages = append(r.file.Pages, r.page)
	}
	r.page = Page{}
}

// readValue follows path through the next value, and reads the records at its end.
func (r *jsonReader) readValue(path []pathStep) error {
	if len(path) == 0 {
		return r.readRecord(nil)
	}
	opening, err := r.decoder.Token()
	if err != nil {
		return err
	}
	switch {
	case opening == nil: // A null has no records.
		return nil
	case opening == json.Delim('[') && path[0].kind == everyElement:
		err = r.readElements(path[1:])
	case opening == json.Delim('{') && path[0].kind != everyElement:
		err = r.readMembers(path)
	default:
		return errs.Invalid("", "line %d: the JSON has another shape here than at its start; split the file",
			r.advance())
	}
	if err != nil {
		return err
	}
	_, err = r.decoder.Token() // This consumes the closing bracket.
	return err
}

// readMembers reads the remaining members of an object. It follows those that the first step of path selects and
// skips the others, but reports a failed row wherever skipping may lose data.
func (r *jsonReader) readMembers(path []pathStep) error {
	step := path[0]
	followedPath := step.kind == everyMember
	mostSkipped := noURLs
	for r.decoder.More() {
		token, err := r.decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		line := r.advance()

		switch {
		case step.kind == everyMember && name != "$schema":
			err = r.readRecord(&name)
		case step.kind == namedMember && name == step.name:
			followedPath = true
			err = r.readValue(path[1:])
		default:
			var skipped skippedContent
			skipped, err = r.skipValue(name)
			mostSkipped = max(mostSkipped, skipped)
			if skipped == likelyRecords {
				err = r.visitError(line, "%.80q holds URLs too, but only %.80q is read; "+
					"move them to a file of their own", name, step.name)
			}
		}
		if err != nil {
			return err
		}
	}
	// An object with likelyRecords has been reported above.
	if !followedPath && mostSkipped == strayURLs {
		return r.visitError(r.advance(), "the object has no %.80q", step.name)
	}
	return nil
}

// visitError reports a problem as a row that cannot be read, so that reading continues.
func (r *jsonReader) visitError(line int, format string, args ...any) error {
	return r.visit(Row{Table: r.table, Line: line, Err: errs.Invalid("", format, args...)})
}

// skippedContent says how likely it is that records are lost with a value that is not read.
type skippedContent uint8

const (
	noURLs        skippedContent = iota
	strayURLs                    // URLs that may be only metadata
	likelyRecords                // URLs in an array, or under a URLName in a nested object
)

// skipValue consumes the value of a wrapper's member, and records any pagination fields in it. With an error, it
// returns noURLs.
func (r *jsonReader) skipValue(name string) (skippedContent, error) {
	content := noURLs
	depth := 0      // how many arrays and objects are open
	arrayDepth := 0 // how many of those are arrays
	for {
		token, err := r.decoder.Token()
		if err != nil {
			return noURLs, err
		}
		r.advance() // A skipped value is never held in memory, so it may be larger than a row.

		text, _ := token.(string)
		switch token {
		case json.Delim('['):
			depth++
			arrayDepth++
		case json.Delim(']'):
			depth--
			arrayDepth--
		case json.Delim('{'):
			depth++
		case json.Delim('}'):
			depth--
		default:
			isPagination := arrayDepth == 0 && r.page.recordField(name, token)
			if isPagination || !IsURL(text) {
				break
			}
			content = max(content, strayURLs)
			if arrayDepth > 0 || (depth > 1 && r.file.options.KindOf(name) == URLName) {
				content = likelyRecords
			}
		}
		if depth == 0 {
			return content, nil
		}
		// The decoder does not tell names from string values, so any string may be the name of the next token.
		name = text
	}
}
