package transfer

import (
	"time"

	"atajo/internal/core/link"
)

// formatVersion is the version of the native format. Every line of an export has it, so that any part of a file can
// be imported on its own. Raise it when an older Atajo would misread a file, or drop a restriction.
const formatVersion = 1

// These are the values of nativeLine.Type.
const (
	typeLink        = ""
	typeDeletedCode = "deletedCode"
	typeDomain      = "domain"
	typeSuspension  = "suspendedUser"
	typeBlock       = "blockedHost"
	typeFailure     = "failure" // the last line of an export that could not be finished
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
	CreatedAt time.Time `json:"createdAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Disabled  bool      `json:"disabled,omitempty"`
	Locked    bool      `json:"locked,omitempty"`
	Clicks    int64     `json:"clicks,omitempty"`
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
	Rules        []link.Rule    `json:"rules,omitempty"`
	Split        []link.Variant `json:"split,omitempty"`
	UTM          link.UTM       `json:"utm,omitzero"`

	// These are for the lines of domains and blocked hosts.
	RootURL     string `json:"rootUrl,omitempty"`
	NotFoundURL string `json:"notFoundUrl,omitempty"`
	Host        string `json:"host,omitempty"`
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

	line.ShortURL = shortURL
	line.URL = l.URL
	line.Title = l.Title
	line.Tags = l.Tags
	line.ExpiresAt = l.ExpiresAt
	line.Disabled = l.Disabled
	line.Clicks = l.Clicks
	line.SpentClicks = l.Spent

	options := l.Opts()
	line.StartsAt = options.StartsAt
	line.MaxClicks = options.MaxClicks
	line.ExpiredURL = options.ExpiredURL
	line.HasPassword = options.PasswordHash != ""
	line.PasswordHash = options.PasswordHash
	line.ForwardQuery = options.ForwardQuery
	line.Rules = options.Rules
	line.Split = options.Split
	line.UTM = options.UTM
	return line
}
