package redirect

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestDeadlinesHoldThoughTheyAreSetLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		c := &thriftyConn{Conn: ours}
		defer c.Close()

		for name, use := range map[string]func([]byte) (int, error){"read": c.Read, "write": c.Write} {
			for _, patience := range []time.Duration{time.Minute, time.Second, 4 * deadlineSlack, time.Hour} {
				begun := time.Now()
				if err := errors.Join(c.SetDeadline(begun.Add(24*time.Hour)), c.SetReadDeadline(begun.Add(patience)), c.SetWriteDeadline(begun.Add(patience))); err != nil {
					t.Fatal(err)
				}
				if _, err := use(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(begun) != patience {
					t.Errorf("a %s with %s of patience ended after %s: %v", name, patience, time.Since(begun), err)
				}
			}
		}
	})
}
