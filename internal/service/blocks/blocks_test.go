package blocks_test

import (
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestBlockStopsLinksToAHostAndItsSubdomainsUntilItIsRemoved(t *testing.T) {
	site := servicetest.New(t)
	inside := site.AddLink(site.Admin, "inside", links.Fields{URL: new("https://www.spam.example:8443/")})
	outside := site.AddLink(site.Admin, "outside", links.Fields{URL: new("https://notspam.example/")})
	wantStatus := func(l *link.Link, want link.Status) {
		t.Helper()
		if got := site.Links.Status(l); got != want {
			t.Errorf("%s is %s; want %s", l.Code, got, want)
		}
	}

	_, err := site.Blocks.Add(t.Context(), site.Admin, " *.SPAM.example ")
	servicetest.Check(t, err)
	wantStatus(inside, link.StatusBlocked)
	wantStatus(outside, link.StatusActive)
	page, err := site.Blocks.List(t.Context(), site.Admin, paging.Request{})
	if err != nil || len(page.Items) != 1 || page.Items[0].Host != "spam.example" {
		t.Errorf("the blocks are %+v, %v", page.Items, err)
	}

	servicetest.Check(t, site.Blocks.Remove(t.Context(), site.Admin, "spam.example"))
	wantStatus(inside, link.StatusActive)
}

func TestBlocksNeedAnAdminAndAHost(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")

	_, err := site.Blocks.Add(t.Context(), ana, "spam.example")
	servicetest.WantError(t, err, errs.KindForbidden, "admin scope")
	_, err = site.Blocks.List(t.Context(), ana, paging.Request{})
	servicetest.WantError(t, err, errs.KindForbidden, "admin scope")
	servicetest.WantError(t, site.Blocks.Remove(t.Context(), ana, "spam.example"), errs.KindForbidden, "admin scope")
	_, err = site.Blocks.Add(t.Context(), site.Admin, "two words")
	servicetest.WantError(t, err, errs.KindInvalid, "host: ")
}
