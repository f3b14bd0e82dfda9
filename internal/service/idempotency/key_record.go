package idempotency

import (
	"context"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"atajo/internal/core/auth"
)

// Record is what it takes to store and to read the answer to one KeyedRequest.
//
// The answer is encrypted with a key that is derived from the idempotency key and the whole request, neither of which
// is stored. So the targets in it are gone when their links are deleted, and a request that cannot decrypt it is known
// to differ from the first.
type Record struct {
	// ID is a hash of the account and the idempotency key.
	ID []byte

	aead  cipher.AEAD
	codec *answerCodec
}

func (k *Keys) newRecord(ctx context.Context, p auth.Principal, request KeyedRequest) (*Record, error) {
	account := binary.BigEndian.AppendUint64(nil, uint64(p.Account.ID))
	keyHash := sha256.Sum256(append(account, request.Key...))
	digest := request.Digest[:]
	if request.HasPassword {
		// The key may be easy to guess, and the rest of the request is in the link's row. So a guess at the password
		// must cost as much here as it does against the link's hash.
		stretched, err := k.hasher.Stretch(ctx, p.Account.ID, digest, keyHash[:])
		if err != nil {
			return nil, err
		}
		digest = stretched
	}

	secret := sha256.Sum256(slices.Concat(keyHash[keyIDBytes:], digest))
	aead, err := newAEAD(secret[:])
	return &Record{ID: keyHash[:keyIDBytes], aead: aead, codec: k.codec}, err
}

// Seal returns an answer in the form in which it is stored.
func (r *Record) Seal(answer Answer) []byte {
	return r.aead.Seal(nil, nil, r.codec.encode(answer), nil)
}

// open undoes Seal, and marks the answer as replayed.
func (r *Record) open(sealed []byte) (Answer, error) {
	encoded, err := r.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return Answer{}, errKeyReused
	}
	answer, err := r.codec.decode(encoded)
	if err != nil {
		return Answer{}, err
	}
	answer.Replayed = true
	return answer, nil
}
