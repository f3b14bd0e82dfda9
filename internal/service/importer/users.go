package importer

import (
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
)

// Suspension is a user whom a file lists as suspended.
type Suspension struct {
	User string
}

func (Suspension) noun() string { return "a suspended user" }

// addTo does not suspend a user who was here before, since that would stop links that work.
func (s Suspension) addTo(ctx context.Context, im *Import) (warning string, err error) {
	if im.forceOwner {
		return fmt.Sprintf("%.80q is suspended in the file, but their links go to %q and will work",
			s.User, im.defaultOwner.Name), nil
	}
	user, err := im.editIfNew(ctx, s.User, accounts.UserFields{Suspended: new(true)})
	if err != nil || user.Suspended {
		return "", err
	}
	return fmt.Sprintf("%q is suspended in the file but not here, so their links will work; "+
		"suspend them if they should not", user.Name), nil
}

// Deactivation is a user whom a file lists as deactivated.
type Deactivation struct {
	User string
}

func (Deactivation) noun() string { return "a deactivated user" }

// addTo does not deactivate a user who was here before, since that would lock them out.
func (d Deactivation) addTo(ctx context.Context, im *Import) (warning string, err error) {
	if im.forceOwner {
		return im.skippedForOwner("the deactivated user", d.User), nil
	}
	user, err := im.editIfNew(ctx, d.User, accounts.UserFields{Deactivated: new(true)})
	if err != nil || user.Deactivated {
		return "", err
	}
	return fmt.Sprintf("%q is deactivated in the file but not here, so they keep their access; "+
		"deactivate them if they should not", user.Name), nil
}

// editIfNew returns the named user. If it is this import that adds them, they get the fields.
func (im *Import) editIfNew(ctx context.Context, name string, fields accounts.UserFields) (auth.Account, error) {
	user, err := im.findOrCreateUser(ctx, name)
	if err != nil || !im.isNewAccount[user.ID] {
		return user, err
	}
	return im.to.Users.Edit(ctx, im.principal, name, fields)
}

// findOrCreateUser is findOrCreateAccount for a name that must not be a team's.
func (im *Import) findOrCreateUser(ctx context.Context, name string) (auth.Account, error) {
	user, err := im.findOrCreateAccount(ctx, name, UserOwner)
	if user.IsTeam() {
		return auth.Account{}, errs.Conflict("",
			"%q is a user in the file but a team here; rename the team, or the user in the file", user.Name)
	}
	return user, err
}

// skippedForOwner returns the warning for an account that is not added, because the import has one owner for all links.
func (im *Import) skippedForOwner(what, name string) string {
	return fmt.Sprintf("%s %.80q is left out, because all links go to %q", what, name, im.defaultOwner.Name)
}
