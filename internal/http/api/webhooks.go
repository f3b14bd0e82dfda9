package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/webhook"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/webhooks"
)

func (a *API) registerWebhookRoutes() {
	register(a, route{
		id:      "createWebhook",
		pattern: "POST /api/webhooks",
		summary: "Create a webhook",
		needs:   authz.ManageWebhooks,
		status:  http.StatusCreated,
	}, a.createWebhook)
	register(a, route{
		id:      "listWebhooks",
		pattern: "GET /api/webhooks",
		summary: "List webhooks",
		needs:   authz.ManageWebhooks,
	}, a.listWebhooks)
	register(a, route{
		id:      "getWebhook",
		pattern: "GET /api/webhooks/{id}",
		summary: "Get a webhook",
		needs:   authz.ManageWebhooks,
		errors:  []errs.Code{errs.CodeRoleRequired},
	}, a.getWebhook)
	register(a, route{
		id:      "editWebhook",
		pattern: "PATCH /api/webhooks/{id}",
		summary: "Edit, pause or resume a webhook",
		needs:   authz.ManageWebhooks,
	}, a.editWebhook)
	register(a, route{
		id:      "deleteWebhook",
		pattern: "DELETE /api/webhooks/{id}",
		summary: "Delete a webhook",
		needs:   authz.ManageWebhooks,
		status:  http.StatusNoContent,
	}, a.deleteWebhook)
	register(a, route{
		id:      "listWebhookDeliveries",
		pattern: "GET /api/webhooks/{id}/deliveries",
		summary: "List a webhook's recent attempts, the latest first",
		needs:   authz.ManageWebhooks,
		errors:  []errs.Code{errs.CodeRoleRequired},
	}, a.listWebhookDeliveries)
	register(a, route{
		id:      "testWebhook",
		pattern: "POST /api/webhooks/{id}/test",
		summary: "Send a sample event to a webhook",
		needs:   authz.ManageWebhooks,
	}, a.testWebhook)
}

// Webhook is the JSON form of a webhook.
//
//nolint:lll // A struct tag cannot be wrapped.
type Webhook struct {
	ID        int64           `json:"id"`
	URL       string          `json:"url"`
	Events    []webhook.Event `json:"events" nullable:"false" enum:"link.created,link.updated,link.deleted,link.first_clicked,link.clicked"`
	Owner     string          `json:"owner"`
	AllOwners bool            `json:"allOwners" doc:"It covers everybody's links, and not only its owner's."`
	Disabled  bool            `json:"disabled" doc:"It has been paused, or has failed."`
	CreatedAt time.Time       `json:"createdAt"`

	Status          webhook.Status `json:"status" enum:"active,retrying,failed,disabled,stopped"`
	Error           *string        `json:"error" doc:"Why it is retrying, failed, stopped, or paused by the server."`
	FailingSince    *time.Time     `json:"failingSince"`
	NextAttemptAt   *time.Time     `json:"nextAttemptAt" doc:"Null unless it is retrying."`
	LastDeliveredAt *time.Time     `json:"lastDeliveredAt"`

	Secret string `json:"secret,omitempty" doc:"Signs the deliveries. Shown once, when the webhook is created."`
}

// ShowWebhook returns the JSON form of a webhook, without its secret.
func ShowWebhook(w *webhook.Webhook) Webhook {
	status, problem := webhooks.StatusOf(w)
	shown := Webhook{
		ID:              w.ID,
		URL:             w.URL,
		Events:          w.Events,
		Owner:           w.Owner.Name,
		AllOwners:       w.AllOwners,
		Disabled:        w.NeedsResume(),
		CreatedAt:       w.CreatedAt,
		Status:          status,
		Error:           httpx.OrNull(problem),
		FailingSince:    httpx.OrNull(w.Progress.Failure.Since),
		LastDeliveredAt: httpx.OrNull(w.Progress.DeliveredAt),
	}
	if status == webhook.Retrying {
		shown.NextAttemptAt = &w.Progress.Failure.RetryAt
	}
	return shown
}

// Delivery is the JSON form of an attempt to deliver to a webhook.
type Delivery struct {
	MessageID  string        `json:"messageId" doc:"The webhook-id header, which a retry repeats."`
	Type       webhook.Event `json:"type"`
	Items      int           `json:"items" doc:"How many links or clicks it held."`
	Test       bool          `json:"test"`
	At         time.Time     `json:"at"`
	DurationMS int64         `json:"durationMs"`
	Delivered  bool          `json:"delivered" doc:"The endpoint answered with a 2xx."`
	Status     *int          `json:"status" doc:"The status of the answer; null if there was none."`
	Response   string        `json:"response" doc:"The start of the answer's body."`
	Error      *string       `json:"error"`
}

