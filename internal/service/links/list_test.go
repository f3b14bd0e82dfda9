package links_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// sortedCodes returns the codes of some links, separated by spaces.
func sortedCodes(found []*link.Link) string {
	var codes []string
	for _, l := range found {
		codes = append(codes, l.Code)
	}
	slices.Sort(codes)
	return strings.Join(codes, " ")
}

func TestCursorsAndOffsetsSelectTheSameLinks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		ben := site.AddMember("ben")
		must(site.Domains.Create(t.Context(), site.Admin, "brand.example", domains.Fields{}))
		site.AddLink(ana, "a1", links.Fields{Tags: &[]string{"red"}, Title: new("Summer sale")})
		site.AddLink(ana, "a2", links.Fields{Tags: &[]string{"red", "blue"}})
		site.AddLink(ben, "b1", links.Fields{Tags: &[]string{"blue"}})
		site.AddLink(ben, "gone", links.Fields{Tags: &[]string{"red"}})
		servicetest.Check(t, site.Links.Delete(t.Context(), ben, link.Ref{Code: "gone"}))
		branded := aliased("a3")
		branded.Domain = "brand.example"
		must(site.Links.Create(t.Context(), ana, branded))
		anonymous := dbtest.NewLink(link.Alias, "n1")
		anonymous.CreatedAt = time.Now().Add(-48 * time.Hour)
		anonymous.ExpiresAt = time.Now().Add(-time.Hour)
		dbtest.Create(t, db, anonymous)

		yesterday := time.Now().Add(-24 * time.Hour)
		redOrBlue := sqldb.TagSet{Names: []string{"red", "blue"}}
		redAndBlue := sqldb.TagSet{Names: redOrBlue.Names, All: true}
		for _, test := range []struct {
			who    auth.Principal
			filter links.Filter
			want   string
		}{
			{site.Admin, links.Filter{}, "a1 a2 a3 b1 n1"},
			{site.Admin, links.Filter{Owner: "BEN"}, "b1"},
			{site.Admin, links.Filter{Owner: "nobody"}, ""},
			{site.Admin, links.Filter{Domain: "brand.example"}, "a3"},
			{site.Admin, links.Filter{Domain: servicetest.Domain}, "a1 a2 b1 n1"},
			{site.Admin, links.Filter{Domain: "unknown.example"}, ""},
			{site.Admin, links.Filter{Search: " SUMMER "}, "a1"},
			{site.Admin, links.Filter{Search: "https://go.example/b1"}, "b1"},
			{site.Admin, links.Filter{WithTags: sqldb.OneTag("red")}, "a1 a2"},
			{site.Admin, links.Filter{WithTags: sqldb.OneTag("red"), WithoutTags: sqldb.OneTag("blue")}, "a1"},
			{site.Admin, links.Filter{WithTags: redOrBlue}, "a1 a2 b1"},
			{site.Admin, links.Filter{WithTags: redAndBlue}, "a2"},
			{site.Admin, links.Filter{WithoutTags: redOrBlue}, "a3 n1"},
			{site.Admin, links.Filter{CreatedTo: yesterday}, "n1"},
			{site.Admin, links.Filter{CreatedFrom: yesterday}, "a1 a2 a3 b1"},
			{site.Admin, links.Filter{Unexpired: true}, "a1 a2 a3 b1"},
			{ana, links.Filter{}, "a1 a2 a3"},
			{ana, links.Filter{Owner: "Ana"}, "a1 a2 a3"},
			{ana, links.Filter{Owner: "ben"}, ""},
			{ana, links.Filter{Domain: "brand.example"}, "a3"},
			{ana, links.Filter{WithTags: sqldb.OneTag("blue")}, "a2"},
			{auth.NewPrincipal(site.Admin.Account, auth.ScopeRead), links.Filter{}, ""},
		} {
			for _, sort := range []string{links.SortByCreated, links.SortByClicks} {
				listed := must(paging.All(func(page paging.Request) (paging.Page[*link.Link], error) {
					page.Limit = 2
					request := links.ListRequest{Filter: test.filter, Sort: sort, Page: page}
					return site.Links.List(t.Context(), test.who, request)
				}))
				if got := sortedCodes(listed); got != test.want {
					t.Errorf("%s lists %q by %s with %+v; want %q",
						test.who.Account.Name, got, sort, test.filter, test.want)
				}
			}
			for _, by := range []paging.SortKey{paging.ByAge, paging.ByTitle, paging.ByClicks} {
				request := paging.OffsetRequest{By: by, Limit: 9}
				page := must(site.Links.ListByOffset(t.Context(), test.who, test.filter, request))
				if got := sortedCodes(page.Items); got != test.want || page.Total != int64(len(page.Items)) {
					t.Errorf("%s gets a page, by offset, of %q, of %d, with %+v; want %q",
						test.who.Account.Name, got, page.Total, test.filter, test.want)
				}
			}
		}
	})
}

func TestInvalidListRequestIsNamedInTheError(t *testing.T) {
	site := servicetest.New(t)
	for want, request := range map[string]links.ListRequest{
		"status: ": {Status: "broken"},
		"sort: ":   {Sort: "title"},
		"tag: ":    {Criteria: links.Criteria{Tags: []string{"two\nlines"}}},
		"q: ":      {Filter: links.Filter{Search: "\xff"}},
		"limit: ":  {Page: paging.Request{Limit: paging.MaxLimit + 1}},
		"cursor: ": {Page: paging.Request{Cursor: "made up"}},
	} {
		_, err := site.Links.List(t.Context(), site.Admin, request)
		servicetest.WantError(t, err, errs.KindInvalid, want)
	}
}
