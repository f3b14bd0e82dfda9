package link

// Change is one row of the change feed. It tells every node to forget what it
// knows of a key.
type Change struct {
	Seq   int64 // consecutive, in order of commit
	Nonce int64 // tells this change from another with the same Seq, after a restore
	Key   Key
}

// Feed is a stretch of the change feed, and the feed's head in the same
// snapshot of the database.
type Feed struct {
	Epoch         string
	Head          int64
	PolicyVersion int64
	Changes       []Change // in order
}

// Version names a state of the database by the newest change that it has.
type Version struct {
	Epoch string
	Seq   int64
	Nonce int64
}
