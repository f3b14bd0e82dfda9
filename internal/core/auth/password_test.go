package auth

import (
	"strings"
	"testing"
)

func TestPasswordMatchesOnlyItsOwnSaltedHash(t *testing.T) {
	hash := HashPassword("caf\u00e9")
	if !strings.HasPrefix(hash, "$argon2id$v=19$m=19456,t=2,p=1$") || hash == HashPassword("caf\u00e9") {
		t.Errorf("%s has other costs, or no salt", hash)
	}
	for password, want := range map[string]bool{"caf\u00e9": true, "cafe\u0301": true, "Caf\u00e9": false, "": false} {
		if PasswordMatches(hash, password) != want {
			t.Errorf("%q matches: %t", password, !want)
		}
	}
}

func TestHashIsReadUnlessItIsMalformedOrTooCostly(t *testing.T) {
	// A test vector of Argon2's reference implementation.
	const hash = "$argon2id$v=19$m=256,t=2,p=1$c29tZXNhbHQ$nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4"
	if !PasswordMatches(hash, "password") {
		t.Error("the reference hash does not match")
	}
	for _, change := range [][2]string{
		{"argon2id", "argon2i"}, {"v=19", "v=16"}, {"m=256", "m=65537"}, {"t=2", "t=0"}, {"t=2", "t=9"},
		{"p=1", "p=0"}, {"p=1", "p=5"},
		{"$c29t", "c29t"}, {"c29t", "!!!!"}, {"nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4", ""}, {hash, ""},
	} {
		bad := strings.Replace(hash, change[0], change[1], 1)
		if IsPasswordHash(bad) || PasswordMatches(bad, "password") {
			t.Errorf("%q is taken for a hash", bad)
		}
	}
}
