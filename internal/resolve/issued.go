package resolve

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"atajo/internal/core/code"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// idRangeSlack extends each range of reserved IDs, because its process goes on with the IDs that follow it.
	idRangeSlack = 100 * sqldb.IDBlock
	// idReloadPauseFactor is how many times as long as a reload of the ranges the pause after it is, at least.
	idReloadPauseFactor = 20
)

// issuedCodes recognizes the codes that this installation has generated, by running them backwards to their IDs.
type issuedCodes struct {
	encoders map[int]*code.Encoder // by the length of their codes
	ranges   atomic.Pointer[[]sqldb.IDRange]
}

func newIssuedCodes(key []byte) (*issuedCodes, error) {
	c := &issuedCodes{encoders: map[int]*code.Encoder{}}
	c.ranges.Store(new([]sqldb.IDRange))
	for length := code.MinLength; length <= code.MaxLength; length++ {
		encoder, err := code.New(key, length)
		if err != nil {
			return nil, err
		}
		c.encoders[length] = encoder
	}
	return c, nil
}

// IsIssued reports whether a code was generated from an ID that this installation has reserved. Nobody can make up such
// a code without the installation's key, so it is almost certainly a link's. False means little: the code may be an
// alias, imported, private, or from a process that has just started.
func (r *Resolver) IsIssued(text string) bool {
	encoder := r.issued.encoders[len(text)]
	if encoder == nil {
		return false
	}
	id, ok := encoder.Decode(text)
	if !ok {
		return false
	}
	_, found := slices.BinarySearchFunc(*r.issued.ranges.Load(), id, sqldb.IDRange.Compare)
	return found
}

// RunIDReloads keeps IsIssued up to date until ctx ends. It reads the database at the start, and then only after a
// look-up has had to wait, which is when IsIssued matters.
func (r *Resolver) RunIDReloads(ctx context.Context) error {
	for {
		start := time.Now()
		err := r.reloadIDs(ctx)
		if err != nil {
			r.config.Log.Debug("could not read the reserved link IDs", "error", err)
		}
		if !timeutil.Sleep(ctx, max(minIDReloadPause, idReloadPauseFactor*time.Since(start))) {
			return nil
		}
		select {
		case <-r.admission.contended:
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *Resolver) reloadIDs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	ranges, err := r.config.Store.Links.ReservedIDs(ctx, idRangeSlack)
	if err != nil {
		return err
	}
	r.issued.ranges.Store(&ranges)
	return nil
}
