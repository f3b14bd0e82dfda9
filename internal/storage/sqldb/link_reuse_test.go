package sqldb_test

import (
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// A change here would hide every stored link from reuse.
func TestReuseHashNeverChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := dbtest.OpenFile(t, path)
	addUser(t, s, "ana", auth.RoleMember)
	dbtest.Exec(t, path, `UPDATE users SET id = 1`)
	ana := auth.User{ID: 1, Name: "ana"}
	abroad, disabled := owned(ana, link.Alias, "abroad"), owned(ana, link.Alias, "disabled")
	abroad.Domain, disabled.Disabled = 1, true
	check(t, s.Domains.Save(t.Context(), func(*link.Policy) (link.Domain, error) { return link.Domain{Name: "go.example"}, nil }))
	for _, l := range []*link.Link{owned(ana, link.Alias, "plain"), abroad, disabled, dbtest.NewLink(link.Alias, "anonymous")} {
		dbtest.Create(t, s, l)
	}
	got := openRaw(t, "sqlite", path).rows(`SELECT code || ' ' || reuse_hash FROM links WHERE reuse_hash IS NOT NULL`)
	if want := []string{"abroad 3867972854184721332", "disabled -8032345579848764117", "plain 8844581569591312821"}; !slices.Equal(got, want) {
		t.Errorf("the hashes are %q; want %q", got, want)
	}
}
