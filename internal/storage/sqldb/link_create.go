package sqldb

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// LinkInsert is a request to create one link, together with its outcome.
type LinkInsert struct {
	Link *link.Link
	By   audit.Actor
	// ReplaceAnyDeleted lets an alias replace any deleted link, and not only one that is reserved for its owner.
	ReplaceAnyDeleted bool
	// Reuse asks for the owner's existing plain link to the same target in place of a new one. It has no effect unless
	// Link is plain too.
	Reuse bool
	// Accepts, if it is set, asks for an existing link in place of a new one, as Reuse does. It is called with the
	// owner's links to the same target, plain or not, and the oldest for which it returns true is reused.
	Accepts func(*link.Link) bool
	// Keyed is the request that the insert is part of, if that has an idempotency key.
	Keyed *KeyedCreate
	// Maker is the hash to store with an anonymous link, or empty. If that maker is refused, Err says so.
	Maker string

	// LinkStore.Create sets exactly one of the next six fields.

	// Stored is the route of the new link, ready to be cached.
	Stored link.VersionedRoute
	// Taken is true if the code conflicts with another link.
	Taken bool
	// ExternalIDHolder is the owner's link that has Link's external ID. Pass it to ExternalIDTaken.
	ExternalIDHolder *link.Link
	// Reused is the existing link that was chosen in place of Link.
	Reused *link.Link
	// DomainDeleted is true if the link's domain has been deleted.
	DomainDeleted bool
	// Err is why the link could not be stored. After an outage it may have been stored all the same.
	Err error

	// blockedBy names the queue in which the insert must wait for a locked row. It is zero once there is an outcome.
	blockedBy retryKey
}

// NeedsNewCode reports whether the link was left out only because its generated code is taken.
func (ins *LinkInsert) NeedsNewCode() bool { return ins.Taken && ins.Link.Kind != link.Alias }

// needsFeedLock reports whether the insert depends on rows that another node could be changing. The usual one, of a
// generated code on the default domain, does not, so nodes can run those in parallel.
func (ins *LinkInsert) needsFeedLock() bool {
	return ins.Link.Kind != link.Generated || ins.wantsReuse() || ins.Link.Domain != link.DefaultDomain ||
		ins.hasMaker()
}

// Create durably stores each link whose code is free, in order, and sets the outcome of every insert. Concurrent calls
// share one transaction, but an insert that fails, or waits for a locked row, does so alone. If all inserts fail,
// Create also returns the error of the first.
func (s *LinkStore) Create(ctx context.Context, inserts []*LinkInsert) error {
	clearOutcomes(inserts)
	if ready := s.withoutKnownBlocked(inserts); len(ready) > 0 {
		if err := s.batcherFor(ready[0]).submit(ctx, ready, s.flushCreates); err != nil {
			failInserts(ready, err)
		}
	}
	s.retryBlocked(ctx, inserts)

	hasNotFailed := func(ins *LinkInsert) bool { return ins.Err == nil }
	if len(inserts) == 0 || slices.ContainsFunc(inserts, hasNotFailed) {
		return nil
	}
	return inserts[0].Err
}

// batcherFor keeps anonymous creates out of the batches that PostgreSQL can store in one statement.
func (s *LinkStore) batcherFor(ins *LinkInsert) *batcher[*LinkInsert] {
	if ins.hasMaker() && s.dialect.pipelines {
		return &s.anonymousCreates
	}
	return &s.creates
}

// flushCreates stores one batch of concurrent calls of Create. Any errors are in the inserts.
func (s *LinkStore) flushCreates(ctx context.Context, inserts []*LinkInsert) error {
	s.storeIsolatingFaults(ctx, inserts)
	return nil
}

