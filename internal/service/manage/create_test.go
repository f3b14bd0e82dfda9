package manage_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/manage"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newManager(s *sqldb.DB, codeLength int) *manage.Manager {
	return must(manage.New(context.Background(), manage.Config{
		Store: s, BaseURL: link.BaseURL{Scheme: "https", Domain: "go.example"}, CodeLength: codeLength,
	}))
}

func newMember(t *testing.T, s *sqldb.DB) auth.Principal {
	return auth.NewPrincipal(must(s.Users.Create(t.Context(), "ana", auth.RoleMember)), auth.ScopeWrite)
}

func generated() manage.NewLink {
	return manage.NewLink{Fields: manage.Fields{URL: new("https://example.com/new")}}
}

func aliased(alias string) manage.NewLink {
	request := generated()
	request.Alias = &alias
	return request
}

func codeOf(s *sqldb.DB, id int64) string {
	return must(must(code.New(s.Installation().CodeKey, code.MinLength)).Encode(id))
}

func TestTakenGeneratedCodeMovesToTheNextID(t *testing.T) {
	s := dbtest.Open(t)
	m, ana := newManager(s, code.MinLength), newMember(t, s)
	last := must(m.CreateLink(t.Context(), ana, generated())).ID
	dbtest.Create(t, s, dbtest.NewLink(link.Imported, codeOf(s, last+1)))
	dbtest.Create(t, s, dbtest.NewLink(link.Alias, strings.ToUpper(codeOf(s, last+2))))

	l := must(m.CreateLink(t.Context(), ana, generated()))
	if l.ID != last+3 || l.Code != codeOf(s, last+3) {
		t.Errorf("got ID %d and code %s; want %d and %s", l.ID, l.Code, last+3, codeOf(s, last+3))
	}
	if stored := must(s.Links.Find(t.Context(), l.Domain, l.Code)); stored.ID != l.ID {
		t.Errorf("the code leads to link %d; want %d", stored.ID, l.ID)
	}
}

func TestBatchKeepsItsOrderThroughRefusalsAndRetries(t *testing.T) {
	s := dbtest.Open(t)
	m, ana := newManager(s, code.MinLength), newMember(t, s)
	last := must(m.CreateLink(t.Context(), ana, generated())).ID
	dbtest.Create(t, s, dbtest.NewLink(link.Imported, codeOf(s, last+1)))

	requests := []manage.NewLink{generated(), aliased("Sale"), {}, aliased("SALE"), generated()}
	for i := range requests {
		requests[i].Title = new(fmt.Sprint(i))
	}
	results := must(m.CreateLinks(t.Context(), ana, requests))
	for i, want := range []errs.Kind{0, 0, errs.KindInvalid, errs.KindConflict, 0} {
		result := results[i]
		if errs.KindOf(result.Err) != want || (result.Link != nil) != (want == 0) {
			t.Errorf("result %d = %+v; want cause %d", i, result, want)
		} else if want == 0 && must(s.Links.Find(t.Context(), link.DefaultDomain, result.Link.Code)).Title != fmt.Sprint(i) {
			t.Errorf("result %d names another request's link", i)
		}
	}
}

func TestExhaustedSpaceIsAnErrorUntilCodesGetLonger(t *testing.T) {
	const space = 62 * 62 * 62 * 62 * 62 * 62 * 62
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := dbtest.OpenFile(t, path)
	dbtest.Exec(t, path, fmt.Sprintf(`UPDATE link_counter SET next_id = %d`, int64(space-2*sqldb.IDBlock)))
	m, ana := newManager(s, code.MinLength), newMember(t, s)

	const lastBlock = space - space%sqldb.IDBlock - sqldb.IDBlock
	for _, result := range must(m.CreateLinks(t.Context(), ana, slices.Repeat([]manage.NewLink{generated()}, sqldb.IDBlock))) {
		if result.Err != nil || result.Link.ID < lastBlock {
			t.Fatalf("a link of the last block: %+v", result)
		}
	}
	l, err := m.CreateLink(t.Context(), ana, generated())
	if errs.KindOf(err) != errs.KindUnavailable || !strings.Contains(err.Error(), "--code-length") {
		t.Errorf("beyond the last code: %+v, %v; want an error that names --code-length", l, err)
	}
	if _, err := m.CreateLink(t.Context(), ana, aliased("sale")); err != nil {
		t.Errorf("an alias: %v", err)
	}
	if l, err := newManager(s, 8).CreateLink(t.Context(), ana, generated()); err != nil || len(l.Code) != 8 {
		t.Errorf("a longer code: %+v, %v", l, err)
	}
}

func TestNodesNeverShareACodeAcrossBlocks(t *testing.T) {
	const callers, each = 4, sqldb.IDBlock/2 + 10
	s := dbtest.Open(t)
	nodes, ana := []*manage.Manager{newManager(s, code.MinLength), newManager(s, code.MinLength)}, newMember(t, s)
	requests := make([]manage.NewLink, each)
	for i := range requests {
		requests[i] = generated()
	}

	var (
		group sync.WaitGroup
		codes sync.Map
	)
	for i := range callers {
		group.Go(func() {
			results, err := nodes[i%2].CreateLinks(t.Context(), ana, requests)
			if err != nil {
				t.Error(err)
			}
			for _, result := range results {
				if result.Err != nil {
					t.Error(result.Err)
				} else if _, twice := codes.LoadOrStore(result.Link.Code, true); twice {
					t.Errorf("%s was issued twice", result.Link.Code)
				}
			}
		})
	}
	group.Wait()
}
