package link

// Change is one row of the change feed. It tells every node to drop whatever it
// has cached for a key.
type Change struct {
	// Seq numbers the changes consecutively, in the order of their commits.
	Seq int64
	// Nonce is random. A restore from a backup makes the database issue the same
	// Seq again, and the nonce tells the two changes apart.
	Nonce int64
	Key   Key
}

// Feed is a range of the change feed, together with the state of the whole feed.
// Both are read from the same snapshot of the database.
type Feed struct {
	// Epoch is a random value that is replaced to make all nodes discard their caches.
	Epoch string
	// Head is the Seq of the newest change in the database.
	Head int64
	// PolicyVersion is the Version of the current Policy.
	PolicyVersion int64
	// Changes are in order of Seq.
	Changes []Change
}

// Version identifies a state of the database by the newest change that it has.
type Version struct {
	Epoch string
	Seq   int64
	Nonce int64
}

// VersionedRoute is the result of a look-up, together with the version of the
// database that it was read from.
type VersionedRoute struct {
	Route *Route // nil if no link has the key
	Version
}
