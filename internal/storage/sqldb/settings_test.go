package sqldb_test

import (
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestSiteIsReadAsSaved(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		want := sqldb.ServerSettings{BaseURL: "https://go.example.com", CodeLength: 9}
		check(t, db.Settings.SaveServer(t.Context(), want))
		got, err := db.Settings.Server(t.Context())
		if err != nil || got != want {
			t.Errorf("Site = %+v, %v; want %+v", got, err, want)
		}
	})
}
