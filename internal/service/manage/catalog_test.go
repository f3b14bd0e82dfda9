package manage

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/errs"
)

func TestScansTakeTurnsAndEndWithAClearError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, begun := NewCatalog(nil), time.Now()
		wantRefusal := func(err error, part string, after time.Duration) {
			if errs.KindOf(err) != errs.KindUnavailable || !strings.Contains(err.Error(), part) || time.Since(begun) != after {
				t.Errorf("got %v after %s; want %q after %s", err, time.Since(begun), part, after)
			}
		}
		endless := func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		go func() { wantRefusal(k.scan(t.Context(), endless), "narrow the request", scanPatience) }()
		synctest.Wait()

		hurried, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantRefusal(k.scan(hurried, endless), "try again", time.Second)
		wantRefusal(k.scan(t.Context(), endless), "narrow the request", 2*scanPatience)
	})
}
