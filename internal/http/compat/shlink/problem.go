package shlink

import (
	"cmp"
	"errors"
	"net/http"

	"atajo/internal/http/httpx"
)

// kindPrefix makes the name of a kind of error into the type that clients compare.
const kindPrefix = "https://shlink.io/api/error/"

// problem is an error in Shlink's form.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Status int    `json:"status"`

	InvalidElements []string `json:"invalidElements,omitzero"`
	subject
}

// subject names what an error is about.
type subject struct {
	ShortCode  string `json:"shortCode,omitempty"`
	CustomSlug string `json:"customSlug,omitempty"`
	Domain     string `json:"domain,omitempty"`
}

func (p problem) head() (int, string) { return p.Status, "application/problem+json" }

// kindError is an error for which Shlink has a name that its status does not imply.
type kindError struct {
	error
	kind string
	subject
}

func (e *kindError) Unwrap() error { return e.error }

func ofKind(kind string, err error) error { return &kindError{error: err, kind: kind} }

func problemOf(err error, refusal httpx.HTTPError) problem {
	refusal.Field = fieldName(refusal.Field)
	p := problem{Type: "about:blank", Status: refusal.Status, Detail: refusal.Error()}
	switch refusal.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		p.Type, p.Status, p.InvalidElements = kindPrefix+"invalid-data", http.StatusBadRequest, []string{}
		if refusal.Field != "" {
			p.InvalidElements = []string{refusal.Field}
		}
	case http.StatusUnauthorized:
		p.Type = kindPrefix + "invalid-api-key"
	case http.StatusConflict: // of a slug, which Shlink counts as a bad request
		p.Status = http.StatusBadRequest
	}
	if e, ok := errors.AsType[*kindError](err); ok {
		p.Type, p.subject = kindPrefix+e.kind, e.subject
	}
	p.Title = http.StatusText(p.Status)
	return p
}

// fieldName returns Shlink's name for one of Atajo's fields.
func fieldName(field string) string {
	return cmp.Or(map[string]string{
		"url": "longUrl", "alias": "customSlug", "startsAt": "validSince", "expiresAt": "validUntil", "maxClicks": "maxVisits",
		"q": "searchTerm", "limit": "itemsPerPage", "rootUrl": "baseUrlRedirect", "notFoundUrl": "invalidShortUrlRedirect",
	}[field], field)
}
