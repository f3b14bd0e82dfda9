// Package idempotency serves a request once, however often it is sent and to whichever nodes. A repeat waits for the
// first request to finish, and gets the same response.
//
// Keys is for the API's Idempotency-Key, and needs work that can store its answer in its own transaction. Service is
// for the dashboard's forms, whose work can be anything, so it claims a request first and stores the response later.
//
// A response may hold a secret, such as a new API key. It is therefore encrypted with a key that is derived from the
// request, of which the database has only a hash.
package idempotency

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// pollInterval is how often a repeat looks for the response to the first request.
	pollInterval = 50 * time.Millisecond
	// storeTimeout limits the write that follows a request. The request's own deadline may have passed by then.
	storeTimeout = 5 * time.Second

	// These rates bound the writes that anonymous requests cause, for each client address and for a whole node.
	anonymousPerMinuteAndAddress = 60
	anonymousPerMinute           = 3000
)

// ErrUnfinished means that a repeat has given up waiting for the first request, whose node may have crashed.
var ErrUnfinished = errs.Conflict("",
	"this was sent before, and no answer has come yet; check whether it was done before you send it again")

// Request describes a request that must take effect only once.
type Request struct {
	// Fingerprint is equal for a request and its repeats, and for nothing else. Whoever knows it can read the
	// response, so it must cover a random value that only the client has.
	Fingerprint [sha256.Size]byte
	// Lifetime is how long a repeat is recognised.
	Lifetime time.Duration
	// Serve does the work. It returns the response for repeats, or nil if nothing was done and a repeat should be
	// served anew.
	Serve func() []byte
}

// Service is safe for concurrent use.
type Service struct {
	db           *sqldb.DB
	addressLimit *ratelimit.AddressLimiter
	nodeLimit    *ratelimit.Buckets
}

// New returns a Service.
func New(db *sqldb.DB) *Service {
	addressRate := ratelimit.Rate{N: anonymousPerMinuteAndAddress, Per: time.Minute}
	nodeRate := ratelimit.Rate{N: anonymousPerMinute, Per: time.Minute}
	return &Service{
		db:           db,
		addressLimit: ratelimit.NewAddressLimiter(addressRate, nil),
		nodeLimit:    ratelimit.NewBuckets(nodeRate, 1),
	}
}

// Do calls request.Serve and returns nil, unless the request is a repeat. Then it returns the response to the first.
// An error after Serve was called means that a repeat will get ErrUnfinished.
//
// An anonymous request beyond the rate limits is served without being recorded.
func (s *Service) Do(ctx context.Context, p auth.Principal, request Request) (firstResponse []byte, err error) {
	record, err := newRecord(request.Fingerprint)
	if err != nil {
		return nil, err
	}
	for {
		response, err := s.awaitResponse(ctx, record)
		if err != nil || response != nil {
			return response, err
		}
		if p.Anonymous() && !s.allowsAnonymous(ctx, p) {
			request.Serve()
			return nil, nil
		}
		claimed, err := s.db.Idempotency.Claim(ctx, record.id, time.Now().Add(request.Lifetime))
		if err != nil {
			return nil, err
		}
		if claimed {
			return nil, s.serve(ctx, record, request)
		}
	}
}

// awaitResponse returns the response to a request, or nil if the request is not recorded. While the request is being
// served, it waits.
func (s *Service) awaitResponse(ctx context.Context, r record) ([]byte, error) {
	encrypted, found, err := s.db.Idempotency.Find(ctx, r.id)
	for found && encrypted == nil {
		if !timeutil.Sleep(ctx, pollInterval) {
			return nil, ErrUnfinished
		}
		encrypted, found, err = s.db.Idempotency.Find(ctx, r.id)
		if err != nil {
			return nil, errors.Join(ErrUnfinished, err)
		}
	}
	if !found {
		return nil, err
	}
	return r.aead.Open(nil, nil, encrypted, nil)
}

// serve serves a claimed request, and then stores its response or releases the claim.
func (s *Service) serve(ctx context.Context, r record, request Request) error {
	response := request.Serve()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if response == nil {
		return s.db.Idempotency.Release(ctx, r.id)
	}
	return s.db.Idempotency.Complete(ctx, r.id, r.aead.Seal(nil, nil, response, nil))
}

func (s *Service) allowsAnonymous(ctx context.Context, p auth.Principal) bool {
	for _, bucket := range s.addressLimit.Buckets("claim", p.ClientAddress.Client, netip.Addr{}) {
		if bucket.Take(ctx, 1) > 0 {
			return false
		}
	}
	return s.nodeLimit.Take("", 1, time.Now()) == 0
}

// derive returns a value for one purpose, from which neither the fingerprint nor another purpose's value follows.
func derive(purpose string, fingerprint [sha256.Size]byte) []byte {
	sum := sha256.Sum256(slices.Concat([]byte(purpose), fingerprint[:]))
	return sum[:]
}

// record is what it takes to find and to read the row of one request.
type record struct {
	id   []byte
	aead cipher.AEAD
}

func newRecord(fingerprint [sha256.Size]byte) (record, error) {
	aead, err := newAEAD(derive("key", fingerprint))
	return record{id: derive("id", fingerprint), aead: aead}, err
}

// newAEAD returns AES-GCM with a random nonce for each message.
func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("set up encryption: %w", err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}
