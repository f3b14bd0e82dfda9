package transfer

import (
	"errors"
	"slices"
	"strings"

	"atajo/internal/manage"
	"atajo/internal/sheet"
)

// MaxNotes bounds the errors that a Report keeps, and likewise its warnings.
const MaxNotes = 1000

// Report is the outcome of an import. A row can hold more than one link.
type Report struct {
	Created   int `json:"created" doc:"Links that were added."`
	Unchanged int `json:"unchanged" doc:"Links that were there already."`
	Failed    int `json:"failed" doc:"Rows that were refused."`

	Errors          []Note `json:"errors" nullable:"false" doc:"One for each of the first 1,000 failed rows."`
	Warnings        []Note `json:"warnings" nullable:"false" doc:"The first 1,000."`
	OmittedWarnings int    `json:"omittedWarnings,omitempty"`

	DeletedCodes   int      `json:"deletedCodes,omitempty" doc:"Codes of deleted links that are now reserved."`
	IgnoredColumns []string `json:"ignoredColumns,omitempty" doc:"Columns that were not understood, or gave way to a better one."`
	DryRun         bool     `json:"dryRun,omitempty"`
}

// Note is an error or a warning about a line of the file.
type Note struct {
	Line    int    `json:"line" doc:"From 1. In a workbook, the number of the row."`
	Message string `json:"message"`
}

// place is where in a file a row is.
type place struct {
	line  int
	sheet string // empty unless there are several
}

func placeOf(row sheet.Row) place {
	if row.Header == nil {
		return place{line: row.Line}
	}
	return place{line: row.Line, sheet: row.Header.Sheet}
}

func (p place) note(message string) Note {
	if p.sheet != "" {
		message = "in the sheet " + p.sheet + ": " + message
	}
	return Note{Line: p.line, Message: strings.ToValidUTF8(message, "\uFFFD")}
}

// account reports on one row, given the outcomes of its records.
func (r *run) account(e entry, outcomes []manage.Outcome) {
	var reasons []string
	if e.err != nil {
		reasons = append(reasons, e.err.Error())
	}
	if e.warning != nil {
		r.warn(e.place, e.warning)
	}
	created := false
	for i, outcome := range outcomes {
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
