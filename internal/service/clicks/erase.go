package clicks

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// Erase erases a link's single clicks, statistics and totals, and takes its clicks out of the overviews. It needs the
// permission to edit the link. The link keeps working, and clicks that it has spent of a limit stay spent.
//
// If the link has a long history and ctx has a deadline, the overviews may catch up only after Erase has returned.
func (s *Service) Erase(ctx context.Context, p auth.Principal, l *link.Link) error {
	if err := authz.AuthorizeLinkChange(p, l); err != nil {
		return err
	}
	return s.config.DB.Links.EraseClicks(ctx, audit.ActorOf(p), l)
}
