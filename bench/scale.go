//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"atajo/internal/testutil/servers"
)

// The targets for scale.
const (
	maxGrowth = 2 // of a cost, from one size to the next
	// Scans must finish at up to this many links. Beyond it they may end at their deadline.
	scannableLinks = 1_000_000
)

// minGrowth is the fewest links that a size adds, so that each list fills a page.
const minGrowth = 10_000

// A figure is one result at one size.
type figure struct {
	label string
	value float64
	flat  bool   // it is held to maxGrowth
	note  string // stands in for a value that could not be had
}

// scale grows one database on each engine through the sizes, and at each has a
// new server answer one request at a time.
func scale(ctx context.Context, l *lab) error {
	var postgres *servers.PostgresServer
	// Its buffers and log are those of a small production server. They make growing quicker too.
	if err := onCores(append([]int{l.loadCore}, l.spareCores...), func() (err error) {
		postgres, err = servers.StartPostgres(ctx, "fsync=on", "shared_buffers=2GB", "max_wal_size=16GB", "checkpoint_timeout=1h", "wal_buffers=64MB")
		return err
	}); err != nil {
		return err
	}
	defer postgres.Close()

	var stocks []*stock
	for _, url := range []string{"", postgres.URL} {
		s, err := l.newStock(ctx, url)
		if err != nil {
			return err
		}
		stocks = append(stocks, s)
	}
	results := make([][][]figure, len(stocks)) // by engine and size
	// A run that ends early still shows the sizes that it has measured.
	defer func() {
		for i, s := range stocks {
			if len(results[i]) > 0 {
				l.out.growth(s.engine, l.sizes[:len(results[i])], results[i])
			}
		}
	}()
	for _, size := range l.sizes {
		took := make([]time.Duration, len(stocks))
		growing, growCtx := errgroup.WithContext(ctx)
		for i, s := range stocks {
			growing.Go(func() error {
				defer func(began time.Time) { took[i] = time.Since(began) }(time.Now())
				return s.grow(growCtx, size, surveySample)
			})
		}
		if err := growing.Wait(); err != nil {
			return fmt.Errorf("grow to %d links: %w", size, err)
		}
		for i, s := range stocks {
			began := time.Now()
			figures, err := l.survey(ctx, s)
			if err != nil {
				return fmt.Errorf("%s with %d links: %w", s.engine, size, err)
			}
			results[i] = append(results[i], figures)
			l.out.printf("  %s grew to %d links in %.0f s, and was measured in %.0f s.", s.engine, size, took[i].Seconds(), time.Since(began).Seconds())
		}
	}
	return nil
}

// growth prints an engine's figures at each size, with their ratios to the size before.
func (r *report) growth(engine string, sizes []int, bySize [][]figure) {
	var heads []any
	for i, size := range sizes {
		if heads = append(heads, fmt.Sprint(size)); i > 0 {
			heads = append(heads, "ratio")
		}
	}
	r.printf("")
	r.row(engine+", links", "%s", heads...)

	worst := make([]float64, len(bySize[0]))
	for f, first := range bySize[0] {
		var cells []any
		for i, figures := range bySize {
			now := figures[f]
			cells = append(cells, cmp.Or(now.note, fmt.Sprintf("%.2f", now.value)))
			if i == 0 {
				continue
			}
			ratio := ""
			if before := bySize[i-1][f]; now.note == "" && before.note == "" {
				ratio, worst[f] = fmt.Sprintf("%.2f", now.value/before.value), max(worst[f], now.value/before.value)
			}
			cells = append(cells, ratio)
		}
		r.row(first.label, "%s", cells...)
	}
	r.printf("\n  The worst ratios:")
	for f, first := range bySize[0] {
		if first.flat && len(sizes) > 1 {
			r.atMost(engine+": "+first.label, worst[f], maxGrowth)
		}
	}
}
