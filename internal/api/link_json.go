package api

import (
	"time"

	"atajo/internal/link"
	"atajo/internal/manage"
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
	Status    link.Status `json:"status" enum:"active,expired,disabled"`
	Clicks    int64       `json:"clicks" doc:"Every redirected GET."`
}

func (a *API) showLink(l *link.Link) Link {
	shown := Link{
		Code:      l.Code,
		ShortURL:  a.Manager.ShortURL(l),
		URL:       l.URL,
		Title:     l.Title,
		Tags:      append([]string{}, l.Tags...),
		Domain:    a.Manager.Domain(l),
		CreatedAt: l.CreatedAt,
		ExpiresAt: timeOrNull(l.ExpiresAt),
		Disabled:  l.Disabled,
		Status:    l.Status(time.Now()),
		Clicks:    l.Clicks,
	}
	if l.Owner != 0 {
		shown.Owner = &l.OwnerName
	}
	return shown
}

// LinkFields are what both a create and an edit may set, apart from the target.
type LinkFields struct {
	Title     optional[string]   `json:"title,omitempty" maxLength:"1000"`
	Tags      optional[[]string] `json:"tags,omitempty" maxItems:"50"`
	ExpiresAt optional[string]   `json:"expiresAt,omitempty" format:"date-time" doc:"The link is 404 from this time on."`
	Disabled  optional[bool]     `json:"disabled,omitempty"`
}

func (f LinkFields) with(url *string) (manage.Fields, error) {
	expiresAt, err := timeChange("expiresAt", f.ExpiresAt)
	return manage.Fields{
		URL: url, Title: f.Title.change(), Tags: f.Tags.change(), ExpiresAt: expiresAt, Disabled: f.Disabled.change(),
	}, err
}

type newLink struct {
	URL   *string          `json:"url" nullable:"false" example:"https://shop.example/sale" doc:"The target: http or https, at most 32,768 bytes."`
	Alias optional[string] `json:"alias,omitempty" doc:"The code to use instead of a generated one."`
	LinkFields
}

func (n newLink) request() (manage.NewLink, error) {
	fields, err := n.with(n.URL)
	return manage.NewLink{Fields: fields, Alias: n.Alias.value}, err
}

type linkChange struct {
	URL optional[string] `json:"url,omitempty"`
	LinkFields
}
