package auth

// NoOwner is the owner ID of a link that belongs to nobody, because it is anonymous or deleted. No account has this ID.
// It never stands for "everybody": a query says that with AllOwners.
const NoOwner int64 = 0

// Owners says whose links, tags, keys or clicks a query covers: everybody's, or one account's.
// The zero Owners matches nothing, so a query that forgets to set it reveals nothing.
type Owners struct {
	all     bool
	ownerID int64
}

// AllOwners matches everything, including links that have no owner.
func AllOwners() Owners { return Owners{all: true} }

// OwnedBy matches what one account owns. With NoOwner it matches nothing.
func OwnedBy(ownerID int64) Owners { return Owners{ownerID: ownerID} }

// All reports whether o matches everything.
func (o Owners) All() bool { return o.all }

// None reports whether o matches nothing.
func (o Owners) None() bool { return o == Owners{} }

// OwnerID returns the one account that o matches. It is meaningful only if All and None are both false.
func (o Owners) OwnerID() int64 { return o.ownerID }

// Includes reports whether o matches what the given owner has.
func (o Owners) Includes(ownerID int64) bool {
	return o.all || (ownerID != NoOwner && ownerID == o.ownerID)
}
