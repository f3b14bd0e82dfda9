package paging

import (
	"slices"
	"testing"

	"atajo/internal/core/errs"
)

// numbers returns the list of 1 to n.
func numbers(name string, n int) List[int, int] {
	return List[int, int]{
		Name: name,
		Key:  func(item int) int { return item },
		Fetch: func(after, limit int) (items []int, err error) {
			for item := after + 1; item <= n && len(items) < limit; item++ {
				items = append(items, item)
			}
			return items, nil
		},
	}
}

func TestOnlyTheLastPageHasNoCursor(t *testing.T) {
	for _, test := range []struct {
		items, limit int
		wantSizes    []int
	}{
		{0, 2, []int{0}},
		{4, 2, []int{2, 2}},
		{5, 2, []int{2, 2, 1}},
		{DefaultLimit + 1, 0, []int{DefaultLimit, 1}},
	} {
		var sizes []int
		request := Request{Limit: test.limit}
		for {
			page, err := numbers("numbers", test.items).Page(request)
			if err != nil {
				t.Fatal(err)
			}
			sizes = append(sizes, len(page.Items))
			if page.Next == "" {
				break
			}
			request.Cursor = page.Next
		}
		if !slices.Equal(sizes, test.wantSizes) {
			t.Errorf("%d items by %d give pages of %v; want %v", test.items, test.limit, sizes, test.wantSizes)
		}
	}
}

func TestAllReturnsEachItemOnce(t *testing.T) {
	const n = 2*MaxLimit + 1
	items, err := All(numbers("numbers", n).Page)
	if err != nil || len(items) != n {
		t.Fatalf("got %d items and %v; want %d", len(items), err, n)
	}
	for i, item := range items {
		if item != i+1 {
			t.Fatalf("item %d is %d", i, item)
		}
	}
}

func TestBadRequestsAreInvalid(t *testing.T) {
	other, err := numbers("other", 5).Page(Request{Limit: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, request := range []Request{
		{Limit: -1},
		{Limit: MaxLimit + 1},
		{Cursor: "not base64!"},
		{Cursor: "bm90IEpTT04"},
		{Cursor: other.Next},
	} {
		if _, err := numbers("numbers", 5).Page(request); errs.KindOf(err) != errs.KindInvalid {
			t.Errorf("%+v gives %v", request, err)
		}
	}
}

func TestOffsetRequestValidate(t *testing.T) {
	for request, wantValid := range map[OffsetRequest]bool{
		{}:                     true,
		{Limit: 10, Offset: 5}: true,
		{Limit: 11}:            false,
		{Limit: -1}:            false,
		{Offset: -1}:           false,
	} {
		if err := request.Validate(10); (err == nil) != wantValid {
			t.Errorf("%+v gives %v", request, err)
		}
	}
}
