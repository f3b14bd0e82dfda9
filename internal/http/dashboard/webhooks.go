package dashboard

import (
	"fmt"
	"strconv"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/webhook"
	"atajo/internal/service/authz"
	"atajo/internal/service/webhooks"
)

// webhookHandler serves a route whose path names a webhook.
type webhookHandler func(*request, *webhook.Webhook) error

// withWebhook finds the webhook that the path names. If it is a team's, it selects that team.
func (d *Dashboard) withWebhook(h webhookHandler) handler {
	return func(r *request) error {
		id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no webhook has.
		w, err := d.Webhooks.Get(r.ctx, r.principal, id)
		if err != nil {
			return err
		}
		if w.Owner.IsTeam() {
			r.selected = selectedOwner{Account: w.Owner}
		}
		return h(r, w)
	}
}

func webhookPath(w *webhook.Webhook) string { return fmt.Sprint(webhooksPath, "/", w.ID) }

// webhookRow is a webhook as pages show it.
type webhookRow struct {
	*webhook.Webhook
	Path    string
	Origin  string
	Status  webhook.Status
	Problem string
}

func newWebhookRow(w *webhook.Webhook) webhookRow {
	status, problem := webhooks.StatusOf(w)
	return webhookRow{Webhook: w, Path: webhookPath(w), Origin: webhook.Origin(w.URL), Status: status, Problem: problem}
}

// webhooksPage is the data of webhooks.html, which lists the webhooks of one user or team, or everybody's.
type webhooksPage struct {
	listPage[*webhook.Webhook]
	Rows         []webhookRow
	Owner        string // empty for the default
	IsEverybodys bool
}

// webhookOwner returns the name of the owner that the page is about. A user who has selected a team that they do not
// manage sees their own webhooks.
func (r *request) webhookOwner() (string, error) {
	switch {
	case r.selected.Unknown != "":
		return "", errs.NotFound("there is no user or team named %.80q", r.selected.Unknown)
	case r.canForSelected(authz.ManageWebhooks):
		return r.selected.Name, nil
	default:
		return "", nil
	}
}

func (d *Dashboard) showWebhooks(r *request) error {
	if err := r.checkParams([]string{ownerParam}, []string{afterParam, beforeParam}); err != nil {
		return err
	}
	owner, err := r.webhookOwner()
	if err != nil {
		return err
	}
	hooks, err := d.Webhooks.List(r.ctx, r.principal, owner, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	page := webhooksPage{
		listPage:     newListPage(r, hooks),
		Owner:        owner,
		IsEverybodys: owner == "" && authz.DefaultOwners(r.principal).All(),
	}
	for _, w := range hooks.Items {
		page.Rows = append(page.Rows, newWebhookRow(w))
	}
	if !r.isPost() {
		r.form.setEvents(webhook.Events())
	}
	return r.render("webhooks", page)
}

// events returns the checked events. It is never nil.
func (f *form) events() []webhook.Event {
	events := []webhook.Event{}
	for _, event := range f.Values["events"] {
		events = append(events, webhook.Event(event))
	}
	return events
}

func (f *form) setEvents(events []webhook.Event) {
	f.Del("events")
	for _, event := range events {
		f.Add("events", string(event))
	}
}

func (d *Dashboard) createWebhook(r *request) error {
	if r.selected.Unknown != "" {
		return errs.NotFound("there is no user or team named %.80q", r.selected.Unknown)
	}
	w, err := d.Webhooks.Create(r.ctx, r.principal,
		webhooks.Request{URL: r.form.trimmed("url"), Events: r.form.events(), Owner: r.selected.Name})
	if err != nil {
		return r.rejectForm(err, d.showWebhooks)
	}
	return r.redirectWithSecret(webhookPath(w), newSecret{Value: w.Secret})
}

// webhookPage is the data of webhook.html.
type webhookPage struct {
	webhookRow
	Attempts  []webhook.Attempt
	NewSecret *newSecret // nil unless the webhook has just been created
}

func (d *Dashboard) showWebhook(r *request, w *webhook.Webhook) error {
	attempts, err := d.Webhooks.Attempts(r.ctx, r.principal, w.ID, paging.Request{Limit: webhook.MaxAttempts})
	if err != nil {
		return err
	}
	if !r.isPost() {
		r.form.Set("url", w.URL)
		r.form.setEvents(w.Events)
	}
	page := webhookPage{webhookRow: newWebhookRow(w), Attempts: attempts.Items, NewSecret: r.takeSecret()}
	return r.render("webhook", page)
}

func (d *Dashboard) editWebhook(r *request, w *webhook.Webhook) error {
	change := webhooks.Change{URL: new(r.form.trimmed("url")), Events: new(r.form.events())}
	if _, err := d.Webhooks.Update(r.ctx, r.principal, w.ID, change); err != nil {
		return r.rejectForm(err, d.withWebhook(d.showWebhook))
	}
	return r.redirect(webhookPath(w), "Saved the webhook.")
}

func (d *Dashboard) setWebhookDisabled(r *request, w *webhook.Webhook) error {
	disabled := r.form.Get("disabled") != "false"
	if _, err := d.Webhooks.Update(r.ctx, r.principal, w.ID, webhooks.Change{Disabled: &disabled}); err != nil {
		return err
	}
	if disabled {
		return r.redirect(webhookPath(w), "Paused the webhook. Its events wait until you resume it.")
	}
	return r.redirect(webhookPath(w), "Resumed the webhook.")
}

func (d *Dashboard) testWebhook(r *request, w *webhook.Webhook) error {
	attempt, err := d.Webhooks.Test(r.ctx, r.principal, w.ID)
	if err != nil {
		return err
	}
	if attempt.Error != "" {
		return r.redirect(webhookPath(w), "The test has failed: "+attempt.Error+".")
	}
	return r.redirect(webhookPath(w), fmt.Sprintf("The test was delivered: the endpoint answered %d.", attempt.Status))
}

func (d *Dashboard) askToDeleteWebhook(r *request, w *webhook.Webhook) error {
	return r.render("confirm", confirmPage{
		Title:      "Delete the webhook to " + webhook.Origin(w.URL) + "?",
		Text:       "Events that it has not been sent yet are never sent. A new webhook gets a new secret.",
		Button:     "Delete the webhook",
		CancelPath: webhookPath(w),
	})
}

func (d *Dashboard) deleteWebhook(r *request, w *webhook.Webhook) error {
	if err := d.Webhooks.Delete(r.ctx, r.principal, w.ID); err != nil {
		return err
	}
	return r.redirect(withOwner(webhooksPath, r.selected.Name), "Deleted the webhook to "+webhook.Origin(w.URL)+".")
}
