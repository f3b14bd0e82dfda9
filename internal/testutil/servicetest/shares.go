package servicetest

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/shares"
)

// NewShare is a share that has just been made.
type NewShare struct {
	ID  int64
	URL string
}

// AddShare shares the statistics of a link on the default domain.
func (s *Site) AddShare(p auth.Principal, code string) NewShare {
	s.t.Helper()
	created, url, err := s.Shares.Create(s.t.Context(), p, shares.Request{Link: link.Ref{Code: code}})
	Check(s.t, err)
	return NewShare{ID: created.ID, URL: url}
}
