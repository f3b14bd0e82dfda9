package transfer

import (
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// These are the versions of the native format. Every line of an export has the lowest one that reads it correctly, so
// that any part of a file can be imported on its own, and by any Atajo that is able to. Add a version when an older
// Atajo would misread a line, or drop a restriction.
const (
	firstFormatVersion = 1
	// secondFormatVersion adds teams, deactivated users, confirm and deleteAt. An Atajo without it would take a team
	// for a user, show a link's target to any scanner, or keep the link for good.
	secondFormatVersion = 2
	// thirdFormatVersion adds forwardPath and redirectStatus. An Atajo without it would send visitors to a target with
	// {path} in it, or reject the requests that a link is to pass on.
	thirdFormatVersion = 3
	// fourthFormatVersion adds blocked URLs and blocklists. An Atajo without it would import the links, and leave out
	// the blocks that stop them.
	fourthFormatVersion = 4
	latestFormatVersion = fourthFormatVersion
)

// These are the values of nativeLine.Type.
const (
	typeLink         = ""
	typeDeletedCode  = "deletedCode"
	typeDomain       = "domain"
	typeSuspension   = "suspendedUser"
	typeDeactivation = "deactivatedUser"
	typeTeam         = "team"
	typeTeamMember   = "teamMember"
	typeBlockedHost  = "blockedHost"
	typeBlockedURL   = "blockedUrl"
	typeBlocklist    = "blocklist" // one part of a list
	typeFailure      = "failure"   // the last line of an export that could not be finished
)

// These are the values of nativeLine.OwnerType. An export writes only ownerTypeTeam.
const (
	ownerTypeUser = "user"
	ownerTypeTeam = "team"
)

// nativeTagSeparator separates the tags in a CSV export.
const nativeTagSeparator = "|"

// nativeLine is one line of an export. An import reads its properties as columns, so matchName must map each of
// their names to the right field.
type nativeLine struct {
	Version int    `json:"atajo"`
	Type    string `json:"type,omitempty"`

	Code      string    `json:"code,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Domain    string    `json:"domain,omitempty"` // empty for the default domain, whose name may change
	ShortURL  string    `json:"shortUrl,omitempty"`
	URL       string    `json:"url,omitempty"`
	Title     string    `json:"title,omitempty"`
	Tags      []string  `json:"tags,omitempty"`
	Owner     string    `json:"owner,omitempty"`
	OwnerType string    `json:"ownerType,omitempty"`
	CreatedBy string    `json:"createdBy,omitempty"` // audit.AnonymousActor for an anonymous link that got an owner
	CreatedAt time.Time `json:"createdAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Disabled  bool      `json:"disabled,omitempty"`
	Locked    bool      `json:"locked,omitempty"`
	Clicks    int64     `json:"clicks,omitempty"`

	ExternalID string    `json:"externalId,omitempty"`
	DeleteAt   time.Time `json:"deleteAt,omitzero"`

	// Status is set if a block or a suspension stops the link, and the export includes no blocks or suspensions.
	// Locked is then set too, so that importing the file does not make the link work again.
	Status link.Status `json:"status,omitempty"`

	StartsAt     time.Time      `json:"startsAt,omitzero"`
	MaxClicks    int64          `json:"maxClicks,omitempty"`
	SpentClicks  int64          `json:"spentClicks,omitempty"`
	ExpiredURL   string         `json:"expiredUrl,omitempty"`
	HasPassword  bool           `json:"hasPassword,omitempty"`
	PasswordHash string         `json:"passwordHash,omitempty"`
	ForwardQuery bool           `json:"forwardQuery,omitempty"`
	Confirm      bool           `json:"confirm,omitempty"`
	Rules        []link.Rule    `json:"rules,omitempty"`
	Split        []link.Variant `json:"split,omitempty"`
	UTM          link.UTM       `json:"utm,omitzero"`

	ForwardPath    bool `json:"forwardPath,omitempty"`
	RedirectStatus int  `json:"redirectStatus,omitempty"`

	// These are for the lines of domains and blocked hosts.
	RootURL        string `json:"rootUrl,omitempty"`
	NotFoundURL    string `json:"notFoundUrl,omitempty"`
	UnknownPathURL string `json:"unknownPathUrl,omitempty"`
	Suggest        bool   `json:"suggest,omitempty"`
	Host           string `json:"host,omitempty"`

	// A domain's association files are JSON within a string, so that an import gets them back byte for byte.
	AppleAppSiteAssociation string `json:"appleAppSiteAssociation,omitempty"`
	AssetLinks              string `json:"assetLinks,omitempty"`

	// These are for the lines of a blocklist. Its parts are numbered from 1, and the last is marked, so that an import
	// can tell whether it has them all. The entries are text with a link.Block on each line.
	BlocklistName    string `json:"blocklistName,omitempty"`
	BlocklistPart    int    `json:"blocklistPart,omitempty"`
	BlocklistEnds    bool   `json:"blocklistEnds,omitempty"`
	BlocklistEntries string `json:"blocklistEntries,omitempty"`

	// These are for the lines of teams and their members.
	Team   string        `json:"team,omitempty"`
	Member string        `json:"member,omitempty"`
	Role   auth.TeamRole `json:"role,omitempty"`
}

// formatVersion returns the lowest version of the format that has the line.
func (line nativeLine) formatVersion() int {
	if line.Type == typeBlockedURL || line.Type == typeBlocklist {
		return fourthFormatVersion
	}
	if line.ForwardPath || line.RedirectStatus != 0 {
		return thirdFormatVersion
	}
	if line.Confirm || !line.DeleteAt.IsZero() {
		return secondFormatVersion
	}
	if line.OwnerType != "" || line.Team != "" || line.Type == typeDeactivation {
		return secondFormatVersion
	}
	return firstFormatVersion
}

// kindNames returns the names of the kinds of link in an export, indexed by link.Kind. The name of kind 0 is empty.
func kindNames() []string {
	return []string{link.Generated: "generated", link.Alias: "alias", link.Imported: "imported"}
}

// newLinkLine returns the line for a link. For a deleted link, it has only what is needed to reserve the code.
func newLinkLine(l *link.Link, shortURL string) nativeLine {
	line := nativeLine{
		Code:      l.Code,
		Kind:      kindNames()[l.Kind],
		Domain:    l.DomainName,
		Owner:     l.OwnerName,
		CreatedAt: l.CreatedAt,
		Locked:    l.Locked,
	}
	if l.Deleted {
		line.Type = typeDeletedCode
		return line
	}

	line.CreatedBy = l.CreatedBy
	if l.CreatedBy == "" && l.Owner != auth.NoOwner {
		line.CreatedBy = audit.AnonymousActor
	}
	line.ShortURL = shortURL
	line.URL = l.URL
	line.Title = l.Title
	line.ExternalID = l.ExternalID
	line.Tags = l.Tags
	line.ExpiresAt = l.ExpiresAt
	line.Disabled = l.Disabled
	line.Clicks = l.Clicks
	line.SpentClicks = l.Spent

	options := l.Opts()
	line.StartsAt = options.StartsAt
	line.DeleteAt = options.DeleteAt
	line.MaxClicks = options.MaxClicks
	line.ExpiredURL = options.ExpiredURL
	line.HasPassword = options.PasswordHash != ""
	line.PasswordHash = options.PasswordHash
	line.ForwardQuery = options.ForwardQuery
	line.ForwardPath = options.ForwardPath
	line.RedirectStatus = options.RedirectStatus
	line.Confirm = options.Confirm
	line.Rules = options.Rules
	line.Split = options.Split
	line.UTM = options.UTM
	return line
}
