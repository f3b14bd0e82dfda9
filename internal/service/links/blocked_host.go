package links

import (
	"net/url"
	"slices"

	"atajo/internal/core/link"
)

// BlockedHost returns the host of the first of a link's addresses that is blocked, or "" if none is.
func (s *Service) BlockedHost(l *link.Link) string {
	policy := s.config.Caches.Policy()
	for _, address := range append(slices.Collect(l.Targets()), l.Opts().ExpiredURL) {
		if !policy.Blocks(address) {
			continue
		}
		parsed, err := url.Parse(address)
		if err != nil {
			return address // Package url rejects some addresses that browsers accept.
		}
		return parsed.Hostname()
	}
	return ""
}
