package api

import (
	"cmp"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
	"atajo/internal/service/links"
)

// Link is a link as the API shows it.
type Link struct {
	Code      string      `json:"code" example:"0bX3kQz"`
	ShortURL  string      `json:"shortUrl" example:"http://localhost:8080/0bX3kQz"`
	URL       string      `json:"url" example:"https://shop.example/sale"`
	Title     string      `json:"title"`
	Tags      []string    `json:"tags" nullable:"false"`
	Domain    string      `json:"domain"`
	Owner     *string     `json:"owner" doc:"Null for a link that was made without a key."`
	CreatedAt time.Time   `json:"createdAt"`
	ExpiresAt *time.Time  `json:"expiresAt"`
	Disabled  bool        `json:"disabled"`
	Status    link.Status `json:"status" enum:"active,scheduled,expired,exhausted,disabled,blocked,suspended"`
	Clicks    int64       `json:"clicks" doc:"Every redirected GET, and importedClicks."`

	ImportedClicks int64 `json:"importedClicks" doc:"The total that an import brought. It has no dates, so it is in no statistics."`

	StartsAt     *time.Time     `json:"startsAt"`
	MaxClicks    *int64         `json:"maxClicks"`
	ClicksLeft   *int64         `json:"clicksLeft" doc:"Of maxClicks."`
	ExpiredURL   *string        `json:"expiredUrl"`
	HasPassword  bool           `json:"hasPassword"`
	Private      bool           `json:"private"`
	ForwardQuery bool           `json:"forwardQuery"`
	Rules        []link.Rule    `json:"rules" nullable:"false"`
	Split        []link.Variant `json:"split" nullable:"false"`
	Locked       bool           `json:"locked"`
}

func (a *API) showLink(l *link.Link) Link { return ShowLink(l, a.Services) }

// ShowLink returns a link in the form of the API.
func ShowLink(l *link.Link, s *service.Services) Link {
	o := l.Opts()
	shown := Link{
		Code:      l.Code,
		ShortURL:  s.Domains.ShortURL(l),
		URL:       l.URL,
		Title:     l.Title,
		Tags:      append([]string{}, l.Tags...),
		Domain:    s.Domains.NameOf(l),
		Owner:     httpx.OrNull(l.OwnerName),
		CreatedAt: l.CreatedAt,
		ExpiresAt: httpx.OrNull(l.ExpiresAt),
		Disabled:  l.Disabled || l.Locked,
		Status:    s.Links.Status(l),
		Clicks:    l.Clicks,

		ImportedClicks: l.ImportedClicks,

		StartsAt:     httpx.OrNull(o.StartsAt),
		MaxClicks:    httpx.OrNull(o.MaxClicks),
		ExpiredURL:   httpx.OrNull(o.ExpiredURL),
		HasPassword:  o.PasswordHash != "",
		Private:      l.Private(),
		ForwardQuery: o.ForwardQuery,
		Rules:        append([]link.Rule{}, o.Rules...),
		Split:        append([]link.Variant{}, o.Split...),
		Locked:       l.Locked,
	}
	if o.MaxClicks > 0 {
		shown.ClicksLeft = new(max(0, o.MaxClicks-l.Spent))
	}
	return shown
}

// LinkFields are what both a create and an edit may set, apart from the target.
type LinkFields struct {
	Title     optional[string]   `json:"title,omitempty" maxLength:"1000"`
	Tags      optional[[]string] `json:"tags,omitempty" maxItems:"50"`
	ExpiresAt optional[string]   `json:"expiresAt,omitempty" format:"date-time" doc:"The link is 404 from this time on."`
	Disabled  optional[bool]     `json:"disabled,omitempty"`

	StartsAt     optional[string]         `json:"startsAt,omitempty" format:"date-time" doc:"The link is 404 before this time."`
	MaxClicks    optional[int64]          `json:"maxClicks,omitempty" minimum:"1" doc:"Exactly this many visits get through."`
	ExpiredURL   optional[string]         `json:"expiredUrl,omitempty" doc:"Where an expired or used-up link leads instead of 404."`
	Password     optional[string]         `json:"password,omitempty" minLength:"1" maxLength:"256" doc:"Visitors must type it. It cannot be read back."`
	ForwardQuery optional[bool]           `json:"forwardQuery,omitempty" doc:"Add the visit's query to the target's."`
	Rules        optional[[]link.Rule]    `json:"rules,omitempty" maxItems:"50" doc:"The first rule whose conditions all hold gives the target."`
	Split        optional[[]link.Variant] `json:"split,omitempty" maxItems:"20" doc:"Weighted targets, for when no rule holds. A visitor keeps their side."`
	Locked       optional[bool]           `json:"locked,omitempty" doc:"For admins: disables the link, and keeps its owner from changing it."`
}

func (f LinkFields) with(url *string) (links.Fields, error) {
	// To manage these values mean "none", which would drop a restriction in silence.
	if limit := f.MaxClicks.Value; limit != nil && *limit == 0 {
		return links.Fields{}, links.InvalidMaxClicks()
	}
	if password := f.Password.Value; password != nil && *password == "" {
		return links.Fields{}, errs.Invalid("password", "is empty; send null for a link without one")
	}
	expiresAt, expiryErr := httpx.TimeChange("expiresAt", f.ExpiresAt.Optional, parseTime)
	startsAt, startErr := httpx.TimeChange("startsAt", f.StartsAt.Optional, parseTime)
	return links.Fields{
		URL: url, Title: f.Title.Change(), Tags: f.Tags.Change(), ExpiresAt: expiresAt, Disabled: f.Disabled.Change(), Locked: f.Locked.Change(),
		OptionFields: links.OptionFields{
			StartsAt: startsAt, MaxClicks: f.MaxClicks.Change(), ExpiredURL: f.ExpiredURL.Change(), Password: f.Password.Change(),
			ForwardQuery: f.ForwardQuery.Change(), Rules: f.Rules.Change(), Split: f.Split.Change(),
		},
	}, cmp.Or(expiryErr, startErr)
}

type newLink struct {
	URL     *string          `json:"url" nullable:"false" example:"https://shop.example/sale" doc:"The target: http or https, at most 32,768 bytes."`
	Alias   optional[string] `json:"alias,omitempty" doc:"The code to use instead of a generated one."`
	Domain  optional[string] `json:"domain,omitempty" doc:"One of the registered domains; the default one unless given."`
	Private optional[bool]   `json:"private,omitempty" doc:"Use a random code of 22 characters."`
	Reuse   optional[bool]   `json:"reuse,omitempty" doc:"Return the caller's active plain link to the same target, if there is one."`
	LinkFields
}

func (n newLink) request() (links.CreateRequest, error) {
	fields, err := n.with(n.URL)
	return links.CreateRequest{Fields: fields, Alias: n.Alias.Value, Domain: n.Domain.OrZero(), Private: n.Private.OrZero(), Reuse: n.Reuse.OrZero()}, err
}

type linkChange struct {
	URL optional[string] `json:"url,omitempty"`
	LinkFields
}
