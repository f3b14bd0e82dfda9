package link

import "time"

// Status says whether a link redirects and, if it does not, why.
type Status string

// These are the statuses of a link.
const (
	StatusActive    Status = "active"
	StatusScheduled Status = "scheduled" // Its start time has not come yet.
	StatusExpired   Status = "expired"
	StatusExhausted Status = "exhausted" // It has reached its click limit.
	StatusDisabled  Status = "disabled"
	StatusBlocked   Status = "blocked"   // A block covers one of its targets.
	StatusSuspended Status = "suspended" // Its owner is suspended.
	StatusDeleted   Status = "deleted"
)

// Statuses returns the statuses by which a user can list links, which are all
// except StatusDeleted.
func Statuses() []Status {
	return []Status{
		StatusActive,
		StatusScheduled,
		StatusExpired,
		StatusExhausted,
		StatusDisabled,
		StatusBlocked,
		StatusSuspended,
	}
}

// Status returns the link's status at the given time, judging by its own fields
// only. Policy.Status also takes blocks and suspended users into account.
func (r *Route) Status(now time.Time) Status {
	switch {
	case r.Deleted:
		return StatusDeleted
	case r.IsDueForDeletion(now):
		return StatusDeleted
	case r.Disabled || r.Locked:
		return StatusDisabled
	case !r.ExpiresAt.IsZero() && !now.Before(r.ExpiresAt):
		return StatusExpired
	case r.Options != nil && r.Options.Exhausted:
		return StatusExhausted
	case r.Options != nil && now.Before(r.Options.StartsAt):
		return StatusScheduled
	default:
		return StatusActive
	}
}

// DeletionTime returns the time at which the server is to delete the link, or the
// zero time for never. A lock suspends Options.DeleteAt, as it keeps the owner from
// deleting the link.
func (r *Route) DeletionTime() time.Time {
	if r.Options == nil || r.Locked {
		return time.Time{}
	}
	return r.Options.DeleteAt
}

// IsDueForDeletion reports whether the link's DeletionTime has come. Visitors find
// such a link deleted, even if the server has yet to get to it.
func (r *Route) IsDueForDeletion(now time.Time) bool {
	at := r.DeletionTime()
	return !at.IsZero() && !now.Before(at)
}
