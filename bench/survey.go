//go:build linux

package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// surveySample is the number of links that a survey visits, each once.
	surveySample = 2000
	// repeats is how often a survey makes each quick request.
	repeats = 100
	// listPage is the API's default.
	listPage = 50
	// absentText is in no link, so a search for it reads them all.
	absentText = "no-link-has-this"
	// searchers is how many searches at once try to starve the server.
	searchers = 16
)

// A survey measures one stock at one size. After its first error it does nothing.
type survey struct {
	*stock
	figures []figure
	err     error
}

func (l *lab) survey(ctx context.Context, st *stock) ([]figure, error) {
	bytes, err := st.diskBytes(ctx)
	if err != nil {
		return nil, err
	}
	admin, err := st.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer admin.kill()
	var made struct{ Key string }
	if err := admin.callJSON(ctx, http.MethodPost, "/api/keys", map[string]string{"user": st.members[0].Name, "name": "survey", "scope": "write"}, &made); err != nil {
		return nil, err
	}
	member := *admin
	member.key = made.Key

	s := &survey{stock: st}
	st.rng.Shuffle(len(st.sample), reflect.Swapper(st.sample))
	cold, later := st.sample[:len(st.sample)/2], st.sample[len(st.sample)/2:]
	s.median("cold redirect", len(cold), func(i int) error { return admin.visit(ctx, admin.host, cold[i]) })
	s.median("create", repeats, func(int) error {
		return admin.callJSON(ctx, http.MethodPost, "/api/links", link{URL: randomTarget(st.rng)}, new(link))
	})
	s.err = errors.Join(s.err, admin.await(ctx, func() error { return admin.recorded(ctx, len(cold)) }))

	deep, err := json.Marshal(map[string]any{"l": "created", "k": st.early})
	s.err = errors.Join(s.err, err)
	for _, who := range []struct {
		name string
		*atajo
	}{{"admin", admin}, {"member", &member}} {
		for _, page := range [][2]string{{"first page", ""}, {"deep page", "cursor=" + base64.RawURLEncoding.EncodeToString(deep)}, {"tag filter", "tag=" + st.tags[0]}} {
			s.median(who.name+"'s "+page[0], repeats, func(int) error { return who.list(ctx, page[1], listPage) })
		}
		s.median(who.name+"'s overview", repeats, func(int) error { return who.overview(ctx) })
		s.scan(who.name+"'s search", func() error { return who.list(ctx, "q="+absentText, 0) })
		s.scan(who.name+"'s sort by clicks", func() error { return who.list(ctx, "sort=clicks", listPage) })
	}
	s.amidSearches(ctx, admin, later)

	peakMiB, err := admin.peakMiB()
	if peakMiB >= maxMemoryMiB {
		l.out.under(st.engine+": peak memory, MiB", peakMiB, maxMemoryMiB)
	}
	return append(s.figures, figure{label: "peak memory, MiB", value: peakMiB, flat: true},
		figure{label: "bytes on disk for a link", value: float64(bytes) / float64(st.size), flat: true}), errors.Join(s.err, err)
}

// repeat times n calls, one after another.
func (s *survey) repeat(label string, n int, call func(i int) error) (waits delays) {
	for i := 0; i < n && s.err == nil; i++ {
		began := time.Now()
		if err := call(i); err != nil {
			s.err = fmt.Errorf("%s: %w", label, err)
		}
		waits = append(waits, time.Since(began))
	}
	return waits
}

func (s *survey) median(label string, n int, call func(i int) error) {
	if waits := s.repeat(label, n, call); s.err == nil {
		s.figures = append(s.figures, figure{label: label + ", ms", value: waits.millis(50), flat: true})
	}
}

// scan times one call that may read every link.
func (s *survey) scan(label string, call func() error) {
	f := figure{label: label + ", ms"}
	if waits := s.repeat(label, 1, func(int) error {
		err := call()
		if err != nil && strings.Contains(err.Error(), strings.Split(sqldb.ErrScanTooLong.Error(), ";")[0]) {
			f.note, err = "deadline", nil
		}
		return err
	}); s.err == nil {
		f.value = waits.millis(100)
		s.figures = append(s.figures, f)
	}
	if f.note != "" && s.size <= scannableLinks {
		s.lab.out.check(fmt.Sprintf("%s: %s of %d links", s.engine, label, s.size), f.note, "an answer", false)
	}
}

// amidSearches times cold redirects and first pages while searches keep coming.
// The server is left with the last of those.
func (s *survey) amidSearches(ctx context.Context, a *atajo, links []link) {
	searching, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	for range searchers {
		group.Go(func() {
			for searching.Err() == nil {
				_ = a.list(searching, "q="+absentText, 0) // most are turned away, as they should be
			}
		})
	}
	pages := s.repeat("page amid searches", repeats, func(int) error { return a.list(ctx, "", listPage) })
	visits := s.repeat("redirect amid searches", min(3*repeats, len(links)), func(i int) error { return a.visit(ctx, a.host, links[i]) })
	stop()
	group.Wait()
	if s.err == nil {
		s.figures = append(s.figures,
			figure{label: "amid searches: redirect p99, ms", value: visits.millis(99)},
			figure{label: "amid searches: first page, ms", value: pages.millis(50)})
	}
}

// list fails unless the page has that many links.
func (a *atajo) list(ctx context.Context, query string, want int) error {
	var page struct{ Items []struct{} }
	if err := a.callJSON(ctx, http.MethodGet, "/api/links?"+query, nil, &page); err != nil || len(page.Items) == want {
		return err
	}
	return fmt.Errorf("the page has %d links, not %d", len(page.Items), want)
}

// overview fails unless it has clicks, and links that got them.
func (a *atajo) overview(ctx context.Context) error {
	var stats struct{ Links []struct{} }
	if err := a.callJSON(ctx, http.MethodGet, "/api/stats", nil, &stats); err != nil || len(stats.Links) > 0 {
		return err
	}
	return errors.New("the overview names no link")
}

// recorded fails unless the server has recorded that many clicks.
func (a *atajo) recorded(ctx context.Context, want int) error {
	var got float64
	if err := a.metrics(ctx, map[string]*float64{recordedSeries: &got}); err != nil || int(got) == want {
		return err
	}
	return fmt.Errorf("%.0f of %d clicks are recorded", got, want)
}
