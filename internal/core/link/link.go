package link

import (
	"time"
	"unsafe"

	"atajo/internal/core/errs"
)

// ErrNotFound means that the link certainly does not exist. A look-up that fails
// returns a different error.
var ErrNotFound = errs.NotFound("there is no such link")

// PrivateLength is the length of the generated code of a private link, which is
// too long to guess.
const PrivateLength = 22

// LargeBytes is the size beyond which a route is kept out of batches and queues
// that are bounded only by their number of items.
const LargeBytes = 16 << 10

// Route is the part of a link that is needed to serve a visit. A cache shares
// each Route among goroutines, so one that came from a cache must not be modified.
type Route struct {
	// ID is new each time a code is created, so a code that is deleted and created
	// again starts with empty statistics.
	ID     int64
	Domain int64
	// Owner is an account's ID, or auth.NoOwner for an anonymous or deleted link. In a look-up for a visit, a deleted
	// link has the account for which its code is reserved.
	Owner     int64
	Code      string
	URL       string
	ExpiresAt time.Time // zero if the link never expires
	Options   *Options  // nil if the link has no options
	Kind      Kind
	Disabled  bool
	Locked    bool // An admin has locked the link, which also disables it.
	Deleted   bool // The link is a tombstone, which only keeps its code from being reused.
}

// Key returns the key under which the link is stored and cached.
func (r *Route) Key() Key {
	if r.Kind == Alias {
		return Key{Domain: r.Domain, Code: Fold(r.Code)}
	}
	return Key{Domain: r.Domain, Code: r.Code}
}

// Size estimates how many bytes of memory the route takes.
func (r *Route) Size() int {
	const allocatorOverhead = 32 // Allocations are rounded up to a size class.
	size := int(unsafe.Sizeof(*r)) + len(r.Code) + len(r.URL) + allocatorOverhead
	if r.Options != nil {
		size += r.Options.size()
	}
	return size
}

// IsLarge reports whether the route takes more than LargeBytes.
func (r *Route) IsLarge() bool { return r.Size() > LargeBytes }

// Private reports whether the link's code is too long to guess.
func (r *Route) Private() bool { return r.Kind == Generated && len(r.Code) == PrivateLength }

// Plain reports whether the link is not private, and redirects everybody to its
// URL with no end date. Plain links with the same URL are interchangeable, so a
// request to create one can reuse another.
func (r *Route) Plain() bool {
	return r.Options == nil && r.ExpiresAt.IsZero() && !r.Disabled && !r.Locked && !r.Deleted && !r.Private()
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
	Bots       int64 // how many of Clicks were made by bots
	Spent      int64 // how many of Options.MaxClicks have been used

	// ExternalID is the owner's own name for the link, or empty. No two links of one
	// owner have the same.
	ExternalID string

	// CreatedBy is the name of the account that created the link, which may have been
	// deleted since, or says that it was the command line. It is empty if the link was
	// created anonymously.
	CreatedBy string
	// Maker is a keyed hash of the address from which an anonymous link was made. It is
	// empty once it is due or the link has an owner, so only admins can see one.
	Maker string
	// Version is 1 for a new link, and rises with each edit that changes something.
	// UpdatedAt is the time of that version.
	Version   int64
	UpdatedAt time.Time

	// ImportedClicks is how many of Clicks came from an import. They are only a
	// total, and appear in no statistics.
	ImportedClicks int64

	// FirstClickedAt and LastClickedAt are the times of the first and the last click by
	// a person, in whole seconds. Both are zero if there is none.
	FirstClickedAt, LastClickedAt time.Time
}

// Plain is Route.Plain for a whole link. One with an ExternalID stands for something
// of its own, and so is not interchangeable.
func (l *Link) Plain() bool { return l.Route.Plain() && l.ExternalID == "" }

// Opened reports whether a person has clicked the link. Imported clicks do not count,
// because nothing says who made them.
func (l *Link) Opened() bool { return l.Clicks > l.Bots+l.ImportedClicks }

// Size estimates how many bytes of memory the link takes.
func (l *Link) Size() int {
	size := l.Route.Size() + int(unsafe.Sizeof(*l)-unsafe.Sizeof(l.Route))
	size += len(l.DomainName) + len(l.OwnerName) + len(l.CreatedBy) + len(l.Title) + len(l.ExternalID)
	size += len(l.Maker)
	for _, tag := range l.Tags {
		size += int(unsafe.Sizeof(tag)) + len(tag)
	}
	return size
}
