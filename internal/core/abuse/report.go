// Package abuse defines the reports that visitors make about links, and what an admin can do about one.
package abuse

import (
	"time"

	"atajo/internal/core/link"
)

// Status says where a report stands. The values are stored and shown, so they must not change.
type Status string

// The statuses of a report.
const (
	StatusOpen      Status = "open"
	StatusResolved  Status = "resolved"
	StatusDismissed Status = "dismissed"
	// StatusUnmatched is for a report whose address led to no link. Such reports stay out of the queue.
	StatusUnmatched Status = "unmatched"
)

// Statuses returns all statuses.
func Statuses() []Status {
	return []Status{StatusOpen, StatusResolved, StatusDismissed, StatusUnmatched}
}

// Action is a step against a reported link. The values are stored and shown, so they must not change.
type Action string

// The actions. Those that block act on the targets that the link had when it was reported.
const (
	ActionLock      Action = "lock"
	ActionBlockURL  Action = "blockUrl"
	ActionBlockPath Action = "blockPath" // ActionBlockURL without the query
	ActionBlockHost Action = "blockHost"
	ActionStopMaker Action = "stopMaker" // stops an anonymous link's maker, or suspends the user who owned the link
)

// Blocks reports whether the action blocks targets.
func (a Action) Blocks() bool {
	return a == ActionBlockURL || a == ActionBlockPath || a == ActionBlockHost
}

// Report is a visitor's complaint about a link. It says nothing about the visitor.
//
// It names the link's version, and holds no copy of its targets. The link's history gives those, and is deleted with
// the link.
type Report struct {
	ID        int64
	Address   string // the short link as the reporter gave it, after CleanText
	Reason    string // after CleanText; may be empty
	Status    Status
	Action    Action // the last one that was taken from this report, if any
	CreatedAt time.Time
	ClosedAt  time.Time // zero unless it is resolved or dismissed

	// The rest is zero if Address led to no link.

	LinkID      int64
	LinkVersion int64
	Key         link.Key // has the link's code as it was created
	DomainName  string   // empty for the default domain
	OwnerName   string   // of the account that owned the link then; empty if there was none, or it has been deleted
	OpenReports int      // how many open reports the link has
}

// IsMatched reports whether the report's address led to a link.
func (r *Report) IsMatched() bool { return r.LinkID != 0 }
