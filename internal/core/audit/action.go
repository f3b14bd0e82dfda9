package audit

import "strings"

// Action says what happened in an Event. The values are stored and shown, so they must not change.
type Action string

// The actions. Each is also listed in Actions.
const (
	LinkCreated      Action = "link.created"
	LinkImported     Action = "link.imported"
	LinkUpdated      Action = "link.updated"
	LinkDeleted      Action = "link.deleted"
	LinkClicksErased Action = "link.clicks_erased"
	LinksTransferred Action = "links.transferred" // all of an account, with its deleted codes

	UserCreated       Action = "user.created"
	UserUpdated       Action = "user.updated"
	UserDeactivated   Action = "user.deactivated"
	UserReactivated   Action = "user.reactivated"
	UserDeleted       Action = "user.deleted"
	UserPasswordSet   Action = "user.password_set"
	UserPasswordReset Action = "user.password_reset"
	UserSignedIn      Action = "user.signed_in"
	UserSignInFailed  Action = "user.sign_in_failed"
	UserSignedOut     Action = "user.signed_out"

	TeamCreated       Action = "team.created"
	TeamUpdated       Action = "team.updated"
	TeamDeleted       Action = "team.deleted"
	TeamMemberAdded   Action = "team.member_added"
	TeamMemberUpdated Action = "team.member_updated"
	TeamMemberRemoved Action = "team.member_removed"

	KeyCreated Action = "key.created"
	KeyRevoked Action = "key.revoked"

	WebhookCreated Action = "webhook.created"
	WebhookUpdated Action = "webhook.updated"
	WebhookDeleted Action = "webhook.deleted"

	ShareCreated Action = "share.created"
	ShareUpdated Action = "share.updated"
	ShareRevoked Action = "share.revoked"

	DomainCreated Action = "domain.created"
	DomainUpdated Action = "domain.updated"
	DomainDeleted Action = "domain.deleted"
	MissesCleared Action = "misses.cleared" // the missed codes of all domains

	DomainCertificateRetried Action = "domain.certificate_retried"

	BlockCreated Action = "block.created"
	BlockDeleted Action = "block.deleted"

	BlocklistCreated Action = "blocklist.created"
	BlocklistUpdated Action = "blocklist.updated"
	BlocklistDeleted Action = "blocklist.deleted"

	MakerRefused Action = "maker.refused"
	MakerAllowed Action = "maker.allowed"

	ReportUpdated Action = "report.updated" // closed, reopened or acted on

	LinksExported  Action = "links.exported"
	ClicksExported Action = "clicks.exported"
)

// IsOnLink reports whether the action's events have Links in place of a Subject.
func (a Action) IsOnLink() bool { return strings.HasPrefix(string(a), "link.") }

// Actions returns all actions.
func Actions() []Action {
	return []Action{
		LinkCreated,
		LinkImported,
		LinkUpdated,
		LinkDeleted,
		LinkClicksErased,
		LinksTransferred,
		UserCreated,
		UserUpdated,
		UserDeactivated,
		UserReactivated,
		UserDeleted,
		UserPasswordSet,
		UserPasswordReset,
		UserSignedIn,
		UserSignInFailed,
		UserSignedOut,
		TeamCreated,
		TeamUpdated,
		TeamDeleted,
		TeamMemberAdded,
		TeamMemberUpdated,
		TeamMemberRemoved,
		KeyCreated,
		KeyRevoked,
		WebhookCreated,
		WebhookUpdated,
		WebhookDeleted,
		ShareCreated,
		ShareUpdated,
		ShareRevoked,
		DomainCreated,
		DomainUpdated,
		DomainDeleted,
		DomainCertificateRetried,
		MissesCleared,
		BlockCreated,
		BlockDeleted,
		BlocklistCreated,
		BlocklistUpdated,
		BlocklistDeleted,
		MakerRefused,
		MakerAllowed,
		ReportUpdated,
		LinksExported,
		ClicksExported,
	}
}
