package links

import (
	"context"
	"errors"

	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Allocator gives new links their IDs and generated codes. It reserves IDs from the database in blocks, and the rest
// of a block is lost when the process ends. It is safe for concurrent use.
type Allocator struct {
	db         *sqldb.DB
	encoder    *code.Encoder
	codeLength int

	// lock guards the fields below. It is a channel so that a request can stop waiting when its context ends.
	lock       chan struct{}
	blockStart int64
	blockEnd   int64
	nextID     int64
}

// NewAllocator returns an Allocator for codes of the given length.
func NewAllocator(db *sqldb.DB, codeLength int) (*Allocator, error) {
	encoder, err := code.New(db.Installation().CodeKey, codeLength)
	if err != nil {
		return nil, err
	}
	return &Allocator{db: db, encoder: encoder, codeLength: codeLength, lock: make(chan struct{}, 1)}, nil
}

// NextID returns an ID that no other link has.
func (a *Allocator) NextID(ctx context.Context) (int64, error) {
	select {
	case a.lock <- struct{}{}:
		defer func() { <-a.lock }()
	case <-ctx.Done():
		return 0, errs.Unavailable("the database did not answer in time")
	}
	if a.nextID == a.blockEnd {
		start, err := a.db.Links.ReserveIDs(ctx, a.blockStart)
		if err != nil {
			return 0, err
		}
		a.blockStart = start
		a.blockEnd = start + sqldb.IDBlock
		a.nextID = start
	}
	id := a.nextID
	a.nextID++
	return id, nil
}

// Assign gives a link a new ID and, if its kind is Generated, a new code.
func (a *Allocator) Assign(ctx context.Context, l *link.Link) (err error) {
	l.ID, err = a.NextID(ctx)
	if err != nil || l.Kind != link.Generated {
		return err
	}
	if l.Private() {
		l.Code = code.Random(link.PrivateLength)
		return nil
	}
	l.Code, err = a.encoder.Encode(l.ID)
	if errors.Is(err, code.ErrExhausted) {
		return errs.Unavailable("all codes of %d characters are used up; the operator must raise --code-length",
			a.codeLength)
	}
	return err
}
