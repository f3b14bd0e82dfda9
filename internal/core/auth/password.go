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

// passwordHash is an argon2id hash and its parameters.
type passwordHash struct {
	kibibytes, passes uint32
	lanes             uint8
	salt, key         []byte
}

const costFormat = "m=%d,t=%d,p=%d"

// NoPassword is a hash that nothing matches, and that takes as long to check as any other.
const NoPassword = "$argon2id$v=19$m=19456,t=2,p=1$AAAAAAAAAAAAAAAAAAAAAA$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

// derive normalises the password, so that it can be typed on any keyboard.
func (h passwordHash) derive(password string, length int) []byte {
	return argon2.IDKey([]byte(norm.NFC.String(password)), h.salt, h.passes, h.kibibytes, h.lanes, uint32(length))
}

// HashPassword returns an argon2id hash in the PHC string format. It takes
// 19 MiB and some tens of milliseconds, so callers must cap how often they call.
func HashPassword(password string) string {
	h := passwordHash{kibibytes: 19 << 10, passes: 2, lanes: 1, salt: make([]byte, 16)}
	_, _ = rand.Read(h.salt) // never fails
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", h.kibibytes, h.passes, h.lanes, encode(h.salt), encode(h.derive(password, 32)))
}

// PasswordMatches reports whether hash was made from password.
func PasswordMatches(hash, password string) bool {
	h, ok := parseHash(hash)
	return ok && subtle.ConstantTimeCompare(h.key, h.derive(password, len(h.key))) == 1
}

// IsPasswordHash reports whether any password could match hash.
func IsPasswordHash(hash string) bool {
	_, ok := parseHash(hash)
	return ok
}

// parseHash refuses costs that would exhaust the server, since a hash may come from an import.
func parseHash(text string) (h passwordHash, ok bool) {
	rest, ok := strings.CutPrefix(text, "$argon2id$v=19$")
	parts := strings.Split(rest, "$")
	if !ok || len(parts) != 3 || len(text) > 256 {
		return h, false
	}
	_, costErr := fmt.Sscanf(parts[0], costFormat, &h.kibibytes, &h.passes, &h.lanes)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[1])
	key, keyErr := base64.RawStdEncoding.DecodeString(parts[2])
	h.salt, h.key = salt, key
	return h, costErr == nil && saltErr == nil && keyErr == nil && len(key) >= 16 &&
		h.kibibytes <= 64<<10 && h.passes >= 1 && h.passes <= 8 && h.lanes >= 1 && h.lanes <= 4
}
