package clicks_test

import (
	"fmt"
	"slices"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/service/clicks"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestANumberedListCanBeReadFromAnyOffset(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	l := s.AddLink(s.Admin, "a", links.Fields{})
	// One quarter-hour has more clicks than the list reads at once.
	want := []int{0, 899, 900, 5000, 5001, 90_000}
	for i := range 20_500 {
		want = append(want, 1800+i%900)
	}
	var recorded []click.Click
	for _, seconds := range want {
		recorded = append(recorded, s.clickAt(l, seconds))
	}
	s.record(recorded...)
	slices.Sort(want)
	slices.Reverse(want)

	list, err := s.Clicks.NumberedOfLink(t.Context(), s.Admin, l, clicks.Query{})
	servicetest.Check(t, err)
	wantEqual(t, "the total", list.Total(), int64(len(want)))
	for _, page := range []struct{ offset, limit int }{
		{0, 1}, {1, 1}, {2, 50}, {3, 50}, {1, 30_000}, {20_400, 104}, {20_503, 2}, {20_505, 9},
	} {
		var got []int
		err := list.Each(t.Context(), int64(page.offset), int64(page.limit), func(batch []clicks.Click) error {
			got = append(got, s.seconds(batch)...)
			return nil
		})
		servicetest.Check(t, err)
		wantEqual(t, fmt.Sprintf("page %+v", page), got, want[page.offset:min(len(want), page.offset+page.limit)])
	}
}
