package sqldb_test

import (
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSiteIsReadAsSaved(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		want := sqldb.Site{BaseURL: "https://go.example.com", CodeLength: 9}
		check(t, db.Settings.SaveSite(t.Context(), want))
		got, err := db.Settings.Site(t.Context())
		if err != nil || got != want {
			t.Errorf("Site = %+v, %v; want %+v", got, err, want)
		}
	})
}
