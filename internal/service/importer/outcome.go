package importer

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Outcome is what became of a record. If Created is false and Err is nil, its link was here already.
type Outcome struct {
	Created bool
	Warning string // may be empty
	Err     error  // why the record was rejected
}

// setOutcome fills in the outcome of a record, from what the database did or found for its row.
func (im *Import) setOutcome(p pendingRecord, row *sqldb.LinkImport) {
	outcome := im.outcomeOf(row, p.record)
	if outcome.Created && len(p.warnings) > 0 {
		all := strings.Join(p.warnings, "; ") + "; " + outcome.Warning
		outcome.Warning = strings.TrimSuffix(all, "; ")
	}
	// A rejected record keeps its error, unless its link turns out to be here already.
	isAlreadyHere := row.Conflict != nil && outcome.Err == nil
	if !p.row.CheckOnly || isAlreadyHere {
		*p.outcome = outcome
	}
}

// outcomeOf explains what the database did with a row. An existing link with the same code and target counts as
// the same link. Of a link that the principal may not see, it tells only what creating an alias would.
func (im *Import) outcomeOf(row *sqldb.LinkImport, record *Record) Outcome {
	l := row.Link
	existing := row.Conflict
	switch {
	case im.isHidden(row.SameRow):
		return Outcome{Warning: "this row was imported before, and its link has since gone to another owner"}
	case im.isHidden(existing):
		return conflict("%q is taken; choose another", l.Code)
	case row.SameRow != nil:
		return im.unchanged(l, row.SameRow)
	case row.ExternalIDHolder != nil:
		return Outcome{Err: sqldb.ExternalIDTaken(row.ExternalIDHolder)}
	case row.Revived:
		return Outcome{Created: true, Warning: fmt.Sprintf("%q had been deleted here, and is a link again", l.Code)}
	case existing == nil:
		return Outcome{Created: true}
	case existing.Deleted && l.Deleted:
		return Outcome{}
	case existing.Deleted:
		return conflict("%q was deleted here, and stays reserved for its former owner; choose another", existing.Code)
	case l.Deleted:
		return conflict("%q is deleted in the file, but a link here; delete it if it should be gone", existing.Code)
	case record.leadsTo(l, existing.URL):
		return im.unchanged(l, existing)
	default:
		return conflict("%q is taken, and leads to %.200s; choose another, or edit that link",
			existing.Code, existing.URL)
	}
}

func conflict(format string, args ...any) Outcome {
	return Outcome{Err: errs.Conflict("code", format, args...)}
}

// unchanged returns the outcome for a link that is here already. It warns of what the file has and that link lacks.
func (im *Import) unchanged(l, existing *link.Link) Outcome {
	var missing []string
	if im.isRestricted && l.Owner != auth.NoOwner && l.Owner != existing.Owner {
		missing = append(missing, "owner")
	}
	if l.Title != "" && l.Title != existing.Title {
		missing = append(missing, "title")
	}
	if l.ExternalID != "" && l.ExternalID != existing.ExternalID {
		missing = append(missing, "external ID")
	}
	if slices.ContainsFunc(l.Tags, func(tag string) bool { return !slices.Contains(existing.Tags, tag) }) {
		missing = append(missing, "tags")
	}
	if l.Clicks > existing.Clicks {
		missing = append(missing, "click total")
	}
	if !l.ExpiresAt.IsZero() && !l.ExpiresAt.Equal(existing.ExpiresAt) {
		missing = append(missing, "expiry")
	}
	if (l.Disabled || l.Locked) && !im.isStopped(existing) {
		missing = append(missing, "disabled state")
	}
	if l.Options != nil && !sameOptions(l.Opts(), existing.Opts()) {
		missing = append(missing, "options")
	}
	if len(missing) == 0 {
		return Outcome{}
	}
	return Outcome{Warning: fmt.Sprintf("%q exists already and stays as it is, without this row's %s",
		existing.Code, strings.Join(missing, ", "))}
}

// isStopped reports whether a user or an admin has stopped a link. A CSV export marks all such links as locked.
func (im *Import) isStopped(l *link.Link) bool {
	status := im.to.Caches.Policy().Status(&l.Route, time.Now())
	return l.Disabled || l.Locked || status == link.StatusBlocked || status == link.StatusSuspended
}

// sameOptions ignores whether the click limit is reached, which is a result of visits and not a setting.
func sameOptions(a, b link.Options) bool {
	a.Exhausted = b.Exhausted
	return reflect.DeepEqual(a, b)
}
