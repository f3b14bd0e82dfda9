package api

import (
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
	"atajo/internal/service/blocks"
	"atajo/internal/service/links"
)

// Link is the JSON form of a link.
//
//nolint:lll // A struct tag cannot be wrapped.
type Link struct {
	Code      string      `json:"code" example:"0bX3kQz"`
	ShortURL  string      `json:"shortUrl" example:"http://localhost:8080/0bX3kQz"`
	URL       string      `json:"url" example:"https://shop.example/sale"`
	Title     string      `json:"title"`
	Tags      []string    `json:"tags" nullable:"false"`
	Domain    string      `json:"domain"`
	Owner     *string     `json:"owner" doc:"A user or a team. Null for a link that was made without a key."`
	CreatedAt time.Time   `json:"createdAt"`
	ExpiresAt *time.Time  `json:"expiresAt"`
	Disabled  bool        `json:"disabled"`
	Status    link.Status `json:"status" enum:"active,scheduled,expired,exhausted,disabled,blocked,suspended,deleted" doc:"deleted: its deleteAt has come, and it is about to go."`
	Clicks    int64       `json:"clicks" doc:"Every redirected GET, and importedClicks."`

	BlockedBy []BlockMatch `json:"blockedBy,omitempty" nullable:"false" doc:"The blocks that stop the link. Absent unless its status is blocked."`

	ExternalID *string    `json:"externalId" doc:"The owner's own ID for the link."`
	DeleteAt   *time.Time `json:"deleteAt"`

	CreatedBy *string   `json:"createdBy" doc:"The user who made the link, or the team whose key did. Null if it was made without a key."`
	Maker     string    `json:"maker,omitempty" doc:"For admins: a keyed hash of the address from which an anonymous link was made, while that is kept."`
	UpdatedAt time.Time `json:"updatedAt" doc:"The time of the present version."`
	Version   int64     `json:"version" doc:"1 for a new link. Each edit that changes something adds 1."`

	ImportedClicks int64      `json:"importedClicks" doc:"The total that an import brought. It has no dates, so it is in no statistics."`
	BotClicks      int64      `json:"botClicks" doc:"How many of clicks were made by bots."`
	FirstClickedAt *time.Time `json:"firstClickedAt" doc:"The first click by a person. Null if there is none, or only imported ones."`
	LastClickedAt  *time.Time `json:"lastClickedAt" doc:"The last click by a person. Null if there is none, or only imported ones."`

	StartsAt     *time.Time     `json:"startsAt"`
	MaxClicks    *int64         `json:"maxClicks"`
	ClicksLeft   *int64         `json:"clicksLeft" doc:"Of maxClicks."`
	ExpiredURL   *string        `json:"expiredUrl"`
	HasPassword  bool           `json:"hasPassword"`
	Private      bool           `json:"private"`
	ForwardQuery bool           `json:"forwardQuery"`
	Confirm      bool           `json:"confirm"`
	UTM          *UTM           `json:"utm" doc:"Those of source, medium, campaign, term and content that are set, or null."`
	Rules        []link.Rule    `json:"rules" nullable:"false"`
	Split        []link.Variant `json:"split" nullable:"false"`
	Locked       bool           `json:"locked"`

	ForwardPath    bool `json:"forwardPath"`
	RedirectStatus int  `json:"redirectStatus" enum:"301,302,307,308"`
}

func (a *API) showLink(l *link.Link) Link { return ShowLink(l, a.Services) }

// ShowLink returns the JSON form of a link, without what only admins may know of its blocks.
func ShowLink(l *link.Link, services *service.Services) Link {
	return ShowLinkTo(auth.Principal{}, l, services)
}

