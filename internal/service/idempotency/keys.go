package idempotency

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/timeutil"
	"atajo/internal/service/authz"
	"atajo/internal/service/passwords"
	"atajo/internal/storage/sqldb"
)

const (
	// keyIDBytes is the length of the hash under which an answer is stored.
	keyIDBytes = 16
	// maxTwinWait is how long a request that a shared rate limit has refused waits for the answer to its twin: the same
	// request on another node, which may have taken the last tokens. It is below the least Retry-After.
	maxTwinWait = 900 * time.Millisecond
	// twinPollInterval is how often it looks for that answer.
	twinPollInterval = 150 * time.Millisecond
)

var errKeyReused = errs.WithCode(errs.CodeIdempotencyKeyReused, errs.Invalid("Idempotency-Key",
	"was used in the last 24 hours with another body or route; send the same request again, or use a new key"))

// KeyedRequest is a request for which the client has chosen an idempotency key.
type KeyedRequest struct {
	Key string
	// Digest is a hash of all that the request asks for.
	Digest [sha256.Size]byte
	// HasPassword is true if Digest depends on a password.
	HasPassword bool
}

// Work serves a KeyedRequest.
type Work struct {
	// Serve does the work, and stores record.Seal of its answer under record.ID in the same transaction. It returns
	// sqldb.ErrKeyUsed if that ID is in use. After any other error, the request can be sent again.
	Serve func(record *Record) (Answer, error)
	// Costly says to look for a stored answer before calling Serve. Otherwise a first request is spared that query,
	// and a repeat is noticed when Serve fails.
	Costly bool
}

// Keys serves requests that have an idempotency key. A key is never claimed ahead of the work, so no crash can leave it
// stuck: of concurrent requests, the one that commits first wins, and the others roll back and return its answer.
//
// Keys is safe for concurrent use.
type Keys struct {
	db           *sqldb.DB
	hasher       *passwords.Hasher
	codec        *answerCodec
	sharesLimits bool

	mu sync.Mutex
	// serving has a channel for each key that this node is serving, which is closed when it has finished.
	serving map[keyID]chan struct{}
}

// keyID is a hash of an account and a key.
type keyID [keyIDBytes]byte

// NewKeys returns Keys. sharesLimits says whether other nodes draw on the same rate limits.
func NewKeys(db *sqldb.DB, hasher *passwords.Hasher, sharesLimits bool) *Keys {
	return &Keys{
		db:           db,
		hasher:       hasher,
		codec:        newAnswerCodec(),
		sharesLimits: sharesLimits,
		serving:      map[keyID]chan struct{}{},
	}
}

// Do returns the stored answer if the principal's account has made the request before, and otherwise does the work.
func (k *Keys) Do(ctx context.Context, p auth.Principal, request KeyedRequest, work Work) (Answer, error) {
	if p.Anonymous() {
		return Answer{}, errs.Unauthenticated(
			"an Idempotency-Key belongs to an account; send an API key with it, or leave the header out")
	}
	record, err := k.newRecord(ctx, p, request)
	if err != nil {
		return Answer{}, err
	}

	id := keyID(record.ID)
	waited, err := k.lock(ctx, id)
	if err != nil {
		return Answer{}, err
	}
	unlock := sync.OnceFunc(func() { k.unlock(id) })
	defer unlock()
	work.Costly = work.Costly || waited || request.HasPassword
	answer, err := k.serve(ctx, record, work)
	unlock()

	if k.sharesLimits && errs.KindOf(err) == errs.KindRateLimited {
		answer, err = k.awaitTwin(ctx, record, err)
	}
	if answer.Replayed && answer.NeedsRead {
		// The first request may have come with another API key of the account.
		err = authz.Authorize(p, authz.ReadLinks)
	}
	if err != nil {
		return Answer{}, err
	}
	return answer, nil
}

func (k *Keys) serve(ctx context.Context, record *Record, work Work) (Answer, error) {
	if work.Costly {
		if stored, err := k.find(ctx, record); stored.Replayed || err != nil {
			return stored, err
		}
	}
	for {
		answer, serveErr := work.Serve(record)
		if serveErr == nil {
			return answer, nil
		}
		// A repeat may fail in any way: its alias is taken by now, or its expiry has passed.
		if stored, err := k.find(ctx, record); stored.Replayed || err != nil {
			return stored, err
		}
		if !errors.Is(serveErr, sqldb.ErrKeyUsed) { // Otherwise the answer had expired, and is deleted now.
			return Answer{}, serveErr
		}
	}
}

// find returns the stored answer with Replayed set, or the zero Answer if there is none.
func (k *Keys) find(ctx context.Context, record *Record) (Answer, error) {
	sealed, err := k.db.IdempotencyKeys.Find(ctx, record.ID)
	if sealed == nil {
		return Answer{}, err
	}
	return record.open(sealed)
}

// awaitTwin returns the answer that another node stores within maxTwinWait, or else limitErr.
func (k *Keys) awaitTwin(ctx context.Context, record *Record, limitErr error) (Answer, error) {
	for range maxTwinWait / twinPollInterval {
		if !timeutil.Sleep(ctx, twinPollInterval) {
			return Answer{}, limitErr
		}
		if stored, err := k.find(ctx, record); stored.Replayed || err != nil {
			return stored, err
		}
	}
	return Answer{}, limitErr
}

// lock waits until no other request on this node is serving the key, and reports whether one was. That keeps concurrent
// retries from each taking tokens of the rate limit, and from rolling back a transaction that others share.
func (k *Keys) lock(ctx context.Context, id keyID) (waited bool, err error) {
	for {
		k.mu.Lock()
		finished, isBusy := k.serving[id]
		if !isBusy {
			k.serving[id] = make(chan struct{})
		}
		k.mu.Unlock()
		if !isBusy {
			return waited, nil
		}
		select {
		case <-finished:
			waited = true
		case <-ctx.Done():
			return false, errs.Unavailable("a request with this Idempotency-Key is still being served; send it again")
		}
	}
}

func (k *Keys) unlock(id keyID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.serving[id])
	delete(k.serving, id)
}
