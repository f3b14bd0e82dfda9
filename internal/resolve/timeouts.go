package resolve

import "time"

// These are all the timeouts of the package. Those for Redis are in package
// redis, and those for HTTP in package server.
const (
	// primaryLookupTimeout is how long a visit waits for the primary database.
	primaryLookupTimeout = 2 * time.Second

	// replicaLookupTimeout is how long a visit waits for the replica. It is short
	// because the primary can be asked next.
	replicaLookupTimeout = 250 * time.Millisecond

	// slowReplicaLookupTimeout is for a second attempt on the replica, after the
	// primary has failed too.
	slowReplicaLookupTimeout = primaryLookupTimeout

	// maxBatchDelay is the longest that a batch of look-ups waits for the query
	// before it to end.
	maxBatchDelay = time.Millisecond

	// batchJoinTimeout is how long a batch that is waiting for a connection accepts
	// more look-ups. They share the timeout of the first, so this is the most by
	// which theirs is cut short.
	batchJoinTimeout = 10 * time.Millisecond

	// admissionTimeout is how long a look-up waits for its turn during a scan. At
	// the default rate, that is enough for a look-up on every open connection.
	admissionTimeout = 5 * time.Second

	// refillInterval is how often the look-ups that wait for their turn get more tokens.
	refillInterval = 10 * time.Millisecond

	// minIDReloadPause is the shortest time between two reads of the reserved link IDs.
	minIDReloadPause = time.Second

	// largeLinkWaitFactor is how many times a database's timeout a visit to a large
	// link waits for the reads of other large links.
	largeLinkWaitFactor = 4

	// duplicateCheckTimeout is how long a visitor's form waits for the database
	// if its link has no click limit. The only purpose of that query is to keep a
	// double-click from counting twice.
	duplicateCheckTimeout = 250 * time.Millisecond

	// breakerOpenTimeout is how long after the last failure an open circuit
	// breaker lets a trial call through.
	breakerOpenTimeout = 100 * time.Millisecond

	// pollTimeout is for reading one page of the change feed, or ending an epoch.
	pollTimeout = 2 * time.Second

	// reloadTimeout is for reading the whole change log, or the whole policy.
	reloadTimeout = 20 * time.Second

	// confirmTimeout is how long the version of a cached link may stay ahead of
	// the change feed before it counts as lost. It is not zero because a
	// synchronous standby can show a commit a moment before the primary does.
	confirmTimeout = 500 * time.Millisecond
)
