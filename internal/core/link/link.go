// Package link holds the plain values that describe a short link, and the
// rules for its code and its target.
package link

import (
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"atajo/internal/core/errs"
)

// Kind says where a code came from, which decides how visits match it.
type Kind uint8

// The kinds of code. The numbers are stored.
const (
	Generated Kind = 1 // matches in its own case only
	Alias     Kind = 2 // matches in any case
	Imported  Kind = 3 // matches in its own case only
)

// DefaultDomain is the ID of the domain that the base URL names.
const DefaultDomain int64 = 0

// Key is a link's place in the one namespace that all kinds of code share.
type Key struct {
	Domain int64
	Code   string // folded, if the link is an alias
}

// Storable reports whether any link could have the given code. The rest need
// no look-up, and PostgreSQL would refuse some of them as text.
func Storable(code string) bool {
	const maxBytes = 2048 // well above the longest code, even when decomposed
	return code != "" && len(code) <= maxBytes && utf8.ValidString(code) && !strings.Contains(code, "\x00")
}

// Route is the part of a link that a visit needs. Caches share one Route among
// goroutines, so a Route that came from a cache must not be changed.
type Route struct {
	ID        int64 // new each time a code is created, so statistics start afresh
	Domain    int64
	Owner     int64 // 0 for an anonymous or deleted link
	Code      string
	URL       string
	ExpiresAt time.Time // zero for never
	Options   *Options  // nil for a link that has none
	Kind      Kind
	Disabled  bool
	Locked    bool // by an admin, which disables it too
	Deleted   bool // the row only keeps the code from being given away
}

// Key returns the key under which the link is stored and cached.
func (r *Route) Key() Key {
	if r.Kind == Alias {
		return Key{Domain: r.Domain, Code: Fold(r.Code)}
	}
	return Key{Domain: r.Domain, Code: r.Code}
}

// Size returns about how many bytes of memory the route takes.
func (r *Route) Size() int {
	const rounding = 32 // of its allocations
	size := int(unsafe.Sizeof(*r)) + len(r.Code) + len(r.URL) + rounding
	if r.Options != nil {
		size += r.Options.size()
	}
	return size
}

// PrivateLength is the length of a generated code that is too long to guess.
const PrivateLength = 22

// Private reports whether the link's code is too long to guess.
func (r *Route) Private() bool { return r.Kind == Generated && len(r.Code) == PrivateLength }

// Plain reports whether the link sends everybody to its URL for ever, and so
// can stand in for another such link.
func (r *Route) Plain() bool {
	return r.Options == nil && r.ExpiresAt.IsZero() && !r.Disabled && !r.Locked && !r.Deleted && !r.Private()
}

// Status says whether a link redirects, and if not, why.
type Status string

// The statuses of a link.
const (
	StatusActive    Status = "active"
	StatusScheduled Status = "scheduled" // it has not started yet
	StatusExpired   Status = "expired"
	StatusExhausted Status = "exhausted" // its clicks are used up
	StatusDisabled  Status = "disabled"
	StatusBlocked   Status = "blocked"   // it leads to a blocked host
	StatusSuspended Status = "suspended" // its owner is
	StatusDeleted   Status = "deleted"
)

// Statuses returns those that a link can be shown with.
func Statuses() []Status {
	return []Status{StatusActive, StatusScheduled, StatusExpired, StatusExhausted, StatusDisabled, StatusBlocked, StatusSuspended}
}

// Status returns the link's status at the given time, as far as the link
// itself tells. Policy.Status has the last word.
func (r *Route) Status(now time.Time) Status {
	switch {
	case r.Deleted:
		return StatusDeleted
	case r.Disabled || r.Locked:
		return StatusDisabled
	case !r.ExpiresAt.IsZero() && !now.Before(r.ExpiresAt):
		return StatusExpired
	case r.Options != nil && r.Options.UsedUp:
		return StatusExhausted
	case r.Options != nil && now.Before(r.Options.StartsAt):
		return StatusScheduled
	default:
		return StatusActive
	}
}

// VersionedRoute is the answer to a look-up, with the version of the database that gave it.
type VersionedRoute struct {
	Route *Route // nil if no link has the key
	Version
}

// Link is a short link as its owner sees it.
type Link struct {
	Route
	DomainName string // empty for the default domain
	OwnerName  string
	Title      string
	Tags       []string
	CreatedAt  time.Time
	Clicks     int64
	Bots       int64 // the part of Clicks that programs made
	Spent      int64 // of its MaxClicks

	ImportedClicks int64 // the part of Clicks that an import brought, which is in no statistics
}

// ErrNotFound means that there certainly is no such link.
var ErrNotFound = errs.NotFound("there is no such link")
