package sqldb

import (
	"time"

	"atajo/internal/lib/pace"
)

// spacing keeps commits apart on a core that is busy with other requests, so that
// each takes in more writes. A commit costs as much as twenty redirects.
type spacing struct {
	last time.Time
	// contention is the share of recent commits that met other requests.
	contention float64
}

// wait returns when it is time to commit. size tells how many writes have joined,
// since requests that are such writes are no reason to hold them back.
func (s *spacing) wait(size func() int) {
	// A shorter sleep would take a millisecond too, unless the core is busy.
	if rest := time.Duration(s.contention*float64(commitDelay)) - time.Since(s.last); rest >= time.Millisecond {
		time.Sleep(rest)
	}
	before, met := size(), 0.0
	if pace.Yield(commitDelay) && size() == before {
		met = 1
	}
	s.contention, s.last = s.contention+(met-s.contention)/16, time.Now()
}
