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
		if got := NewPrincipal(Account{Role: test.role}, test.key).Scope; got != test.want {
			t.Errorf("%s with a key for %s has the scope %s; want %s", test.role, test.key, got, test.want)
		}
	}
}

func TestOwnersNeverTakeNobodyForEverybody(t *testing.T) {
	for _, test := range []struct {
		name   string
		owners Owners
		want   []bool // for NoOwner, user 1 and user 2
	}{
		{"the zero value", Owners{}, []bool{false, false, false}},
		{"owned by nobody", OwnedBy(NoOwner), []bool{false, false, false}},
		{"one user", OwnedBy(2), []bool{false, false, true}},
		{"all", AllOwners(), []bool{true, true, true}},
	} {
		for owner, want := range test.want {
			if got := test.owners.Includes(int64(owner)); got != want {
				t.Errorf("%s includes owner %d = %t", test.name, owner, got)
			}
		}
	}
}

func TestSecretsAreLongAndDistinct(t *testing.T) {
	a := NewSecret()
	b := NewSecret()
	if a == b || len(a) < MinSecretLength {
		t.Errorf("secrets %q and %q", a, b)
	}
}

func TestStoredHashesStayTheSame(t *testing.T) {
	const want = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if got := hex.EncodeToString(HashSecret("abc")); got != want {
		t.Errorf("hash = %s; want %s", got, want)
	}
}
