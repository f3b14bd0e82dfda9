package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// MinSecretLength is the shortest secret that an operator may choose for an API key.
const MinSecretLength = 24

const (
	// secretMarker begins every generated secret, which makes a leaked key easy to search for.
	secretMarker = "atajo_"
	// visibleCharacters is how many random characters of a secret are in its prefix. Each has 5 bits.
	visibleCharacters = 6
	// randomCharacters is how many a generated secret has at least.
	randomCharacters = 26
)

// NewSecret returns the secret for a new API key, which has 130 random bits.
func NewSecret() string { return secretMarker + rand.Text() }

// SecretPrefix returns the start of a generated secret, by which people tell keys apart. It leaves 100 bits unknown.
// It returns "" for a secret of another form. It must not be used on one that a person chose, whose start may give
// away the rest.
func SecretPrefix(secret string) string {
	random, isMarked := strings.CutPrefix(secret, secretMarker)
	if !isMarked || len(random) < randomCharacters {
		return ""
	}
	return secretMarker + random[:visibleCharacters]
}

// NewToken returns the secret for a new session or password reset.
func NewToken() string { return rand.Text() }

// HashSecret returns the form in which a key's secret or a token is stored. A fast hash is enough, because both are
// too long to guess.
func HashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
