package paging

import (
	"cmp"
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
		FetchBefore: func(before, limit int) (items []int, err error) {
			for item := min(n, cmp.Or(before, n+1)-1); item >= 1 && len(items) < limit; item-- {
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

func TestPagesBesideACursor(t *testing.T) {
	for _, test := range []struct {
		name                   string
		items, key             int
		request                Request
		want                   []int
		wantPrevious, wantNext bool
	}{
		{"forward", 9, 3, Request{}, []int{4, 5, 6}, true, true},
		{"backward", 9, 7, Request{Backward: true}, []int{4, 5, 6}, true, true},
		{"backward to the start", 9, 4, Request{Backward: true}, []int{1, 2, 3}, false, true},
		{"backward past the start", 9, 2, Request{Backward: true}, []int{1, 2, 3}, false, true},
		{"backward from the start", 2, 1, Request{Backward: true}, []int{1, 2}, false, false},
		{"past the end", 6, 6, Request{}, nil, false, false},
		{"past the end, or the last page", 6, 6, Request{OrLast: true}, []int{4, 5, 6}, true, false},
		{"past the end, or the only page", 2, 6, Request{OrLast: true}, []int{1, 2}, false, false},
		{"past the end of nothing", 0, 6, Request{OrLast: true}, nil, false, false},
	} {
		list := numbers("numbers", test.items)
		test.request.Limit = 3
		test.request.Cursor, _ = list.encodeCursor(test.key)
		page, err := list.Page(test.request)
		if err != nil || !slices.Equal(page.Items, test.want) ||
			(page.Previous != "") != test.wantPrevious || (page.Next != "") != test.wantNext {
			t.Errorf("%s: got %+v and %v; want %+v", test.name, page, err, test)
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
