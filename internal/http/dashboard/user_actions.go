package dashboard

import (
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

func (d *Dashboard) askToPromoteUser(r *request, user sqldb.UserDetails) error {
	if user.Role == auth.RoleAdmin {
		return r.redirect(r.returnPath(usersPath), user.Name+" is already an admin.")
	}
	return r.render("confirm", confirmPage{
		Icon:  "user",
		Title: "Make " + user.Name + " an admin?",
		Text: "They can then read, change and delete everybody’s links, manage domains and blocked hosts, " +
			"and suspend or demote any user, including you.",
		Button:     "Make them an admin",
		Harmless:   true,
		CancelPath: r.returnPath(usersPath),
	})
}

func (d *Dashboard) promoteUser(r *request, user sqldb.UserDetails) error {
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Role: new(auth.RoleAdmin)})
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(usersPath), user.Name+" is now an admin.")
}

func (d *Dashboard) askToDemoteUser(r *request, user sqldb.UserDetails) error {
	if err := user.CheckLossOfAdmin(); err != nil {
		return err
	}
	return r.render("confirm", confirmPage{
		Icon:       "user",
		Title:      "Make " + user.Name + " a member?",
		Text:       "A member sees only their own links, and their admin keys act as write keys.",
		Warning:    warnIfSelf(r, user, "You lose these settings at once, and only another admin can give them back."),
		Button:     "Make " + pronoun(r, user) + " a member",
		CancelPath: r.returnPath(usersPath),
	})
}

// demoteUser asks first only if admins demote themselves, since they could not undo that.
func (d *Dashboard) demoteUser(r *request, user sqldb.UserDetails) error {
	if r.isSelf(user) && !r.isConfirmed() {
		return r.redirectWithInputs(r.http.URL.EscapedPath())
	}
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Role: new(auth.RoleMember)})
	if err != nil {
		return err
	}
	return redirectAfterLoss(r, user, homePath, user.Name+" is now a member.")
}

func (d *Dashboard) askToSuspendUser(r *request, user sqldb.UserDetails) error {
	if user.Suspended {
		return r.redirect(r.returnPath(usersPath), user.Name+" is already suspended.")
	}
	if err := user.CheckLossOfAdmin(); err != nil {
		return err
	}
	count, err := d.Users.CountLinks(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	return r.render("confirm", confirmPage{
		Icon:  "power",
		Title: "Suspend " + user.Name + "?",
		Text: "This stops " + count.String() + ". The user is signed out, and their keys stop working. " +
			"Nothing is deleted, and the suspension can be ended at any time.",
		Warning:    warnIfSelf(r, user, "You are signed out at once, and only another admin can let you back in."),
		Affected:   count,
		Links:      []pageLink{{Label: "Show all their links", Path: linksOwnedBy(user.Name)}},
		Button:     "Suspend the user",
		CancelPath: r.returnPath(usersPath),
	})
}

func (d *Dashboard) suspendUser(r *request, user sqldb.UserDetails) error {
	if user.Suspended {
		return r.redirect(r.returnPath(usersPath), user.Name+" is already suspended.")
	}
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Suspended: new(true)})
	if err != nil {
		return err
	}
	return redirectAfterLoss(r, user, signInPath, "Suspended "+user.Name+". Their links and keys have stopped.")
}

func (d *Dashboard) endSuspension(r *request, user sqldb.UserDetails) error {
	if !user.Suspended {
		return r.redirect(r.returnPath(usersPath), user.Name+" is not suspended.")
	}
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Suspended: new(false)})
	if err != nil {
		return err
	}
	count, err := d.Users.CountLinks(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	message := "Ended the suspension of " + user.Name + ". " + count.DescribeResumed()
	return r.redirect(r.returnPath(usersPath), strings.TrimSpace(message))
}

// redirectAfterLoss returns to the list of users after a user has lost access. Admins who did that to themselves can
// no longer see the list, and go to selfPath.
func redirectAfterLoss(r *request, user sqldb.UserDetails, selfPath, flash string) error {
	if r.isSelf(user) {
		return r.redirect(selfPath, flash)
	}
	return r.redirect(r.returnPath(usersPath), flash)
}

// warnIfSelf returns a warning if admins are about to act on their own account, and otherwise "".
func warnIfSelf(r *request, user sqldb.UserDetails, consequence string) string {
	if !r.isSelf(user) {
		return ""
	}
	return "This is your own account. " + consequence
}

func pronoun(r *request, user sqldb.UserDetails) string {
	if r.isSelf(user) {
		return "me"
	}
	return "them"
}