// ShowLinkTo returns the JSON form of a link for a principal. Its lists are never nil, so that JSON shows an empty one
// as []. BlockedBy is the exception.
func ShowLinkTo(p auth.Principal, l *link.Link, services *service.Services) Link {
	options := l.Opts()
	shown := Link{
		Code:      l.Code,
		ShortURL:  services.Domains.ShortURL(l),
		URL:       l.URL,
		Title:     l.Title,
		Tags:      append([]string{}, l.Tags...),
		Domain:    services.Domains.NameOf(l),
		Owner:     httpx.OrNull(l.OwnerName),
		CreatedAt: l.CreatedAt,
		ExpiresAt: httpx.OrNull(l.ExpiresAt),
		Disabled:  l.Disabled || l.Locked,
		Status:    services.Links.Status(l),
		Clicks:    l.Clicks,

		ExternalID: httpx.OrNull(l.ExternalID),
		DeleteAt:   httpx.OrNull(options.DeleteAt),

		CreatedBy: httpx.OrNull(l.CreatedBy),
		Maker:     l.Maker,
		UpdatedAt: l.UpdatedAt,
		Version:   l.Version,

		ImportedClicks: l.ImportedClicks,
		BotClicks:      l.Bots,
		FirstClickedAt: httpx.OrNull(l.FirstClickedAt),
		LastClickedAt:  httpx.OrNull(l.LastClickedAt),

		StartsAt:     httpx.OrNull(options.StartsAt),
		MaxClicks:    httpx.OrNull(options.MaxClicks),
		ExpiredURL:   httpx.OrNull(options.ExpiredURL),
		HasPassword:  options.PasswordHash != "",
		Private:      l.Private(),
		ForwardQuery: options.ForwardQuery,
		Confirm:      options.Confirm,
		UTM:          httpx.OrNull(UTM(options.UTM)),
		Rules:        append([]link.Rule{}, options.Rules...),
		Split:        append([]link.Variant{}, options.Split...),
		Locked:       l.Locked,

		ForwardPath:    options.ForwardPath,
		RedirectStatus: options.EffectiveRedirectStatus(),
	}
	if shown.Status == link.StatusBlocked {
		shown.BlockedBy = showEach(blocks.VisibleTo(p, services.Links.BlocksOf(l)), showBlockMatch)
	}
	if options.MaxClicks > 0 {
		shown.ClicksLeft = new(max(0, options.MaxClicks-l.Spent))
	}
	return shown
}

// LinkFields are the fields of a link that both a create and an edit may set. The target is not among them, because
// only a create requires it.
//
//nolint:lll // A struct tag cannot be wrapped.
type LinkFields struct {
	Title     optional[string]   `json:"title,omitempty" maxLength:"1000"`
	Tags      optional[[]string] `json:"tags,omitempty" maxItems:"50"`
	ExpiresAt optional[string]   `json:"expiresAt,omitempty" format:"date-time" doc:"The link is 404 from this time on."`
	Disabled  optional[bool]     `json:"disabled,omitempty"`
	Owner     optional[string]   `json:"owner,omitempty" doc:"A user or a team. A new link is the caller's unless this is given. An edit moves the link with its statistics."`

	ExternalID optional[string] `json:"externalId,omitempty" minLength:"1" maxLength:"255" doc:"Your own ID for the link. It is compared exactly, and is unique among the owner's links."`
	DeleteAt   optional[string] `json:"deleteAt,omitempty" format:"date-time" doc:"The link is deleted at this time, with its clicks. It must lie ahead."`

	StartsAt     optional[string]         `json:"startsAt,omitempty" format:"date-time" doc:"The link is 404 before this time."`
	MaxClicks    optional[int64]          `json:"maxClicks,omitempty" minimum:"1" doc:"Exactly this many visits get through."`
	ExpiredURL   optional[string]         `json:"expiredUrl,omitempty" doc:"Where an expired or used-up link leads instead of 404."`
	Password     optional[string]         `json:"password,omitempty" minLength:"1" maxLength:"256" doc:"Visitors must type it. It cannot be read back."`
	ForwardQuery optional[bool]           `json:"forwardQuery,omitempty" doc:"Add the visit's query to the target's."`
	Confirm      optional[bool]           `json:"confirm,omitempty" doc:"A GET shows a page with a button, and only a POST is a visit. Set it on one-time links that are sent by mail."`
	UTM          utmChange                `json:"utm,omitempty" doc:"source, medium, campaign, term and content, added to whichever target a visit gets. An edit keeps those that it leaves out."`
	Rules        optional[[]link.Rule]    `json:"rules,omitempty" maxItems:"50" doc:"The first rule whose conditions all hold gives the target."`
	Split        optional[[]link.Variant] `json:"split,omitempty" maxItems:"20" doc:"Weighted targets, for when no rule holds. A visitor always gets the same one."`
	Locked       optional[bool]           `json:"locked,omitempty" doc:"For admins: disables the link, and keeps its owner from changing it."`

	ForwardPath    optional[bool] `json:"forwardPath,omitempty" doc:"/code/a/b goes to the target with a/b added to its path, or put where the target has {path}."`
	RedirectStatus optional[int]  `json:"redirectStatus,omitempty" doc:"301, 302 (the default), 307 or 308. With 307 or 308, other methods than GET are redirected too."`
}

