package sqldb

import (
	"cmp"
	"context"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// UserDetails are a user and the facts that limit what may be done to them. The store's transactions enforce the
// Check methods, and a page can call them beforehand to offer only what will work.
type UserDetails struct {
	auth.Account
	OwnsLinks bool
	// LastAdmin is true for the only active admin who can sign in. While no admin can, as on an installation that is
	// run by API keys alone, it is true for the only active admin.
	LastAdmin bool
	// SignIn are the ways to sign in that the server offered at its last start.
	SignIn auth.SignInMethods
	// Reassignment is the job that is moving the user's links, or nil.
	Reassignment *Reassignment

	incoming *Reassignment // a job that is moving links to the user, or nil
}

// CanSignIn reports whether the user has a password or an identity that the server accepts.
func (u UserDetails) CanSignIn() bool { return u.SignIn.CanSignIn(u.Account) }

// CheckLossOfAdmin fails with a conflict if the user may not be demoted, suspended or deactivated.
func (u UserDetails) CheckLossOfAdmin() error {
	switch {
	case !u.LastAdmin:
		return nil
	case u.CanSignIn() && u.SignIn.OffersExternal():
		return errs.WithCode(errs.CodeLastAdmin, errs.Conflict("", "%q is the last admin who can sign in; "+
			"first make an admin of another user who can", u.Name))
	case u.CanSignIn():
		return errs.WithCode(errs.CodeLastAdmin, errs.Conflict("", "%q is the last admin who can sign in; "+
			"first make another user an admin, and let them set a password", u.Name))
	default:
		return errs.WithCode(errs.CodeLastAdmin,
			errs.Conflict("", "%q is the last admin; make another user an admin first", u.Name))
	}
}

// CheckDelete fails with a conflict if the user may not be deleted without a Reassignment.
func (u UserDetails) CheckDelete() error {
	if err := u.CheckLossOfAdmin(); err != nil {
		return err
	}
	if job := cmp.Or(u.Reassignment, u.incoming); job != nil {
		return job.conflict()
	}
	if u.OwnsLinks {
		return errs.WithCode(errs.CodeHasLinks,
			errs.Conflict("", "%q still owns links; name a user or a team to transfer them to "+
				"(transferTo, or --transfer-to), or deactivate the user instead", u.Name))
	}
	return nil
}

// CheckPasswordReset fails with a conflict if the user may not be given a one-time link in place of their password.
func (u UserDetails) CheckPasswordReset() error {
	if err := u.SignIn.CheckPasswords(); err != nil {
		return err
	}
	if u.Suspended {
		return errs.Conflict("", "%q is suspended, and could not use a password link; end the suspension first", u.Name)
	}
	if u.Deactivated {
		return errs.Conflict("", "%q is deactivated, and could not use a password link; reactivate them first", u.Name)
	}
	if u.HasPassword && !u.SignIn.Accepts(u.External) {
		return u.CheckLossOfAdmin()
	}
	return nil
}

func isActiveAdmin(user auth.Account) bool { return user.Role == auth.RoleAdmin && user.IsActive() }

// Details returns the details of each user, in the same order. Its cost does not depend on the number of links.
func (s *UserStore) Details(ctx context.Context, users ...auth.Account) ([]UserDetails, error) {
	return s.readDetails(ctx, s.reads, users)
}

// findDetails returns the details of the user with the given name. They stay true until the transaction ends.
func (s *UserStore) findDetails(ctx context.Context, tx *changeTx, name string) (UserDetails, error) {
	user, err := findUser(ctx, tx, name)
	if err != nil {
		return UserDetails{}, err
	}
	details, err := s.readDetails(ctx, tx, []auth.Account{user})
	if err != nil {
		return UserDetails{}, err
	}
	return details[0], nil
}

func (s *UserStore) readDetails(ctx context.Context, q querier, users []auth.Account) ([]UserDetails, error) {
	ids := make([]int64, len(users))
	for i, user := range users {
		ids[i] = user.ID
	}
	owners, err := s.thoseWithLinks(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	reassignments, err := listReassignments(ctx, q)
	if err != nil {
		return nil, err
	}
	methods, err := readSignInMethods(ctx, q)
	if err != nil {
		return nil, err
	}
	var admins []auth.Account
	if slices.ContainsFunc(users, isActiveAdmin) {
		admins, err = listActiveAdmins(ctx, q)
		if err != nil {
			return nil, err
		}
	}
	lastAdmin := lastAdminID(admins, methods)

	details := make([]UserDetails, len(users))
	for i, user := range users {
		details[i] = UserDetails{
			Account:      user,
			OwnsLinks:    slices.Contains(owners, user.ID),
			LastAdmin:    user.ID == lastAdmin,
			SignIn:       methods,
			Reassignment: reassignments.From(user.ID),
			incoming:     reassignments.To(user.ID),
		}
	}
	return details, nil
}

// listActiveAdmins returns the admins who are neither suspended nor deactivated, oldest first.
func listActiveAdmins(ctx context.Context, q querier) ([]auth.Account, error) {
	admins, err := collect(ctx, q, scanAccount, `
		SELECT `+accountColumns+` FROM users u WHERE u.role = $1 AND NOT (u.suspended OR u.deactivated) ORDER BY u.id`,
		auth.RoleAdmin)
	return admins, wrap("read admins", err)
}

// lastAdminID returns the ID of the active admin for whom UserDetails.LastAdmin is true, or 0 if there is none.
func lastAdminID(admins []auth.Account, methods auth.SignInMethods) int64 {
	cannotSignIn := func(admin auth.Account) bool { return !methods.CanSignIn(admin) }
	if slices.ContainsFunc(admins, methods.CanSignIn) {
		admins = slices.DeleteFunc(slices.Clone(admins), cannotSignIn)
	}
	if len(admins) != 1 {
		return 0
	}
	return admins[0].ID
}
