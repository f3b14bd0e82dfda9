package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/service/importer"
)

// MaxNotes bounds the errors that a Report keeps, and likewise its warnings.
const MaxNotes = 1000

// Bounds on the rest of a Report.
const (
	maxColumns   = 200
	maxFirstRows = 10
)

// Report is the outcome of an import. A row can hold more than one link.
type Report struct {
	Created    int  `json:"created" doc:"Links that were added."`
	Unchanged  int  `json:"unchanged" doc:"Links that were there already."`
	Failed     int  `json:"failed" doc:"Rows that were refused."`
	Incomplete bool `json:"incomplete,omitempty" doc:"The files are only some pages of a longer answer."`

	Errors          []Note `json:"errors" nullable:"false" doc:"One for each of the first 1,000 failed rows."`
	Warnings        []Note `json:"warnings" nullable:"false" doc:"The first 1,000."`
	OmittedWarnings int    `json:"omittedWarnings,omitempty"`

	Source         string   `json:"source" doc:"The product that wrote the file, or else its format."`
	Columns        []Column `json:"columns" nullable:"false" doc:"How each column was understood."`
	IgnoredColumns []string `json:"ignoredColumns,omitempty" doc:"Columns that were not understood, or gave way to a better one."`
	WithoutScheme  int      `json:"withoutScheme,omitempty" doc:"Failed rows whose target addHttps would mend."`

	AddedUsers   []string `json:"addedUsers,omitempty"`
	AddedDomains []string `json:"addedDomains,omitempty"`
	DeletedCodes int      `json:"deletedCodes,omitempty" doc:"Codes of deleted links that are now reserved."`

	DryRun    bool      `json:"dryRun,omitempty"`
	FirstRows []Preview `json:"firstRows,omitempty" doc:"In a dry run, the first links as they were read."`
}

// Note is an error or a warning about a line of a file.
type Note struct {
	File    string `json:"file,omitempty" doc:"Only if there are several."`
	Line    int    `json:"line" doc:"From 1. In a workbook, the number of the row."`
	Message string `json:"message"`
}

// Column says how a column was understood.
type Column struct {
	Number  int    `json:"number" doc:"From 1."`
	Name    string `json:"name" doc:"Empty without a header."`
	Field   Field  `json:"field" doc:"What it was read as, or ignore."`
	Example string `json:"example" doc:"Its first cell that is not empty, except in a column of passwords."`
}

// Label names the column as Options.Columns does.
func (c Column) Label() string { return cmp.Or(c.Name, strconv.Itoa(c.Number)) }

// Preview is a link as an import has read it.
type Preview struct {
	Line      int       `json:"line"`
	Code      string    `json:"code" doc:"Empty if the link gets a new one."`
	Domain    string    `json:"domain,omitempty"`
	URL       string    `json:"url"`
	Title     string    `json:"title,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Disabled  bool      `json:"disabled,omitempty"`
}

// place is where a row or a table is.
type place struct {
	file, sheet string // each is empty unless there are several
	line        int
}

func (p place) at(line int) place {
	p.line = line
	return p
}

func (p place) note(message string) Note {
	if p.sheet != "" {
		message = "in the sheet " + p.sheet + ": " + message
	}
	return Note{File: p.file, Line: p.line, Message: strings.ToValidUTF8(message, "\uFFFD")}
}

// explain adds the file and the worksheet to a refusal.
func (p place) explain(err error) error {
	refusal, ok := errors.AsType[*errs.Error](err)
	if !ok || refusal.Kind != errs.KindInvalid {
		return err
	}
	message := p.note(refusal.Message).Message
	if p.file != "" {
		message = "in " + p.file + ": " + message
	}
	return errs.Invalid(refusal.Field, "%s", message)
}

// describeTables fills in the report's source and columns.
func (r *run) describeTables() {
	var sources []string
	for _, t := range r.tables {
		if !t.skipped && !slices.Contains(sources, t.source.name) {
			sources = append(sources, t.source.name)
		}
		for _, c := range where(t.columns, func(c *column) bool { return c.field == fieldUnknown && c.name != "" }) {
			if !t.skipped && len(r.IgnoredColumns) < maxColumns && !slices.Contains(r.IgnoredColumns, c.label()) {
				r.IgnoredColumns = append(r.IgnoredColumns, c.label())
			}
		}
	}
	if len(sources) == 0 && len(r.inputs) > 0 { // there are no rows
		sources = append(sources, string(r.inputs[0].Format))
	}
	r.Source, r.Columns = strings.Join(sources, ", "), describeColumns(r.tables)
}

// describeColumns lists a column once if several tables read it alike.
func describeColumns(tables []*table) []Column {
	described := []Column{}
	for _, t := range tables {
		for _, c := range t.columns {
			next := Column{Number: c.index + 1, Name: fmt.Sprintf("%.200s", c.name), Field: cmp.Or(c.field, fieldIgnore)}
			if c.filled > 0 && !wordsOf(c.name).hasPart("pass") && c.field != fieldPassword {
				next.Example = strings.ToValidUTF8(fmt.Sprintf("%.80s", c.samples[0].text), "")
			}
			isListed := slices.ContainsFunc(described, func(d Column) bool {
				return d.Label() == next.Label() && d.Field == next.Field
			})
			if !isListed && !t.skipped && (c.name != "" || c.filled > 0) && len(described) < maxColumns {
				described = append(described, next)
			}
		}
	}
	return described
}

func (r *run) preview(line int, record *importer.Record) {
	if r.DryRun && len(r.FirstRows) < maxFirstRows && !record.Deleted {
		r.FirstRows = append(r.FirstRows, Preview{
			Line: line, Code: record.Code, Domain: record.Domain, URL: record.URL, Title: record.Title,
			ExpiresAt: record.ExpiresAt, Disabled: record.Disabled || record.Locked,
		})
	}
}

// account reports on one row, given the outcomes of its records.
func (r *run) account(e entry, outcomes []importer.Outcome) {
	var reasons []string
	if e.err != nil {
		reasons = append(reasons, e.err.Error())
	}
	if e.warning != nil {
		r.warn(e.place, e.warning)
	}
	created := false
	for i, outcome := range outcomes {
		r.preview(e.line, e.records[i])
		switch {
		case outcome.Err != nil:
			reasons = append(reasons, outcome.Err.Error())
		case e.records[i].Deleted && outcome.Created:
			r.DeletedCodes++
		case outcome.Created:
			r.Created, created = r.Created+1, true
		case !e.records[i].Deleted:
			r.Unchanged++
		}
		if outcome.Warning != "" {
			r.warn(e.place, errors.New(outcome.Warning))
		}
	}
	if created && len(e.changes) > 0 {
		r.warn(e.place, errors.New(strings.Join(e.changes, "; ")))
	}
	if len(reasons) > 0 {
		r.Failed++
		if e.lacksScheme {
			r.WithoutScheme++
		}
		r.keep(&r.Errors, e.note(strings.Join(slices.Compact(reasons), "; ")), true)
	}
}

func (r *run) warn(at place, warning error) {
	if len(r.Warnings) == MaxNotes {
		r.OmittedWarnings++
	}
	if r.options.Reword != nil {
		warning = r.options.Reword(warning)
	}
	r.keep(&r.Warnings, at.note(warning.Error()), false)
}

func (r *run) keep(notes *[]Note, note Note, failed bool) {
	if len(*notes) < MaxNotes {
		*notes = append(*notes, note)
	}
	if r.options.OnNote != nil {
		r.options.OnNote(note, failed)
	}
}
