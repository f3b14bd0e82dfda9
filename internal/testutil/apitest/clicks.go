package apitest

import (
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// AddClicks stores clicks by people and by bots on a link, so that its total and its statistics show them at once.
func AddClicks(t *testing.T, site *servicetest.Site, l *link.Link, people, bots int) {
	t.Helper()
	byPerson := click.Click{Route: &l.Route, At: time.Now().Unix()}
	byBot := byPerson
	byBot.Bot = "curl"
	clicks := slices.Concat(slices.Repeat([]click.Click{byPerson}, people), slices.Repeat([]click.Click{byBot}, bots))
	dbtest.Record(t, site.DB, clicks)
	dbtest.RollUpAll(t, site.DB)
}
