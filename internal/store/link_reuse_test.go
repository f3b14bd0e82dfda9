package store_test

import (
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/store/storetest"
)

// A change here would hide every stored link from reuse.
func TestReuseHashNeverChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := storetest.OpenFile(t, path)
	addUser(t, s, "ana", auth.RoleMember)
	storetest.Exec(t, path, `UPDATE users SET id = 1`)
	ana := auth.User{ID: 1, Name: "ana"}
	abroad, disabled := owned(ana, link.Alias, "abroad"), owned(ana, link.Alias, "disabled")
	abroad.Domain, disabled.Disabled = 1, true
	check(t, s.SaveDomain(t.Context(), func(*link.Policy) (link.Domain, error) { return link.Domain{Name: "go.example"}, nil }))
	for _, l := range []*link.Link{owned(ana, link.Alias, "plain"), abroad, disabled, storetest.NewLink(link.Alias, "anonymous")} {
		storetest.Create(t, s, l)
	}
	got := openRaw(t, "sqlite", path).rows(`SELECT code || ' ' || reuse_hash FROM links WHERE reuse_hash IS NOT NULL`)
	if want := []string{"abroad 3867972854184721332", "disabled -8032345579848764117", "plain 8844581569591312821"}; !slices.Equal(got, want) {
		t.Errorf("the hashes are %q; want %q", got, want)
	}
}
