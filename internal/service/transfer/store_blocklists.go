package transfer

import (
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/service/blocks"
	"atajo/internal/service/importer"
)

// listPart is one of the lines over which an export spreads a blocklist.
type listPart struct {
	name    string
	number  int64 // from 1
	isLast  bool
	entries string
}

// partialList collects the parts of a blocklist. Nothing of a list is stored until it has them all.
type partialList struct {
	name     string
	parts    int64    // the number of the latest part
	location location // of that part
	text     strings.Builder
	err      error // why the list will be rejected
}

func (l *partialList) add(part *listPart, at location) {
	switch {
	case l.err != nil:
	case part.number != l.parts+1:
		l.err = errs.Invalid("", "the blocklist %.80q has part %d where part %d should be, "+
			"so none of it is imported; export again", l.name, part.number, l.parts+1)
	case l.text.Len()+len(part.entries) > blocks.MaxListBytes:
		l.err = errs.Invalid("", "the blocklist %.80q has more than %d MiB, so none of it is imported; split it",
			l.name, blocks.MaxListBytes>>20)
	default:
		l.text.WriteString(part.entries)
		if !strings.HasSuffix(part.entries, "\n") {
			l.text.WriteByte('\n')
		}
	}
	l.parts = part.number
	l.location = at
}

// joinListPart adds a row's part of a blocklist, if it has one, to the parts before it. The row of the last part gets
// the whole list as its setting, or else the reason why the list is rejected.
func (r *importRun) joinListPart(row *parsedRow) {
	part := row.listPart
	if part == nil {
		return
	}
	// This comes first, so that nobody else can make a server hold a list in memory.
	row.err = r.importer.AuthorizeSetting(importer.Blocklist{})
	if row.err != nil {
		return
	}

	if r.list == nil || r.list.name != part.name || part.number == 1 {
		r.rejectUnfinishedList()
		r.list = &partialList{name: part.name}
	}
	r.list.add(part, row.location)
	if !part.isLast {
		return
	}
	row.err = r.list.err
	if row.err == nil {
		row.setting = importer.Blocklist{Name: r.list.name, Text: r.list.text.String()}
	}
	r.list = nil
}

// rejectUnfinishedList adds a failed row for the blocklist that is being read, if there is one.
func (r *importRun) rejectUnfinishedList() {
	if r.list == nil {
		return
	}
	err := errs.Invalid("", "the blocklist %.80q is cut off after part %d, so none of it is imported; export again",
		r.list.name, r.list.parts)
	r.batch.add(parsedRow{location: r.list.location, err: err}, nil)
	r.list = nil
}
