package timeutil

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestSleepEndsAfterItsDurationOrWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		start := time.Now()
		if !Sleep(ctx, time.Minute) || time.Since(start) != time.Minute {
			t.Errorf("the first sleep was cut short, or ended after %s", time.Since(start))
		}
		if Sleep(ctx, time.Minute) || time.Since(start) != 90*time.Second {
			t.Errorf("the second sleep missed the end of its context, and ended after %s", time.Since(start))
		}
	})
}
