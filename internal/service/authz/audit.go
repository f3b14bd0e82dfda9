package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// AuditedTeams returns the principal's own teams whose audit log they may read. An admin may read all of the log.
func AuditedTeams(p auth.Principal) []auth.Account {
	var teams []auth.Account
	for _, membership := range p.Teams {
		if CanFor(p, ReadAudit, membership.TeamID) {
			teams = append(teams, membership.Team())
		}
	}
	return teams
}

// AuthorizeAudit returns an error unless the principal may read some of the audit log. Being the manager of one's own
// account is not enough.
func AuthorizeAudit(p auth.Principal) error {
	if err := Authorize(p, ReadAudit); err != nil {
		return err
	}
	if !Can(p, AccessAllAccounts) && len(AuditedTeams(p)) == 0 {
		denied := errs.Forbidden("only admins and the managers of a team can read the audit log")
		return ExplainHidden(p, errs.WithCode(errs.CodeRoleRequired, denied))
	}
	return nil
}
