package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/webhook"
	"atajo/internal/http/api"
	"atajo/internal/service/webhooks"
)

type webhooksCommand struct {
	databaseFlags
	List       webhooksList       `cmd:"" default:"1" help:"List webhooks, with their status."`
	Create     webhooksCreate     `cmd:"" help:"Create a webhook and print its secret, once."`
	Edit       webhooksEdit       `cmd:"" help:"Change a webhook's URL or events. A new URL is tried at once."`
	Pause      webhooksPause      `cmd:"" help:"Hold back a webhook's events."`
	Resume     webhooksResume     `cmd:"" help:"Go on at once with a webhook that is paused, retrying or failed."`
	Deliveries webhooksDeliveries `cmd:"" help:"List a webhook's recent attempts, with their answers."`
	Test       webhooksTest       `cmd:"" help:"Send a sample event from this machine."`
	Delete     webhooksDelete     `cmd:"" help:"Delete a webhook."`
}

func (webhooksCommand) Help() string {
	return "A running server makes the deliveries. A private address needs that server's --webhook-allow.\n\n" +
		examples(
			"atajo webhooks create https://example.com/hooks --owner sales --events link.first_clicked",
			"atajo webhooks deliveries 1",
			"atajo webhooks resume 1",
		)
}

type webhookArg struct {
	ID int64 `arg:"" help:"The webhook's ID, from: atajo webhooks list"`
}

type webhookEventsFlag struct {
	Events []webhook.Event `placeholder:"EVENT" helpkey:"webhooks --events"`
}

type webhooksList struct {
	Owner string `env:"ATAJO_WEBHOOK_OWNER" help:"Only this user's or team's webhooks."`
}

func (cmd *webhooksList) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		hooks, err := paging.All(func(page paging.Request) (paging.Page[*webhook.Webhook], error) {
			return env.Webhooks.List(ctx, env.principal, cmd.Owner, page)
		})
		if err != nil {
			return err
		}
		return printList(env.printer, hooks, api.ShowWebhook, "ID\tOWNER\tURL\tEVENTS\tSTATUS", webhookRow)
	})
}

func webhookRow(w api.Webhook) string {
	owner := w.Owner
	if w.AllOwners {
		owner += " (everybody's links)"
	}
	events := make([]string, len(w.Events))
	for i, event := range w.Events {
		events[i] = string(event)
	}
	return fmt.Sprintf("%d\t%s\t%s\t%s\t%s", w.ID, owner, w.URL, strings.Join(events, ","), describeWebhookStatus(w))
}

func describeWebhookStatus(w api.Webhook) string {
	if w.Error != nil {
		return string(w.Status) + ": " + *w.Error
	}
	return string(w.Status)
}

type webhooksCreate struct {
	URL   string `arg:"" help:"Where the events are sent."`
	Owner string `env:"ATAJO_WEBHOOK_OWNER" helpkey:"webhooks --owner"`
	webhookEventsFlag
}

func (cmd *webhooksCreate) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if cmd.Owner == "" {
			admin, err := env.Users.Get(ctx, env.principal, auth.AdminName)
			if errs.KindOf(err) == errs.KindNotFound {
				return fmt.Errorf("%w; name a user or a team with --owner", err)
			}
			if err != nil {
				return err
			}
			env.principal = auth.Operator(admin)
		}
		w, err := env.Webhooks.Create(ctx, env.principal,
			webhooks.Request{URL: cmd.URL, Events: cmd.Events, Owner: cmd.Owner})
		if err != nil {
			return err
		}
		shown := api.ShowWebhook(w)
		shown.Secret = w.Secret
		return env.printResult(shown, "%s", w.Secret)
	})
}

// change edits the webhook, and prints the result.
func (arg webhookArg) change(ctx context.Context, c console, parent *webhooksCommand, change webhooks.Change) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		w, err := env.Webhooks.Update(ctx, env.principal, arg.ID, change)
		if err != nil {
			return err
		}
		shown := api.ShowWebhook(w)
		return env.printResult(shown, "Saved the webhook %d. Its status is %s.", w.ID, describeWebhookStatus(shown))
	})
}

type webhooksEdit struct {
	webhookArg
	URL *string `env:"ATAJO_WEBHOOK_URL" secret:"" help:"Where the events are sent."`
	webhookEventsFlag
}

func (cmd *webhooksEdit) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	change := webhooks.Change{URL: cmd.URL}
	if cmd.Events != nil {
		change.Events = &cmd.Events
	}
	if change == (webhooks.Change{}) {
		return errors.New("there is nothing to change; give --url or --events")
	}
	return cmd.change(ctx, c, parent, change)
}

type webhooksPause struct{ webhookArg }

func (cmd *webhooksPause) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return cmd.change(ctx, c, parent, webhooks.Change{Disabled: new(true)})
}

type webhooksResume struct{ webhookArg }

func (cmd *webhooksResume) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return cmd.change(ctx, c, parent, webhooks.Change{Disabled: new(false)})
}

type webhooksDeliveries struct{ webhookArg }

func (cmd *webhooksDeliveries) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		page, err := env.Webhooks.Attempts(ctx, env.principal, cmd.ID, paging.Request{Limit: webhook.MaxAttempts})
		if err != nil {
			return err
		}
		return printList(env.printer, page.Items, api.ShowDelivery, "AT\tEVENT\tITEMS\tRESULT\tANSWER", deliveryRow)
	})
}

func deliveryRow(d api.Delivery) string {
	const answerWidth = 60
	event := string(d.Type)
	if d.Test {
		event += " (test)"
	}
	var result string
	if d.Delivered {
		result = fmt.Sprintf("%d in %d ms", *d.Status, d.DurationMS)
	} else {
		result = *d.Error
	}
	return strings.Join([]string{
		d.At.Format(time.RFC3339), event, strconv.Itoa(d.Items), result, truncate(d.Response, answerWidth),
	}, "\t")
}

type webhooksTest struct{ webhookArg }

func (cmd *webhooksTest) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		attempt, err := env.Webhooks.Test(ctx, env.principal, cmd.ID)
		if err != nil {
			return err
		}
		if attempt.Error != "" {
			return errors.New("the test has failed: " + attempt.Error)
		}
		return env.printResult(api.ShowDelivery(attempt), "The endpoint answered %d.", attempt.Status)
	})
}

type webhooksDelete struct{ webhookArg }

func (cmd *webhooksDelete) Run(ctx context.Context, c console, parent *webhooksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Webhooks.Delete(ctx, env.principal, cmd.ID); err != nil {
			return err
		}
		return env.printResult(jsonObject{"deleted": cmd.ID}, "Deleted the webhook %d.", cmd.ID)
	})
}
