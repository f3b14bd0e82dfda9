package store_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"atajo/internal/click"
	"atajo/internal/link"
	"atajo/internal/store"
	"atajo/internal/store/storetest"
)

func TestBotClicksCountOnceWhereverTheyAreKept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var (
			ids    []int64
			clicks []click.Click
			want   = map[int64]int64{}
		)
		for i := range 70 { // more than one statement covers
			l := storetest.NewLink(link.Alias, fmt.Sprint("l", i))
			hours := 1 + i%24
			for hour := range hours {
				at := noon.Add(time.Duration(hour-12) * time.Hour).Unix()
				clicks = append(clicks, click.Click{Route: &l.Route, At: at}, click.Click{Route: &l.Route, At: at, Bot: "curl"})
			}
			if i > 0 { // the first shares a shard with others, and is not asked about
				ids, want[l.ID] = append(ids, l.ID, l.ID), int64(2*hours)
			}
		}
		storetest.Record(t, s, clicks)
		storetest.FoldAll(t, s)
		storetest.SummarizeAll(t, s, noon.AddDate(0, 0, 2))
		storetest.Record(t, s, clicks)

		if got, err := s.BotClicks(t.Context(), ids); err != nil || !maps.Equal(got, want) {
			t.Errorf("BotClicks = %v, %v; want %v", got, err, want)
		}
	})
}
