package dashboard

import (
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

const forwardPathTurnedOnMessage = "The link forwards the path, because a destination has {path}. " +
	"To turn that off, edit the link."

// forwardPathToPlaceholder turns ForwardPath on in the fields of a form that gives a link its first {path}, which would
// otherwise be only text. It reports whether it did. before is the link as it was, which is empty for a new one.
func forwardPathToPlaceholder(fields *links.Fields, before *link.Route) (turnedOn bool) {
	if fields.ForwardPath != nil || before.ForwardsPath() || before.HasPathPlaceholder() {
		return false
	}
	given := link.Route{Options: &link.Options{}}
	if fields.URL != nil {
		given.URL = *fields.URL
	}
	if fields.Rules != nil {
		given.Options.Rules = *fields.Rules
	}
	if fields.Split != nil {
		given.Options.Split = *fields.Split
	}
	if !given.HasPathPlaceholder() {
		return false
	}
	fields.ForwardPath = new(true)
	return true
}
