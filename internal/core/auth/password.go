package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// A password hash is stored in the PHC string format: hashPrefix, the costs, the salt and the key, separated by "$".
const (
	hashPrefix = "$argon2id$v=19$"
	costFormat = "m=%d,t=%d,p=%d"
)

// The parameters of a new hash.
const (
	defaultMemoryKiB  = 19 << 10
	defaultIterations = 2
	defaultThreads    = 1
	saltLength        = 16
	keyLength         = 32
)

// The limits on a hash that is read. A hash may come from an imported file, and higher costs could exhaust the server.
const (
	maxMemoryKiB  = 64 << 10
	maxIterations = 8
	maxThreads    = 4
	minKeyLength  = 16
	maxHashLength = 256
)

// NoPassword is a hash that no password matches, and that takes as long to check as any other.
const NoPassword = "$argon2id$v=19$m=19456,t=2,p=1$AAAAAAAAAAAAAAAAAAAAAA$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

// passwordHash is an argon2id hash and its parameters.
type passwordHash struct {
	memoryKiB  uint32
	iterations uint32
	threads    uint8
	salt       []byte
	key        []byte
}

// StretchSecret derives a key from a secret that may be guessable, at the cost of HashPassword. The same secret and
// salt always give the same key.
func StretchSecret(secret, salt []byte) []byte {
	return argon2.IDKey(secret, salt, defaultIterations, defaultMemoryKiB, defaultThreads, keyLength)
}

// HashPassword returns an argon2id hash of a password. It takes 19 MiB and some tens of milliseconds, so callers
// must limit how often they call it.
func HashPassword(password string) string {
	h := passwordHash{
		memoryKiB:  defaultMemoryKiB,
		iterations: defaultIterations,
		threads:    defaultThreads,
		salt:       make([]byte, saltLength),
	}
	_, _ = rand.Read(h.salt) // never fails
	h.key = h.deriveKey(password, keyLength)
	return h.String()
}

// PasswordMatches reports whether hash was made from password.
func PasswordMatches(hash, password string) bool {
	h, ok := parseHash(hash)
	return ok && subtle.ConstantTimeCompare(h.key, h.deriveKey(password, len(h.key))) == 1
}

// IsPasswordHash reports whether hash is well-formed and within the limits, so that a password could match it.
func IsPasswordHash(hash string) bool {
	_, ok := parseHash(hash)
	return ok
}

// HasDefaultCosts reports whether hash is well-formed, and costs as much to check as one from HashPassword.
func HasDefaultCosts(hash string) bool {
	h, ok := parseHash(hash)
	return ok && h.memoryKiB == defaultMemoryKiB && h.iterations == defaultIterations && h.threads == defaultThreads
}

// deriveKey normalises the password first, because keyboards differ in how they encode an accented letter.
func (h passwordHash) deriveKey(password string, length int) []byte {
	normalized := []byte(norm.NFC.String(password))
	return argon2.IDKey(normalized, h.salt, h.iterations, h.memoryKiB, h.threads, uint32(length))
}

func (h passwordHash) String() string {
	costs := fmt.Sprintf(costFormat, h.memoryKiB, h.iterations, h.threads)
	encode := base64.RawStdEncoding.EncodeToString
	return hashPrefix + costs + "$" + encode(h.salt) + "$" + encode(h.key)
}

func parseHash(text string) (h passwordHash, ok bool) {
	rest, hasPrefix := strings.CutPrefix(text, hashPrefix)
	parts := strings.Split(rest, "$")
	if !hasPrefix || len(parts) != 3 || len(text) > maxHashLength {
		return h, false
	}
	_, err := fmt.Sscanf(parts[0], costFormat, &h.memoryKiB, &h.iterations, &h.threads)
	if err != nil {
		return h, false
	}
	h.salt, err = base64.RawStdEncoding.DecodeString(parts[1])
	if err != nil {
		return h, false
	}
	h.key, err = base64.RawStdEncoding.DecodeString(parts[2])
	if err != nil {
		return h, false
	}
	return h, h.withinLimits()
}

func (h passwordHash) withinLimits() bool {
	return len(h.key) >= minKeyLength &&
		h.memoryKiB <= maxMemoryKiB &&
		h.iterations >= 1 && h.iterations <= maxIterations &&
		h.threads >= 1 && h.threads <= maxThreads
}
