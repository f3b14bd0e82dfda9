package links

import (
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Precondition decides whether a change may go ahead. It gets the link as it is in the change's transaction, and only
// if the principal may change that link.
type Precondition func(*link.Link) error

// Unconditional is the Precondition that always holds.
func Unconditional(*link.Link) error { return nil }

// IfVersion returns the Precondition that the link is at one of the versions.
func IfVersion(versions ...int64) Precondition {
	return func(l *link.Link) error {
		if slices.Contains(versions, l.Version) {
			return nil
		}
		return errs.PreconditionFailed(
			"the link is at version %d, which is not the one that you expected; read it again", l.Version)
	}
}
