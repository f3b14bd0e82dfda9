package links_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// importLinks stores count links, each of which is changed by edit first.
func importLinks(t *testing.T, db *sqldb.DB, count int, edit func(i int, l *link.Link)) []*sqldb.LinkImport {
	t.Helper()
	imports := make([]*sqldb.LinkImport, count)
	for i := range imports {
		l := dbtest.NewLink(link.Alias, fmt.Sprint("link", i))
		edit(i, l)
		imports[i] = &sqldb.LinkImport{Link: l}
	}
	servicetest.Check(t, db.Links.Import(t.Context(), imports))
	return imports
}

func TestPagesOfLargeLinksEndEarlyAndLoseNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const count = 18
		site := servicetest.On(t, db)
		rules := []link.Rule{{URL: "https://shop.example/" + strings.Repeat("a", paging.MaxBytes/5)}}
		fill := func(i int, l *link.Link) {
			l.Tags = []string{"all"}
			l.ImportedClicks = int64(i * 7 % 5)
			if i%3 > 0 {
				l.SetOptions(link.Options{Rules: rules})
			}
		}
		importLinks(t, db, count, fill)
		isWhole := func(l *link.Link) bool {
			return l.URL != "" && len(l.Tags) == 1 && (l.Options == nil || l.Options.Rules[0].URL == rules[0].URL)
		}

		for _, request := range []links.ListRequest{
			{},
			{Criteria: links.Criteria{Tags: []string{"all"}}, Status: "active"},
			{Sort: links.SortByClicks},
			{Sort: links.SortByClicks, Filter: links.Filter{Search: "link"}},
		} {
			read := func(page paging.Request) paging.Page[*link.Link] {
				request.Page = page
				found := must(site.Links.List(t.Context(), site.Admin, request))
				if paging.CountThatFit(found.Items, (*link.Link).Size) < len(found.Items) {
					t.Fatalf("%+v: a page of %d links is too large", request, len(found.Items))
				}
				return found
			}
			page := read(paging.Request{})
			forward := page.Items
			for page.Next != "" {
				page = read(paging.Request{Cursor: page.Next})
				forward = append(forward, page.Items...)
			}
			inOrder := func(a, b *link.Link) int {
				return links.PositionOf(b, request.Sort).Compare(links.PositionOf(a, request.Sort))
			}
			if len(forward) != count || !slices.IsSortedFunc(forward, inOrder) {
				t.Errorf("%+v: got %d links, or they are out of order", request, len(forward))
			}

			seen := map[int64]bool{}
			for {
				for _, l := range page.Items {
					seen[l.ID] = isWhole(l)
				}
				if page.Previous == "" {
					break
				}
				page = read(paging.Request{Cursor: page.Previous, Backward: true})
			}
			if slices.ContainsFunc(forward, func(l *link.Link) bool { return !isWhole(l) || !seen[l.ID] }) {
				t.Errorf("%+v: a link is not whole, or is missing on the way back", request)
			}
		}

		exported := 0
		servicetest.Check(t, db.Links.Each(t.Context(), auth.AllOwners(), func(l *link.Link) error {
			if isWhole(l) {
				exported++
			}
			return nil
		}))
		all := paging.OffsetRequest{Limit: count}
		byOffset := must(site.Links.ListByOffset(t.Context(), site.Admin, links.Filter{}, all))
		if exported != count || len(byOffset.Items) != count {
			t.Errorf("%d links were exported whole, and %d listed by offset", exported, len(byOffset.Items))
		}

		for _, again := range importLinks(t, db, count, fill) {
			if again.Conflict.Size() > link.LargeBytes || !isWhole(must(again.Existing(t.Context())).Conflict) {
				t.Errorf("an import holds all of %s, or cannot read it", again.Link.Code)
			}
		}
	})
}

func TestFullPageOfOrdinaryLinksComesWhole(t *testing.T) {
	site := servicetest.On(t, dbtest.Open(t))
	importLinks(t, site.DB, paging.MaxLimit, func(_ int, l *link.Link) {
		l.URL += "?" + strings.Repeat("a", 2000)
		l.Title = strings.Repeat("t", 1000)
	})
	request := links.ListRequest{Page: paging.Request{Limit: paging.MaxLimit}}
	page := must(site.Links.List(t.Context(), site.Admin, request))
	if len(page.Items) != paging.MaxLimit || page.Next != "" {
		t.Errorf("the page has %d links and the cursor %q", len(page.Items), page.Next)
	}
}

func TestNumberedPageThatIsTooLargeIsRefused(t *testing.T) {
	site := servicetest.On(t, dbtest.Open(t))
	importLinks(t, site.DB, 5, func(_ int, l *link.Link) { l.URL += "?" + strings.Repeat("a", paging.MaxBytes) })
	_, err := site.Links.ListByOffset(t.Context(), site.Admin, links.Filter{}, paging.OffsetRequest{Limit: 5})
	if errs.KindOf(err) != errs.KindInvalid || !strings.Contains(err.Error(), "at most 3 on a page") {
		t.Errorf("got the error %v; want one that says how many links fit", err)
	}
}
