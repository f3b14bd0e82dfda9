package links

import "atajo/internal/core/link"

// BlockedHost returns the host of the first of a link's addresses that is blocked, or "" if none is.
func (s *Service) BlockedHost(l *link.Link) string {
	policy := s.config.Caches.Policy()
	return policy.BlockedHost(l.FindURL(policy.Blocks))
}
