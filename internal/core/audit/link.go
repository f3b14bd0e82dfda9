package audit

import (
	"maps"

	"atajo/internal/core/link"
)

// RefOf returns the reference to a link's present version.
func RefOf(l *link.Link) LinkRef {
	ref := LinkRef{ID: l.ID, Subject: l.Code, Version: l.Version}
	if l.DomainName != "" {
		ref.Subject = l.DomainName + "/" + l.Code
	}
	return ref
}

// LinkFields returns everything about a link that an edit can change.
func LinkFields(l *link.Link) Fields { return StateOf(l).Fields() }

// DiffLinks returns what an edit has changed. A password that was replaced shows as hasPassword from true to true.
func DiffLinks(before, after *link.Link) Changes {
	changes := Diff(LinkFields(before), LinkFields(after))
	oldHash, newHash := before.Opts().PasswordHash, after.Opts().PasswordHash
	if oldHash != newHash {
		changes["hasPassword"] = NewChange(oldHash != "", newHash != "")
	}
	return changes
}

// RedactLink returns a link's changes without its targets and other text, which must not outlive the link.
func RedactLink(changes Changes) Changes {
	redacted := maps.Clone(changes)
	for name := range changes {
		switch name {
		case "owner", "expiresAt", "disabled", "locked", "startsAt", "maxClicks", "hasPassword", "forwardQuery",
			"confirm", "deleteAt", "forwardPath", "redirectStatus":
		default:
			redacted[name] = Change{Redacted: true}
		}
	}
	return redacted
}
