package manage

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// outcomeOf explains what the store did with an arrival. A link that has the
// same code and target is the same link.
func (im *Importer) outcomeOf(a *sqldb.LinkImport, r *Record) Outcome {
	l, rival := a.Link, a.Conflict
	switch {
	case a.SameRow != nil:
		return im.unchanged(l, a.SameRow)
	case a.Revived:
		return Outcome{Created: true, Warning: fmt.Sprintf("%q had been deleted here, and is a link again", l.Code)}
	case rival == nil:
		return Outcome{Created: true}
	case rival.Deleted && l.Deleted:
		return Outcome{}
	case rival.Deleted:
		return Outcome{Err: errs.Conflict("code", "%q was deleted here, and stays reserved for its former owner; choose another", rival.Code)}
	case l.Deleted:
		return Outcome{Err: errs.Conflict("code", "%q is deleted in the file, but a link here; delete it if it should be gone", rival.Code)}
	case rival.URL == l.URL || rival.URL == r.targetInFile(l):
		return im.unchanged(l, rival)
	}
	return Outcome{Err: errs.Conflict("code", "%q is taken, and leads to %.200s; choose another, or edit that link", rival.Code, rival.URL)}
}

// unchanged warns of all that the file says of a link and the stored one lacks.
func (im *Importer) unchanged(l, stored *link.Link) Outcome {
	var differences []string
	note := func(name string, differs bool) {
		if differs {
			differences = append(differences, name)
		}
	}
	note("title", l.Title != "" && l.Title != stored.Title)
	note("tags", slices.ContainsFunc(l.Tags, func(tag string) bool { return !slices.Contains(stored.Tags, tag) }))
	note("click total", l.Clicks > stored.Clicks)
	note("expiry", !l.ExpiresAt.IsZero() && !l.ExpiresAt.Equal(stored.ExpiresAt))
	status := im.m.Status(stored)
	isStopped := stored.Disabled || stored.Locked || status == link.StatusBlocked || status == link.StatusSuspended
	note("disabled state", (l.Disabled || l.Locked) && !isStopped)
	if l.Options != nil {
		o, has := l.Opts(), stored.Opts()
		o.UsedUp = has.UsedUp
		note("options", !reflect.DeepEqual(o, has))
	}
	if len(differences) == 0 {
		return Outcome{}
	}
	return Outcome{Warning: fmt.Sprintf("%q exists already and stays as it is, without this row's %s", stored.Code, strings.Join(differences, ", "))}
}
