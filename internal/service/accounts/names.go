package accounts

import (
	"slices"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
)

// MaxNameLength is the longest name of a user, a team or a key, in characters.
const MaxNameLength = 100

func isSelf(p auth.Principal, name string) bool {
	return link.Fold(name) == link.Fold(p.Account.Name)
}

// validateName returns an error if no user or team can have the name.
func validateName(name string) error {
	switch {
	case name == "":
		return errs.Invalid("name", "is required")
	case name != strings.TrimSpace(name):
		return errs.Invalid("name", "begins or ends with white space; remove it")
	case strings.Trim(name, "./") == "": // no URL path could name such an account
		return errs.Invalid("name", "needs more than dots and slashes")
	}
	return validate.Line("name", name, MaxNameLength)
}

// validateNewName is validateName for a name that is being given to an account.
func validateNewName(name string) error {
	reserved := []string{audit.AnonymousActor, audit.CommandLineActor, audit.ServerActor}
	if slices.Contains(reserved, link.Fold(name)) {
		return errs.Invalid("name", "%q has a meaning of its own in the audit log; choose another name", name)
	}
	return validateName(name)
}
