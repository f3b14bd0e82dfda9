package dashboard

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

// reassignmentWait is how long a form waits for a transfer. After that, the next page shows its progress.
const reassignmentWait = 4 * time.Second

// recipientChoice is the input of a confirmPage that asks who gets the links of an account.
type recipientChoice struct {
	Label       string
	Required    bool
	Suggestions []string
}

// newTransferPage returns the parts of a confirmPage that every transfer has.
func (d *Dashboard) newTransferPage(r *request, from auth.Account) (confirmPage, error) {
	count, err := d.Reassignments.CountLinks(r.ctx, r.principal, from)
	if err != nil {
		return confirmPage{}, err
	}
	suggestions, err := d.suggestRecipients(r, from)
	if err != nil {
		return confirmPage{}, err
	}
	page := confirmPage{
		Icon:      "transfer",
		Title:     "Transfer the links of " + from.Name + "?",
		Text:      "This moves " + count.String() + " to another owner, with statistics, history and deleted codes.",
		Affected:  count,
		Links:     []pageLink{{Label: "Show all the links", Path: linksOwnedBy(from.Name)}},
		Recipient: &recipientChoice{Label: "Who gets the links", Required: true, Suggestions: suggestions},
		Button:    "Transfer the links",
	}
	if from.Suspended && !count.None() {
		page.Affected.Active = count.Total // Otherwise the page would call them inactive already.
		page.Notes = []string{from.Name + " is suspended. With their new owner, the links work again."}
	}
	return page, nil
}

// suggestRecipients returns the names of some teams and users to whom the signed-in user may give an account's links.
func (d *Dashboard) suggestRecipients(r *request, from auth.Account) ([]string, error) {
	known, _, err := d.Owners.Recipients(r.ctx, r.principal, maxRecipientChoices)
	var names []string
	for _, account := range known {
		if account.ID != from.ID {
			names = append(names, account.Name)
		}
	}
	return names, err
}

// awaitTransfer works on a job for a moment, and returns a sentence on how far it has got.
func (d *Dashboard) awaitTransfer(r *request, job sqldb.Reassignment) (string, error) {
	ctx, cancel := context.WithTimeout(r.ctx, reassignmentWait)
	defer cancel()
	isDone, err := d.Reassignments.Wait(ctx, &job, nil)
	switch {
	case err != nil:
		return "", err
	case !isDone:
		return fmt.Sprintf("The links of %s are being moved to %s. That goes on if you leave this page.",
			job.From.Name, job.To.Name), nil
	case job.DeletesUser:
		return fmt.Sprintf("Deleted %s and their keys. Their links now belong to %s.", job.From.Name, job.To.Name), nil
	default:
		return fmt.Sprintf("The links of %s now belong to %s.", job.From.Name, job.To.Name), nil
	}
}

// recipient returns the name that a form gives for who gets the links.
func (r *request) recipient() string { return r.form.trimmed(accounts.RecipientField) }

// describeTransfer says in a sentence how far a job has got.
func describeTransfer(job *sqldb.Reassignment) string {
	text := fmt.Sprintf("Moving the links to %s: %s so far.", job.To.Name, link.Count{Total: int(job.Moved)})
	if job.IsPaused() {
		text += " This is paused while " + job.To.Name + " is suspended."
	}
	if job.DeletesUser {
		text += " The user is deleted at the end."
	}
	return text
}

func (d *Dashboard) askToTransferUserLinks(r *request, user sqldb.UserDetails) error {
	page, err := d.newTransferPage(r, user.Account)
	if err != nil {
		return err
	}
	page.Text += " The user stays."
	page.CancelPath = r.returnPath(usersPath)
	return r.render("confirm", page)
}

func (d *Dashboard) transferUserLinks(r *request, user sqldb.UserDetails) error {
	job, err := d.Reassignments.StartForUser(r.ctx, r.principal, user.Name, r.recipient())
	if err != nil {
		return r.rejectForm(err, d.withUser(d.askToTransferUserLinks))
	}
	outcome, err := d.awaitTransfer(r, job)
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(usersPath), outcome)
}

func (d *Dashboard) askToTransferTeamLinks(r *request, team auth.Account) error {
	page, err := d.newTransferPage(r, team)
	if err != nil {
		return err
	}
	page.Text += " The team stays, with its members and keys."
	page.CancelPath = teamPath(team.Name, "")
	return r.render("confirm", page)
}

func (d *Dashboard) transferTeamLinks(r *request, team auth.Account) error {
	job, err := d.Reassignments.StartForTeam(r.ctx, r.principal, team.Name, r.recipient())
	if err != nil {
		return r.rejectForm(err, func(r *request) error { return d.askToTransferTeamLinks(r, team) })
	}
	outcome, err := d.awaitTransfer(r, job)
	if err != nil {
		return err
	}
	return r.redirect(teamPath(team.Name, ""), outcome)
}