// storeTogether stores the links in one transaction.
func (s *LinkStore) storeTogether(ctx context.Context, inserts []*LinkInsert) error {
	if slices.ContainsFunc(inserts, (*LinkInsert).needsFeedLock) {
		return s.withFeedLockOnce(ctx, func(tx *changeTx) error {
			return s.createAndPublish(ctx, tx, inserts)
		})
	}
	if s.dialect.pipelines && !slices.ContainsFunc(inserts, (*LinkInsert).needsTransaction) {
		if stored, err := s.tryCreateAtOnce(ctx, inserts); stored || err != nil {
			return err
		}
	}
	return s.transact(ctx, s.writes, func(tx transaction) error {
		return s.createAndPublish(ctx, &changeTx{transaction: tx}, inserts)
	})
}

// createAndPublish stores the links, writes to the change feed, and sets Stored on the inserts that succeeded.
func (s *LinkStore) createAndPublish(ctx context.Context, tx *changeTx, inserts []*LinkInsert) error {
	allowed, err := withoutRefused(ctx, tx, inserts)
	if err != nil {
		return err
	}
	stored, err := createOrReuse(ctx, tx, allowed)
	if err != nil {
		return err
	}
	if err := insertMakers(ctx, tx, stored); err != nil {
		return err
	}
	if err := storeAnswers(ctx, tx.transaction, inserts); err != nil {
		return err
	}
	if err := appendEvents(ctx, tx.transaction, createdEvents(stored)...); err != nil {
		return err
	}

	needsMarker := len(stored) > 0 && len(tx.invalidated) == 0
	if needsMarker && s.mayAddMarker() {
		if err := tx.tryAddMarker(ctx); err != nil {
			return err
		}
	}

	// The version is read before the commit, so that every edit of the new links gets a higher one.
	version, err := tx.publish(ctx)
	if err != nil {
		return err
	}
	setStored(stored, version)
	return nil
}

// createdEvents returns the audit log's events for inserts whose links are stored.
func createdEvents(inserts []*LinkInsert) []audit.Event {
	var list linkEventList
	for _, ins := range inserts {
		list.add(ins.By, audit.LinkCreated, ins.Link)
	}
	return list.events
}

// mayAddMarker reports whether the limit on markers allows another one, and counts it if so.
func (s *LinkStore) mayAddMarker() bool {
	return s.markerLimit.Take("", 1, time.Now()) == 0
}

// setStored gives the inserts the outcome that their links were stored at the given version.
func setStored(inserts []*LinkInsert, version link.Version) {
	for _, ins := range inserts {
		ins.Stored = link.VersionedRoute{Route: new(ins.Link.Route), Version: version}
	}
}

// createOrReuse handles the inserts in order, and returns those whose links it stored.
//
// It queues links in order to store many at once. But an insert that asks for reuse may match an earlier link of the
// same batch, so the queue is stored before each of those. The same goes for an external ID that the batch repeats.
func createOrReuse(ctx context.Context, tx *changeTx, inserts []*LinkInsert) ([]*LinkInsert, error) {
	var stored, queue []*LinkInsert
	queuedIDs := map[externalKey]bool{}
	storeQueue := func() error {
		clear(queuedIDs)
		inserted, err := insertIfFree(ctx, tx, queue)
		stored = append(stored, inserted...)
		queue = nil
		return err
	}

	domainExists := map[int64]bool{link.DefaultDomain: true}
	for _, ins := range inserts {
		domain := ins.Link.Domain
		if !domainExists[domain] {
			exists, err := isActiveDomain(ctx, tx, domain)
			if err != nil {
				return nil, err
			}
			domainExists[domain] = exists
		}
		ins.DomainDeleted = !domainExists[domain]

		if key := externalKeyOf(ins.Link); key.id != "" {
			if queuedIDs[key] {
				if err := storeQueue(); err != nil {
					return nil, err
				}
			}
			queuedIDs[key] = true
		}
		if ins.wantsReuse() {
			if err := storeQueue(); err != nil {
				return nil, err
			}
			reusable, err := findReusable(ctx, tx, ins)
			if err != nil {
				return nil, err
			}
			ins.Reused = reusable
		}

		if !ins.DomainDeleted && ins.Reused == nil {
			queue = append(queue, ins)
		}
	}
	if err := storeQueue(); err != nil {
		return nil, err
	}
	return stored, nil
}