// ShowDelivery returns the JSON form of an attempt.
func ShowDelivery(a webhook.Attempt) Delivery {
	return Delivery{
		MessageID:  a.MessageID,
		Type:       a.Event,
		Items:      a.Items,
		Test:       a.IsTest,
		At:         a.At,
		DurationMS: a.Duration.Milliseconds(),
		Delivered:  a.Error == "",
		Status:     httpx.OrNull(a.Status),
		Response:   a.Response,
		Error:      httpx.OrNull(a.Error),
	}
}

func respondWithWebhook(w *webhook.Webhook, err error) (*jsonResponse[Webhook], error) {
	if err != nil {
		return nil, err
	}
	return respond(ShowWebhook(w), nil)
}

//nolint:lll // A struct tag cannot be wrapped.
type newWebhook struct {
	URL    string          `json:"url" maxLength:"2048" example:"https://example.com/hooks"`
	Events []webhook.Event `json:"events,omitempty" minItems:"1" enum:"link.created,link.updated,link.deleted,link.first_clicked,link.clicked" doc:"All of them, unless given."`
	Owner  string          `json:"owner,omitempty" doc:"The user or the team whose links it covers. Unless given, those are the caller's, or everybody's for an admin key."`
}

func (a *API) createWebhook(
	ctx context.Context, p auth.Principal, in *jsonBody[newWebhook],
) (*jsonResponse[Webhook], error) {
	w, err := a.Webhooks.Create(ctx, p, webhooks.Request(in.body))
	if err != nil {
		return nil, err
	}
	shown := ShowWebhook(w)
	shown.Secret = w.Secret
	return respond(shown, nil)
}

type listWebhooksInput struct {
	Owner string `query:"owner" doc:"A user or a team. An admin sees everybody's webhooks, unless this is given."`
	PageParams
}

func (a *API) listWebhooks(
	ctx context.Context, p auth.Principal, in *listWebhooksInput,
) (*jsonResponse[List[Webhook]], error) {
	page, err := a.Webhooks.List(ctx, p, in.Owner, in.pageRequest())
	return respond(ListOf(page, ShowWebhook), err)
}

// WebhookParams name a webhook.
type WebhookParams struct {
	ID int64 `path:"id"`
}

func (a *API) getWebhook(ctx context.Context, p auth.Principal, in *WebhookParams) (*jsonResponse[Webhook], error) {
	return respondWithWebhook(a.Webhooks.Get(ctx, p, in.ID))
}

//nolint:lll // A struct tag cannot be wrapped.
type webhookChange struct {
	URL      *string          `json:"url,omitempty" maxLength:"2048" doc:"Setting it retries at once, also after a failure."`
	Events   *[]webhook.Event `json:"events,omitempty" minItems:"1" enum:"link.created,link.updated,link.deleted,link.first_clicked,link.clicked"`
	Disabled *bool            `json:"disabled,omitempty" doc:"True pauses it. False resumes it where it stopped, at once, also after a failure."`
}

type editWebhookInput struct {
	WebhookParams
	jsonBody[webhookChange]
}

func (a *API) editWebhook(ctx context.Context, p auth.Principal, in *editWebhookInput) (*jsonResponse[Webhook], error) {
	return respondWithWebhook(a.Webhooks.Update(ctx, p, in.ID, webhooks.Change(in.body)))
}

func (a *API) deleteWebhook(ctx context.Context, p auth.Principal, in *WebhookParams) (*noContent, error) {
	return nil, a.Webhooks.Delete(ctx, p, in.ID)
}

type listDeliveriesInput struct {
	WebhookParams
	PageParams
}

func (a *API) listWebhookDeliveries(
	ctx context.Context, p auth.Principal, in *listDeliveriesInput,
) (*jsonResponse[List[Delivery]], error) {
	page, err := a.Webhooks.Attempts(ctx, p, in.ID, in.pageRequest())
	return respond(ListOf(page, ShowDelivery), err)
}

func (a *API) testWebhook(ctx context.Context, p auth.Principal, in *WebhookParams) (*jsonResponse[Delivery], error) {
	attempt, err := a.Webhooks.Test(ctx, p, in.ID)
	return respond(ShowDelivery(attempt), err)
}
