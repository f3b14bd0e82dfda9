package audit

import "time"

// Entry is one item of the audit log as it is read: an Event, or one of the links of an Event.
type Entry struct {
	// ID is the event's ID times MaxEventLinks, plus the link's position in the event. The log is ordered by At and ID.
	ID      int64
	At      time.Time
	Actor   Actor
	Action  Action
	Subject string
	Changes Changes
	Link    LinkRef // zero unless the entry is about a link

	Owner       int64
	OwnerName   string // empty if there is no owner, or the account has been deleted
	FormerOwner int64
}

// RedactMove returns the changes of an edit that has moved a link, for the former owner. They say where the link went,
// but not what else it became.
func RedactMove(changes Changes) Changes {
	redacted := make(Changes, len(changes))
	for name, change := range changes {
		if name != "owner" {
			change = Change{Redacted: true}
		}
		redacted[name] = change
	}
	return redacted
}
