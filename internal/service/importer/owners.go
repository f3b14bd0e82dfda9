package importer

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// OwnerType says whether the owner in a file is a user or a team. It is 0 if the file does not say.
type OwnerType uint8

// These are the values of OwnerType.
const (
	UserOwner OwnerType = iota + 1
	TeamOwner
)

// setOwner gives a link to the account that its record names, unless the import has one owner for all links.
func (im *Import) setOwner(ctx context.Context, l *link.Link, record *Record) (warning string, err error) {
	owner := im.defaultOwner
	if record.Owner != nil && !im.forceOwner {
		owner, err = im.findOwner(ctx, *record.Owner, record.OwnerType)
		if err != nil {
			return "", err
		}
		if owner.IsTeam() && record.OwnerType == UserOwner {
			warning = fmt.Sprintf("%q is a user in the file but a team here, whose members get the link", owner.Name)
		}
	}
	l.Owner = owner.ID
	l.OwnerName = owner.Name
	l.Version = 1
	switch record.CreatedBy {
	case "":
		if owner.ID != auth.NoOwner {
			l.CreatedBy = cmp.Or(im.principal.Account.Name, owner.Name)
		}
	case audit.AnonymousActor:
		l.CreatedBy = ""
	default:
		l.CreatedBy = record.CreatedBy
	}
	return warning, nil
}

// findOwner returns the account for an owner in a file. For an empty name that is the zero Account, whose ID is
// auth.NoOwner.
func (im *Import) findOwner(ctx context.Context, name string, ownerType OwnerType) (owner auth.Account, err error) {
	switch {
	case im.isRestricted:
		owner, err = im.findPermittedOwner(ctx, name)
	case name != "":
		owner, err = im.findOrCreateAccount(ctx, name, ownerType)
	}
	if err != nil {
		return auth.Account{}, err
	}
	if ownerType == TeamOwner && !owner.IsTeam() {
		return auth.Account{}, errs.Conflict("owner", "%q is a team in the file but a user here; "+
			"give the team another name in the file, or set the import's owner", owner.Name)
	}
	return owner, nil
}

// findOrCreateAccount returns the user or the team with a name. If there is neither, it adds a team without members or
// a member without keys, as ownerType says.
func (im *Import) findOrCreateAccount(ctx context.Context, name string, ownerType OwnerType) (auth.Account, error) {
	if account, known := im.accountsByName[name]; known {
		return account, nil
	}
	account, err := im.to.DB.Accounts.Find(ctx, name)
	if errs.KindOf(err) == errs.KindNotFound {
		account, err = im.createAccount(ctx, name, ownerType)
	}
	if err != nil {
		return auth.Account{}, err
	}
	im.accountsByName[name] = account
	return account, nil
}

func (im *Import) createAccount(ctx context.Context, name string, ownerType OwnerType) (auth.Account, error) {
	var (
		account auth.Account
		err     error
	)
	if ownerType == TeamOwner {
		account, err = im.to.Teams.Create(ctx, im.principal, name)
	} else {
		account, err = im.to.Users.Create(ctx, im.principal, name, auth.RoleMember)
	}
	if err != nil {
		return auth.Account{}, err
	}

	im.isNewAccount[account.ID] = true
	if account.IsTeam() {
		im.added.Teams = append(im.added.Teams, account.Name)
	} else {
		im.added.Users = append(im.added.Users, account.Name)
	}
	return account, nil
}
