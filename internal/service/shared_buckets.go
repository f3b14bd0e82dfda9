package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"atajo/internal/lib/ratelimit"
)

const (
	// bucketKeyLabel sets the secret for buckets apart from the installation's key, from which it is derived.
	bucketKeyLabel = "atajo: shared rate limits"
	bucketKeyBytes = 16
)

// hashedBuckets names each shared bucket by an HMAC of its key, so that their store holds no client's address.
type hashedBuckets struct {
	shared ratelimit.SharedBuckets
	secret []byte
}

// withHashedKeys returns nil if shared is nil. installationKey must be the same on all nodes.
func withHashedKeys(shared ratelimit.SharedBuckets, installationKey []byte) ratelimit.SharedBuckets {
	if shared == nil {
		return nil
	}
	return hashedBuckets{shared: shared, secret: hmacOf(installationKey, bucketKeyLabel)}
}

func (b hashedBuckets) Take(ctx context.Context, key string, rate ratelimit.Rate, n int) (ratelimit.Result, error) {
	return b.shared.Take(ctx, b.hash(key), rate, n)
}

func (b hashedBuckets) Refund(ctx context.Context, key string, rate ratelimit.Rate, n int) {
	b.shared.Refund(ctx, b.hash(key), rate, n)
}

func (b hashedBuckets) hash(key string) string {
	return hex.EncodeToString(hmacOf(b.secret, key)[:bucketKeyBytes])
}

func hmacOf(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
