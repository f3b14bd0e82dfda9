package auth

import "testing"

// A hash may come from an import, so any that is accepted must be safe to check.
func FuzzPasswordHash(f *testing.F) {
	const saltAndKey = "$c2FsdHNhbHQ$AAAAAAAAAAAAAAAAAAAAAA"
	for _, cost := range []string{"m=8,t=1,p=1", "m=0,t=8,p=4", "m=8,t=0,p=1", "m=8,t=1,p=0", "m=4194304,t=1,p=1"} {
		f.Add("$argon2id$v=19$"+cost+saltAndKey, "open sesame")
	}
	f.Fuzz(func(t *testing.T, hash, password string) {
		h, ok := parseHash(hash)
		if ok && uint64(h.memoryKiB)*uint64(h.iterations) > 512<<10 {
			t.Fatalf("%+v would exhaust the server", h)
		}
		// To run the costly ones would leave no time for other inputs.
		if (!ok || h.memoryKiB <= 256) && PasswordMatches(hash, password) {
			t.Error("a made-up hash matches")
		}
	})
}
