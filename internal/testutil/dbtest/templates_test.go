package dbtest

import (
	"testing"

	"atajo/internal/storage/sqldb"
)

func TestEachCopyOfATemplateIsANewInstallation(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		Each(t, func(t *testing.T, db *sqldb.DB) {
			id := db.Installation().ID
			if id == "" || seen[id] {
				t.Errorf("the installation %q is not a new one", id)
			}
			seen[id] = true
		})
	}
}
