package tags_test

import (
	"fmt"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestListHasOnesOwnTagsAndListByOffsetAllThatAreVisible(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		site.AddLink(ana, "one", links.Fields{Tags: &[]string{"red", "blue"}})
		site.AddLink(ana, "two", links.Fields{Tags: &[]string{"red"}})
		site.AddLink(site.Admin, "three", links.Fields{Tags: &[]string{"red", "green"}})

		for _, test := range []struct {
			who          auth.Principal
			search       string
			wantList     string
			wantByOffset string
		}{
			{ana, "", "[{blue 1} {red 2}]", "{[{red 2} {blue 1}] 2}"},
			{site.Admin, "", "[{green 1} {red 1}]", "{[{red 3} {green 1}] 3}"},
			{site.Admin, "LU", "[{green 1} {red 1}]", "{[{blue 1}] 1}"},
		} {
			page, err := site.Tags.List(t.Context(), test.who, "", paging.Request{})
			servicetest.Check(t, err)
			if got := fmt.Sprint(page.Items); got != test.wantList {
				t.Errorf("%s lists %s; want %s", test.who.Account.Name, got, test.wantList)
			}
			mostUsed := paging.OffsetRequest{By: paging.ByLinks, Descending: true, Limit: 2}
			byOffset, err := site.Tags.ListByOffset(t.Context(), test.who, test.search, mostUsed)
			servicetest.Check(t, err)
			if got := fmt.Sprint(byOffset); got != test.wantByOffset {
				t.Errorf("%s gets the page %s; want %s", test.who.Account.Name, got, test.wantByOffset)
			}
		}

		_, err := site.Tags.Names(t.Context(), auth.NewPrincipal(ana.Account, auth.ScopeCreate), "", 10)
		servicetest.WantError(t, err, errs.KindForbidden, "read scope")
	})
}
