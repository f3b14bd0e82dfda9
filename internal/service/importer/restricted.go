package importer

// This file holds what is different for a restricted import, which is that of anybody but an admin. It may add only the
// links that its principal could create one by one, though with their dates and click totals.

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// maxRestrictedClicks is so low that no number of links makes a sum of their totals overflow.
const maxRestrictedClicks = 1_000_000_000

// restrict returns a copy of a record as a restricted import stores it, and says how that differs.
func (im *Import) restrict(original *Record) (record *Record, warnings []string) {
	record = new(*original)
	record.Exported = false // Anybody can write a file that looks like an export.
	if record.Locked {
		record.Locked = false
		record.Disabled = true
		warnings = append(warnings, "only an admin can lock a link, so it comes in disabled instead")
	}
	importer := im.principal.Account.Name
	if record.CreatedBy != "" && link.Fold(record.CreatedBy) != link.Fold(importer) {
		warnings = append(warnings, fmt.Sprintf("only an admin can import createdBy, so it is %q and not %.80q",
			importer, record.CreatedBy))
	}
	record.CreatedBy = importer
	return record, warnings
}

// validateRestricted returns an error for a live link that only an admin may import.
func validateRestricted(record *Record) error {
	// Other codes can pass for somebody else's, or take the visits that reach it by a trailing dot or slash.
	if record.Code != "" {
		if invalid, ok := errors.AsType[*errs.Error](link.CheckAlias(record.Code)); ok {
			return errs.Invalid("code", "%s, or ask an admin to import it as it is", invalid.Message)
		}
	}
	// Every visitor's guess at the password would cost the server what the hash says.
	if hash := record.Options.PasswordHash; hash != "" && !auth.HasDefaultCosts(hash) {
		return errs.Invalid("passwordHash", "has other costs than Atajo's own, which only an admin can import; "+
			"remove it, and set a password afterwards")
	}
	if record.Clicks > maxRestrictedClicks {
		return errs.Invalid("clicks", "is over %d, which only an admin can import", maxRestrictedClicks)
	}
	return nil
}

// findPermittedOwner returns the named account if the principal may import links for it. It needs no database, and its
// error is the same for an unknown name as for somebody else's.
func (im *Import) findPermittedOwner(ctx context.Context, name string) (auth.Account, error) {
	const advice = "set the import's owner to take the link"
	if name == "" {
		return auth.Account{}, errs.Forbidden("only an admin can import a link that has no owner; %s", advice)
	}
	owner, err := im.to.Owners.Authorize(ctx, im.principal, authz.ImportLinks, name)
	if err != nil {
		return auth.Account{}, errs.Forbidden("%s; %s", err, advice)
	}
	return owner, nil
}

// isHidden reports whether an existing link is not the principal's to see. existing may be nil.
func (im *Import) isHidden(existing *link.Link) bool {
	return existing != nil && authz.AuthorizeLink(im.principal, existing) != nil
}