// serviceFields returns the fields and the given target, which is nil if none was sent, as the service takes them.
func (f LinkFields) serviceFields(target *string) (links.Fields, error) {
	// The service takes a limit of 0 and an empty password to mean none. Passing them on would silently drop a
	// restriction that the client meant to set.
	if limit := f.MaxClicks.Value; limit != nil && *limit == 0 {
		return links.Fields{}, links.InvalidMaxClicks()
	}
	if status := f.RedirectStatus.Value; status != nil && *status == 0 {
		return links.Fields{}, links.InvalidRedirectStatus()
	}
	if password := f.Password.Value; password != nil && *password == "" {
		return links.Fields{}, errs.Invalid("password", "is empty; send null for a link without one")
	}
	if id := f.ExternalID.Value; id != nil && *id == "" {
		return links.Fields{}, errs.Invalid("externalId", "is empty; send null for a link without one")
	}
	deleteAt, err := httpx.TimeChange("deleteAt", f.DeleteAt.Optional, parseTime)
	if err != nil {
		return links.Fields{}, err
	}
	expiresAt, err := httpx.TimeChange("expiresAt", f.ExpiresAt.Optional, parseTime)
	if err != nil {
		return links.Fields{}, err
	}
	startsAt, err := httpx.TimeChange("startsAt", f.StartsAt.Optional, parseTime)
	if err != nil {
		return links.Fields{}, err
	}
	return links.Fields{
		URL:        target,
		Title:      f.Title.Change(),
		Tags:       f.Tags.Change(),
		ExpiresAt:  expiresAt,
		ExternalID: f.ExternalID.Change(),
		Disabled:   f.Disabled.Change(),
		Locked:     f.Locked.Change(),
		Owner:      f.Owner.Change(),
		OptionFields: links.OptionFields{
			StartsAt:     startsAt,
			DeleteAt:     deleteAt,
			MaxClicks:    f.MaxClicks.Change(),
			ExpiredURL:   f.ExpiredURL.Change(),
			Password:     f.Password.Change(),
			ForwardQuery: f.ForwardQuery.Change(),
			Confirm:      f.Confirm.Change(),
			Rules:        f.Rules.Change(),
			Split:        f.Split.Change(),
			UTM:          f.UTM.replacement(),
			UTMValues:    f.UTM.serviceFields(),

			ForwardPath:    f.ForwardPath.Change(),
			RedirectStatus: f.RedirectStatus.Change(),
		},
	}, nil
}

// parseTime parses an RFC 3339 time. The RFC allows "t" and "z" in lower case, which time.Parse does not.
func parseTime(text string) (time.Time, error) {
	return time.Parse(time.RFC3339, strings.ToUpper(text))
}

// newLink is the body of a request to create a link.
//
//nolint:lll // A struct tag cannot be wrapped.
type newLink struct {
	URL     *string          `json:"url" nullable:"false" example:"https://shop.example/sale" doc:"The target: http, https or a scheme of the server's --allow-schemes, at most 32,768 bytes."`
	Alias   optional[string] `json:"alias,omitempty" doc:"The code to use instead of a generated one."`
	Domain  optional[string] `json:"domain,omitempty" doc:"One of the registered domains; the default one unless given."`
	Private optional[bool]   `json:"private,omitempty" doc:"Use a random code of 22 characters."`
	Reuse   optional[bool]   `json:"reuse,omitempty" doc:"Return the owner's active plain link to the same target, if there is one."`
	LinkFields
}

func (n newLink) createRequest() (links.CreateRequest, error) {
	fields, err := n.serviceFields(n.URL)
	if err != nil {
		return links.CreateRequest{}, err
	}
	return links.CreateRequest{
		Fields:  fields,
		Alias:   n.Alias.Value,
		Domain:  n.Domain.OrZero(),
		Private: n.Private.OrZero(),
		Reuse:   n.Reuse.OrZero(),
	}, nil
}

// linkChange is the body of a request to edit a link.
type linkChange struct {
	URL optional[string] `json:"url,omitempty"`
	LinkFields
}
