package auth

import (
	"encoding/hex"
	"slices"
	"testing"
)

func TestScopeIncludes(t *testing.T) {
	includes := map[Scope][]Scope{
		ScopeCreate: {ScopeCreate},
		ScopeRead:   {ScopeRead},
		ScopeWrite:  {ScopeCreate, ScopeRead, ScopeWrite},
		ScopeAdmin:  {ScopeCreate, ScopeRead, ScopeWrite, ScopeAdmin},
		"":          nil,
		"root":      nil,
	}
	for scope, included := range includes {
		for other := range includes {
			if got := scope.Includes(other); got != slices.Contains(included, other) {
				t.Errorf("%q includes %q = %t", scope, other, got)
			}
		}
	}
}

func TestKeyNeverDoesMoreThanItsUsersRole(t *testing.T) {
	for _, test := range []struct {
		role      Role
		key, want Scope
	}{
		{RoleAdmin, ScopeAdmin, ScopeAdmin},
		{RoleAdmin, ScopeWrite, ScopeWrite},
		{RoleAdmin, ScopeRead, ScopeRead},
		{RoleMember, ScopeAdmin, ScopeWrite},
		{RoleMember, ScopeCreate, ScopeCreate},
	} {
		if got := NewPrincipal(User{Role: test.role}, test.key).Scope; got != test.want {
			t.Errorf("%s with a key for %s has the scope %s; want %s", test.role, test.key, got, test.want)
		}
	}
}

func TestControls(t *testing.T) {
	admin := User{ID: 1, Role: RoleAdmin}
	for _, test := range []struct {
		name   string
		caller Principal
		want   []bool // for nobody's things, user 1's and user 2's
	}{
		{"anonymous", Principal{}, []bool{false, false, false}},
		{"member", NewPrincipal(User{ID: 2, Role: RoleMember}, ScopeWrite), []bool{false, false, true}},
		{"admin with a lesser key", NewPrincipal(admin, ScopeWrite), []bool{false, true, false}},
		{"admin", NewPrincipal(admin, ScopeAdmin), []bool{true, true, true}},
	} {
		for owner, want := range test.want {
			if got := test.caller.Controls(int64(owner)); got != want {
				t.Errorf("%s controls user %d = %t", test.name, owner, got)
			}
		}
	}
}

func TestSecretsAreLongAndDistinct(t *testing.T) {
	if a, b := NewSecret(), NewSecret(); a == b || len(a) < MinSecretLength {
		t.Errorf("secrets %q and %q", a, b)
	}
}

func TestStoredHashesStayTheSame(t *testing.T) {
	const want = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if got := hex.EncodeToString(HashSecret("abc")); got != want {
		t.Errorf("hash = %s; want %s", got, want)
	}
}
