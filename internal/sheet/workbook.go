package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"atajo/internal/link"
)

// MaxWorkbookBytes bounds what the parts of a workbook unpack to, together.
const MaxWorkbookBytes = 256 << 20

// workbook is an .xlsx file. Its sheets are streamed, and only the strings that
// they share are held in memory.
type workbook struct {
	parts     map[string]*zip.File // by lower-case path
	sheets    []worksheet
	strings   sharedStrings
	since1904 bool
}

type worksheet struct {
	name, path string
	hidden     bool
}

func openWorkbook(source *meter, o Options) (func(func(Row) bool) error, error) {
	archive, err := zip.NewReader(source, source.size)
	if err != nil {
		return nil, damaged(err)
	}
	w := &workbook{parts: map[string]*zip.File{}}
	// The sizes are only claimed, but archive/zip reads no part beyond its claim.
	room := uint64(MaxWorkbookBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return nil, link.Invalid("", "the workbook unpacks to more than %d MiB; save it as CSV, which has no limit", MaxWorkbookBytes>>20)
		}
		room -= part.UncompressedSize64
		w.parts[strings.ToLower(strings.TrimPrefix(part.Name, "/"))] = part
	}
	if w.parts["xl/workbook.xml"] == nil {
		return nil, link.Invalid("", "the file is a ZIP archive but no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
	}
	if err := w.readIndex(); err != nil {
		return nil, damaged(err)
	}
	return func(yield func(Row) bool) error { return w.readSheets(o.Score, yield) }, nil
}

func damaged(err error) error {
	if err == nil || link.CauseOf(err) != 0 {
		return err
	}
	return link.Invalid("", "the workbook is damaged (%.200v); save it again", err)
}

// readIndex finds the sheets, and loads the shared strings.
func (w *workbook) readIndex() error {
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var relations struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	for name, into := range map[string]any{"xl/workbook.xml": &book, "xl/_rels/workbook.xml.rels": &relations} {
		if err := w.readPart(name, func(p *xmlPart) error { return p.Decode(into) }); err != nil {
			return err
		}
	}
	w.since1904 = book.Properties.Date1904

	paths, shared := map[string]string{}, "xl/sharedstrings.xml"
	for _, r := range relations.All {
		target, absolute := strings.CutPrefix(strings.ToLower(r.Target), "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		if paths[r.ID] = target; strings.HasSuffix(r.Type, "/sharedStrings") {
			shared = target
		}
	}
	for _, s := range book.Sheets {
		if target, ok := paths[s.ID]; ok {
			w.sheets = append(w.sheets, worksheet{name: s.Name, path: target, hidden: s.State != "" && s.State != "visible"})
			delete(paths, s.ID)
		}
	}
	if w.parts[shared] == nil {
		return nil
	}
	return w.readPart(shared, w.strings.load)
}

// readSheets reads each visible sheet that holds a table, and warns of the rest.
func (w *workbook) readSheets(score func([]string) int, yield func(Row) bool) error {
	var (
		refusal     error
		found, done bool
	)
	for _, s := range w.sheets {
		header := Header{Since1904: w.since1904, fixedCells: true}
		if len(w.sheets) > 1 {
			header.Sheet = s.name
		}
		var err error = noTable{link.Invalid("", "it is hidden")}
		rows := &sheetReader{strings: &w.strings}
		if !s.hidden {
			err = w.readPart(s.path, func(p *xmlPart) error {
				rows.part = p
				return readTable(rows.next, header, score, func(row Row) bool { done = !yield(row); return !done })
			})
		}
		skipped, isSkipped := errors.AsType[noTable](err)
		switch {
		case done:
			return nil
		case !isSkipped && err != nil:
			return damaged(err)
		case !isSkipped:
			found = true
		case rows.line > 0 || s.hidden:
			if refusal = skipped; !yield(Row{Line: 1, Warning: link.Invalid("", "the sheet %q was skipped: %s", s.name, skipped)}) {
				return nil
			}
		}
	}
	if found {
		return nil
	}
	if refusal == nil {
		refusal = link.Invalid("", "the file is empty")
	}
	return refusal
}

// xmlPart decodes a part, and fails if a row's worth of it is read without a renew.
type xmlPart struct {
	*xml.Decoder
	source io.Reader
	room   int
}

func (w *workbook) readPart(name string, read func(*xmlPart) error) error {
	if w.parts[name] == nil {
		return fmt.Errorf("it lacks %s", name)
	}
	source, err := w.parts[name].Open()
	if err != nil {
		return err
	}
	defer source.Close()
	p := &xmlPart{source: source, room: MaxRowBytes}
	p.Decoder = xml.NewDecoder(p)
	return read(p)
}

func (p *xmlPart) renew() { p.room = MaxRowBytes }

func (p *xmlPart) Read(buffer []byte) (int, error) {
	if p.room <= 0 {
		return 0, link.Invalid("", "the workbook has a row that is longer than %d MiB", MaxRowBytes>>20)
	}
	n, err := p.source.Read(buffer)
	p.room -= n
	return n, err
}

// find consumes all up to and including the next start of the named element.
func (p *xmlPart) find(name string) (xml.StartElement, error) {
	for {
		p.renew()
		token, err := p.Token()
		if start, ok := token.(xml.StartElement); err != nil || (ok && start.Name.Local == name) {
			return start, err
		}
	}
}
