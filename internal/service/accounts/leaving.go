package accounts

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/service/authz"
)

// LeavingNotes returns what an admin should attend to when a user is deactivated or deleted, a sentence for each thing.
func (s *Users) LeavingNotes(ctx context.Context, p auth.Principal, user auth.Account) ([]string, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return nil, err
	}
	teams, err := s.db.Teams.ManagedOnlyBy(ctx, user.ID)
	if err != nil {
		return nil, err
	}
	keys, err := s.db.Keys.ListOfUser(ctx, user)
	if err != nil {
		return nil, err
	}

	var notes []string
	for _, team := range teams {
		notes = append(notes, fmt.Sprintf("The team %q has no other active manager. Appoint one.", team))
	}
	for _, key := range keys {
		if key.Account.ID != user.ID {
			notes = append(notes, fmt.Sprintf(
				"They made the key %d of %q, which keeps working. Replace it if they may have kept its secret.",
				key.ID, key.Account.Name))
		}
	}
	return notes, nil
}
