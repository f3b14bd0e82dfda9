package links_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// generated returns a request for a plain link with a generated code.
func generated() links.CreateRequest {
	return links.CreateRequest{Fields: links.Fields{URL: new("https://example.com/new")}}
}

func aliased(alias string) links.CreateRequest {
	request := generated()
	request.Alias = &alias
	return request
}

// codeOf returns the code that is generated for an ID.
func codeOf(db *sqldb.DB, id int64) string {
	encoder := must(code.New(db.Installation().CodeKey, code.MinLength))
	return must(encoder.Encode(id))
}

func TestTakenGeneratedCodeMovesToTheNextID(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	last := must(site.Links.Create(t.Context(), ana, generated())).ID
	dbtest.Create(t, site.DB, dbtest.NewLink(link.Imported, codeOf(site.DB, last+1)))
	dbtest.Create(t, site.DB, dbtest.NewLink(link.Alias, strings.ToUpper(codeOf(site.DB, last+2))))

	l := must(site.Links.Create(t.Context(), ana, generated()))
	if want := codeOf(site.DB, last+3); l.ID != last+3 || l.Code != want {
		t.Errorf("got ID %d and code %s; want %d and %s", l.ID, l.Code, last+3, want)
	}
	if stored := must(site.DB.Links.Find(t.Context(), l.Domain, l.Code)); stored.ID != l.ID {
		t.Errorf("the code leads to link %d; want %d", stored.ID, l.ID)
	}
}

func TestBatchKeepsItsOrderThroughErrorsAndRetries(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	last := must(site.Links.Create(t.Context(), ana, generated())).ID
	dbtest.Create(t, site.DB, dbtest.NewLink(link.Imported, codeOf(site.DB, last+1)))

	requests := []links.CreateRequest{generated(), aliased("Sale"), {}, aliased("SALE"), generated()}
	for i := range requests {
		requests[i].Title = new(fmt.Sprint(i))
	}
	results := must(site.Links.CreateBatch(t.Context(), ana, requests))
	for i, want := range []errs.Kind{0, 0, errs.KindInvalid, errs.KindConflict, 0} {
		result := results[i]
		if errs.KindOf(result.Err) != want || (result.Link != nil) != (want == 0) {
			t.Fatalf("result %d = %+v; want an error of kind %d", i, result, want)
		}
		if result.Link == nil {
			continue
		}
		stored := must(site.DB.Links.Find(t.Context(), link.DefaultDomain, result.Link.Code))
		if stored.Title != fmt.Sprint(i) {
			t.Errorf("result %d names another request's link", i)
		}
	}
}

func TestExhaustedSpaceIsAnErrorUntilCodesGetLonger(t *testing.T) {
	const space = 62 * 62 * 62 * 62 * 62 * 62 * 62
	const lastBlock = space - space%sqldb.IDBlock - sqldb.IDBlock
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	dbtest.Exec(t, path, fmt.Sprintf(`UPDATE link_counter SET next_id = %d`, int64(space-2*sqldb.IDBlock)))
	site := servicetest.On(t, db)
	ana := site.AddMember("ana")

	wholeBlock := slices.Repeat([]links.CreateRequest{generated()}, sqldb.IDBlock)
	for _, result := range must(site.Links.CreateBatch(t.Context(), ana, wholeBlock)) {
		if result.Err != nil || result.Link.ID < lastBlock {
			t.Fatalf("a link of the last block: %+v", result)
		}
	}
	_, err := site.Links.Create(t.Context(), ana, generated())
	servicetest.WantError(t, err, errs.KindUnavailable, "--code-length")
	if _, err := site.Links.Create(t.Context(), ana, aliased("sale")); err != nil {
		t.Errorf("an alias: %v", err)
	}

	longer := servicetest.On(t, db, func(c *service.Config) { c.CodeLength = 8 })
	if l, err := longer.Links.Create(t.Context(), ana, generated()); err != nil || len(l.Code) != 8 {
		t.Errorf("a longer code: %+v, %v", l, err)
	}
}

func TestNodesNeverShareACodeAcrossBlocks(t *testing.T) {
	const callers = 4
	db := dbtest.Open(t)
	nodes := []*servicetest.Site{servicetest.On(t, db), servicetest.On(t, db)}
	ana := nodes[0].AddMember("ana")
	requests := slices.Repeat([]links.CreateRequest{generated()}, sqldb.IDBlock/2+10)

	var (
		group sync.WaitGroup
		codes sync.Map
	)
	for i := range callers {
		group.Go(func() {
			results, err := nodes[i%2].Links.CreateBatch(t.Context(), ana, requests)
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
