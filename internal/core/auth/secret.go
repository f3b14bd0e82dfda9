package auth

import (
	"crypto/rand"
	"crypto/sha256"
)

// MinSecretLength is the shortest secret that an operator may choose for an API key.
const MinSecretLength = 24

// NewSecret returns the secret for a new API key: 130 random bits, after a prefix that makes a leaked key easy to
// search for.
func NewSecret() string {
	return "atajo_" + rand.Text()
}

// NewToken returns the secret for a new session or password reset.
func NewToken() string { return rand.Text() }

// HashSecret returns the form in which a key's secret or a token is stored. A fast hash is enough, because both are
// too long to guess.
func HashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
