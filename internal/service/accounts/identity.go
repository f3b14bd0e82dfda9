package accounts

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// principalOf is the last step of authenticating a key or a token. It rejects an inactive user. It also refreshes
// this node's policy if that is behind, so that the request meets every domain and block set before it, on any node.
func principalOf(ctx context.Context, caches *caches.Caches, identity sqldb.Identity) (auth.Principal, error) {
	if err := authz.RequireActive(identity.Account); err != nil {
		return auth.Principal{}, err
	}
	if identity.PolicyVersion > caches.Policy().Version {
		if err := caches.RefreshPolicy(ctx); err != nil {
			return auth.Principal{}, fmt.Errorf("%w: %w", errs.Unavailable("the database did not answer in time"), err)
		}
	}
	return identity.Principal, nil
}
