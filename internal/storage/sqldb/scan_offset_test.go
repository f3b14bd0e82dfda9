package sqldb

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/errs"
)

func TestOffsetScansWaitForASlotAndTimeOutWithAClearError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &engine{scanSlots: make(chan struct{}, 1)}
		start := time.Now()
		wantUnavailable := func(err error, text string, after time.Duration) {
			isExplained := errs.KindOf(err) == errs.KindUnavailable && strings.Contains(err.Error(), text)
			if !isExplained || time.Since(start) != after {
				t.Errorf("got %v after %s; want %q after %s", err, time.Since(start), text, after)
			}
		}
		endless := func(ctx context.Context, _ *scan) error {
			<-ctx.Done()
			return ctx.Err()
		}
		go func() {
			wantUnavailable(e.runOffsetScan(t.Context(), endless), "narrow the request", offsetScanTimeout)
		}()
		synctest.Wait()

		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantUnavailable(e.runOffsetScan(short, endless), "try again", time.Second)
		wantUnavailable(e.runOffsetScan(t.Context(), endless), "narrow the request", 2*offsetScanTimeout)
	})
}
