package dashboard

import (
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

func (d *Dashboard) askToDeactivateUser(r *request, user sqldb.UserDetails) error {
	if user.Deactivated {
		return r.redirect(r.returnPath(usersPath), user.Name+" is already deactivated.")
	}
	if err := user.CheckLossOfAdmin(); err != nil {
		return err
	}
	count, err := d.Users.CountLinks(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	notes, err := d.Users.LeavingNotes(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	return r.render("confirm", confirmPage{
		Icon:  "leave",
		Title: "Deactivate " + user.Name + "?",
		Text: "The user is signed out, and their keys stop working. They own " + count.String() +
			", and no link is stopped by this. Nothing is deleted, and they can be reactivated at any time.",
		Warning:    warnIfSelf(r, user, "You are signed out at once, and only another admin can let you back in."),
		Notes:      notes,
		Button:     "Deactivate the user",
		CancelPath: r.returnPath(usersPath),
	})
}

func (d *Dashboard) deactivateUser(r *request, user sqldb.UserDetails) error {
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Deactivated: new(true)})
	if err != nil {
		return err
	}
	return redirectAfterLoss(r, user, signInPath, "Deactivated "+user.Name+". Their keys and sign-ins have stopped.")
}

func (d *Dashboard) askToReactivateUser(r *request, user sqldb.UserDetails) error {
	if !user.Deactivated {
		return r.redirect(r.returnPath(usersPath), user.Name+" is not deactivated.")
	}
	count, err := d.Users.CountLinks(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	page := confirmPage{
		Icon:       "user",
		Title:      "Reactivate " + user.Name + "?",
		Text:       "They can sign in again, and the keys that they had work again. They own " + count.String() + ".",
		Button:     "Reactivate the user",
		Harmless:   true,
		CancelPath: r.returnPath(usersPath),
	}
	if user.Suspended {
		page.Notes = []string{"They are also suspended, and stay out until that ends."}
	}
	if job := user.Reassignment; job != nil && job.DeletesUser {
		page.Warning = "This cancels their deletion. The links that have been moved stay with " + job.To.Name + "."
	}
	return r.render("confirm", page)
}

func (d *Dashboard) reactivateUser(r *request, user sqldb.UserDetails) error {
	_, err := d.Users.Edit(r.ctx, r.principal, user.Name, accounts.UserFields{Deactivated: new(false)})
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(usersPath), "Reactivated "+user.Name+".")
}

func (d *Dashboard) askToDeleteUser(r *request, user sqldb.UserDetails) error {
	if err := user.CheckLossOfAdmin(); err != nil {
		return err
	}
	page, err := d.newTransferPage(r, user.Account)
	if err != nil {
		return err
	}
	notes, err := d.Users.LeavingNotes(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	page.Notes = append(page.Notes, notes...)
	page.Icon = "delete"
	page.Title = "Delete " + user.Name + "?"
	page.Text += " The user is deactivated at once. Then their account and their keys are deleted for good."
	page.Warning = warnIfSelf(r, user, "You are signed out at once, and cannot sign in again.")
	page.Button = "Delete the user"
	page.CancelPath = r.returnPath(usersPath)
	if !user.OwnsLinks {
		page.Text = "They own no links. Their account and their keys are deleted for good."
		page.Recipient.Label = "Who may reuse the codes that they deleted (optional)"
		page.Recipient.Required = false
	}
	return r.render("confirm", page)
}

func (d *Dashboard) deleteUser(r *request, user sqldb.UserDetails) error {
	if r.recipient() == "" {
		if err := d.Users.Delete(r.ctx, r.principal, user.Name); err != nil {
			return err
		}
		return redirectAfterLoss(r, user, signInPath, "Deleted "+user.Name+" and their keys.")
	}
	job, err := d.Reassignments.StartDeletion(r.ctx, r.principal, user.Name, r.recipient())
	if err != nil {
		return r.rejectForm(err, d.withUser(d.askToDeleteUser))
	}
	outcome, err := d.awaitTransfer(r, job)
	if err != nil {
		return err
	}
	return redirectAfterLoss(r, user, signInPath, outcome)
}
