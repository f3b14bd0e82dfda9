package passwords

import (
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

func TestFloodFromOneSourceHoldsFewPlacesInTheQueue(t *testing.T) {
	from := func(format string, proxy netip.Addr) func(int) source {
		return func(i int) source {
			client := netip.MustParseAddr(fmt.Sprintf(format, i))
			return sourceOf(visitor.ClientAddress{Client: client, UntrustedProxy: proxy})
		}
	}
	var noProxy netip.Addr
	for name, test := range map[string]struct {
		flood  func(int) source
		places int64
	}{
		"one /64":          {from("2001:db8::%x", noProxy), 1},
		"one /56":          {from("2001:db8:0:%x::1", noProxy), 1},
		"one /48":          {from("2001:db8:0:%02x00::1", noProxy), 1},
		"forged addresses": {from("192.0.2.%d", netip.MustParseAddr("10.0.0.1")), ratelimit.ProxyFactor},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				flood  sync.WaitGroup
				hashed atomic.Int64
			)
			defer flood.Wait()
			queue := newHashQueue(1)
			for i := range 3 * maxQueued {
				flood.Go(func() {
					_ = queue.runFor(t.Context(), test.flood(i), func() {
						time.Sleep(160 * time.Millisecond) // on synctest's fake clock
						hashed.Add(1)
					})
				})
			}
			synctest.Wait()

			var ahead int64
			err := queue.runFor(t.Context(), from("203.0.113.%d", noProxy)(1), func() { ahead = hashed.Load() })
			if err != nil || ahead > test.places {
				t.Errorf("%s: another client waited for %d hashes, with the error %v", name, ahead, err)
			}
		})
	}
}
