package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/webhook"
)

// CanSeeWebhook reports whether a principal may learn that a webhook exists. One that covers everybody's links is
// hidden from its admin's weaker keys, which could otherwise point it elsewhere and read what they may not. A former
// admin sees theirs, so that they can delete it.
func CanSeeWebhook(p auth.Principal, w *webhook.Webhook) bool {
	if w.AllOwners && w.Owner.Role == auth.RoleAdmin {
		return Can(p, AccessAllAccounts)
	}
	return CanSee(p, w.Owner.ID)
}

// AuthorizeWebhookEdit returns an error unless a principal, who may manage a webhook, may also read all that it covers.
func AuthorizeWebhookEdit(p auth.Principal, w *webhook.Webhook) error {
	if w.AllOwners && !Can(p, AccessAllAccounts) {
		return errs.WithCode(errs.CodeScopeRequired,
			errs.Forbidden("this webhook covers everybody's links, so only an admin can change it"))
	}
	return nil
}

// AuthorizeDelivery returns an error that says why a webhook's owner may not be sent its events at present.
func AuthorizeDelivery(w *webhook.Webhook) error {
	if err := RequireActive(w.Owner); err != nil {
		return err
	}
	if w.AllOwners && !Can(auth.NewPrincipal(w.Owner, auth.ScopeAdmin), AccessAllAccounts) {
		return errs.Forbidden("it covers everybody's links, and %q is not an admin", w.Owner.Name)
	}
	return nil
}
