package importer

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
)

// setOwner gives a link to the user that its record names, unless the import has one owner for all links.
func (im *Import) setOwner(ctx context.Context, l *link.Link, name *string) (err error) {
	owner := im.defaultOwner
	if name != nil && !im.forceOwner {
		owner, err = im.findOrCreateUser(ctx, *name)
		if err != nil {
			return err
		}
	}
	l.Owner = owner.ID
	l.OwnerName = owner.Name
	l.CreatedBy = cmp.Or(im.principal.Account.Name, owner.Name)
	l.Version = 1
	return nil
}

// findOrCreateUser adds an unknown user as a member without keys. For an empty name it returns the zero User, whose
// ID is auth.NoOwner.
func (im *Import) findOrCreateUser(ctx context.Context, name string) (auth.Account, error) {
	user, known := im.usersByName[name]
	if known || name == "" {
		return user, nil
	}
	user, err := im.to.Users.Get(ctx, im.principal, name)
	if errs.KindOf(err) == errs.KindNotFound {
		user, err = im.createUser(ctx, name)
	}
	if err != nil {
		return auth.Account{}, err
	}
	im.usersByName[name] = user
	return user, nil
}

func (im *Import) createUser(ctx context.Context, name string) (auth.Account, error) {
	user, err := im.to.Users.Create(ctx, im.principal, name, auth.RoleMember)
	if err != nil {
		return auth.Account{}, err
	}
	im.addedUsers = append(im.addedUsers, user.Name)
	return user, nil
}

// AddSuspension adds a user whom the file lists as suspended. It does not suspend an existing user, since that would
// stop links that work here.
func (im *Import) AddSuspension(ctx context.Context, name string) (warning string, err error) {
	if im.forceOwner {
		return fmt.Sprintf("%.80q is suspended in the file, but their links go to %q and will work",
			name, im.defaultOwner.Name), nil
	}
	user, err := im.to.Users.Get(ctx, im.principal, name)
	if errs.KindOf(err) == errs.KindNotFound {
		if _, err := im.findOrCreateUser(ctx, name); err != nil {
			return "", err
		}
		_, err := im.to.Users.Edit(ctx, im.principal, name, accounts.UserFields{Suspended: new(true)})
		return "", err
	}
	if err != nil || user.Suspended {
		return "", err
	}
	return fmt.Sprintf("%q is suspended in the file but not here, so their links will work; "+
		"suspend them if they should not", user.Name), nil
}
