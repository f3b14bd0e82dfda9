package transfer

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/importer"
)

// formatVersion is in every line of an export, so that any part of one imports.
// It rises when an older Atajo would misread a file, or drop a restriction.
const formatVersion = 1

// The types of line. One without a type is a link.
const (
	typeDeleted    = "deletedCode"
	typeDomain     = "domain"
	typeSuspension = "suspendedUser"
	typeBlock      = "blockedHost"
	typeFailure    = "failure" // ends an export that could not be finished
)

// ownLine is a line of an export. columnNames has each of these names.
type ownLine struct {
	Version int    `json:"atajo"`
	Type    string `json:"type,omitempty"`

	Code      string    `json:"code,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Domain    string    `json:"domain,omitempty"` // none for the default one, whose name may change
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
	// Status is set if a block or a suspension stops the link, and the export holds
	// neither. Locked is then set too, so that no import revives the link.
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

	RootURL     string `json:"rootUrl,omitempty"`
	NotFoundURL string `json:"notFoundUrl,omitempty"`
	Host        string `json:"host,omitempty"`
}

// kindNames are indexed by link.Kind.
func kindNames() []string {
	return []string{link.Generated: "generated", link.Alias: "alias", link.Imported: "imported"}
}

func lineOf(l *link.Link, shortURL string) ownLine {
	o := l.Opts()
	line := ownLine{
		Code: l.Code, Kind: kindNames()[l.Kind], Domain: l.DomainName, Owner: l.OwnerName, CreatedAt: l.CreatedAt, Locked: l.Locked,
	}
	if l.Deleted {
		line.Type = typeDeleted
		return line
	}
	line.ShortURL, line.URL, line.Title, line.Tags = shortURL, l.URL, l.Title, l.Tags
	line.ExpiresAt, line.Disabled, line.Clicks = l.ExpiresAt, l.Disabled, l.Clicks
	line.StartsAt, line.MaxClicks, line.SpentClicks, line.ExpiredURL = o.StartsAt, o.MaxClicks, l.Spent, o.ExpiredURL
	line.ForwardQuery, line.Rules, line.Split = o.ForwardQuery, o.Rules, o.Split
	line.HasPassword = o.PasswordHash != ""
	if o.PasswordHash != hiddenHash {
		line.PasswordHash = o.PasswordHash
	}
	return line
}

// readOwn reads a row that Atajo wrote, and alters nothing in it.
func (r *run) readOwn(c *cells, e *entry) {
	switch kind := c.text(fieldType); kind {
	case "", typeDeleted:
		e.records = []*importer.Record{r.readOwnLink(c, e, kind == typeDeleted)}
	case typeDomain:
		domain := link.Domain{Name: c.text(fieldDomain), RootURL: c.text(fieldRootURL), NotFoundURL: c.text(fieldNotFoundURL)}
		e.setting = func(ctx context.Context, im *importer.Import) (string, error) { return im.AddDomain(ctx, domain) }
	case typeSuspension:
		user := c.text(fieldOwner)
		e.setting = func(ctx context.Context, im *importer.Import) (string, error) { return im.AddSuspension(ctx, user) }
	case typeBlock:
		host := c.text(fieldHost)
		e.setting = func(ctx context.Context, im *importer.Import) (string, error) { return im.AddBlock(ctx, host) }
	case typeFailure:
		e.err = errs.Invalid("", "the export failed here, so the file is incomplete; export again")
	default:
		e.err = errs.Invalid("type", "%.40q is not a type of line that this version of Atajo knows", kind)
	}
}

func (r *run) readOwnLink(c *cells, e *entry, deleted bool) *importer.Record {
	record := readCommon(c)
	record.Exported, record.Deleted = true, deleted
	record.Code, record.Domain = c.text(fieldCode), c.text(fieldDomain)
	record.Tags = splitList(c.text(fieldTags), tagSeparator)
	record.Spent, _ = c.least(fieldSpent)
	record.Options.MaxClicks, _ = c.least(fieldMaxClicks)
	record.Options.PasswordHash = c.text(fieldPasswordHash)
	record.Disabled = c.findSet(fieldDisabled) != nil
	disableIfPasswordIsLost(c, e, record)
	if status := c.text(fieldStatus); status != "" && record.Locked {
		e.change("the link comes in locked, because its status was %.40q", status)
	}

	kind := slices.Index(kindNames(), c.text(fieldKind))
	if kind < 0 {
		c.refuse(c.find(fieldKind), "generated, alias or imported")
	}
	record.Kind = link.Kind(max(0, kind))
	// A row without a kind was added by hand, and so has no owner only by omission.
	if record.Kind != 0 || c.text(fieldOwner) != "" {
		record.Owner = new(c.text(fieldOwner))
	}
	if r.options.AnyCase != nil && *r.options.AnyCase {
		record.Kind = link.Alias
	} else if r.options.AnyCase != nil && record.Kind == link.Alias {
		record.Kind = link.Imported
	}

	short, _ := parseAddress(c.text(fieldShortURL), fieldShortURL)
	if c.isSpreadsheet() && isRewrittenNumber(record.Code, short.code) {
		record.Code = short.code
	}
	code := r.stripPrefix(record.Code)
	e.hasPrefix, record.Code = code != record.Code, code
	return record
}
