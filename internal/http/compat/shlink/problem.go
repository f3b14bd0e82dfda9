package shlink

import (
	"cmp"
	"errors"
	"net/http"

	"atajo/internal/http/httpx"
)

// errorTypePrefix and the name of an error make the URL in a problem's type, by which clients recognize the error.
const errorTypePrefix = "https://shlink.io/api/error/"

// problem is an RFC 9457 problem with Shlink's extra fields.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Status int    `json:"status"`

	InvalidElements []string `json:"invalidElements,omitzero"` // the names of invalid fields and parameters
	errorSubject
}

func (p problem) statusAndMediaType() (int, string) { return p.Status, "application/problem+json" }

// errorSubject holds the fields of a problem that say which link, domain or tag it is about.
type errorSubject struct {
	ShortCode  string `json:"shortCode,omitempty"`
	CustomSlug string `json:"customSlug,omitempty"`
	Domain     string `json:"domain,omitempty"`
	Tag        string `json:"tag,omitempty"`
	OldName    string `json:"oldName,omitempty"` // of a tag
	NewName    string `json:"newName,omitempty"`
}

// typedError gives an error one of Shlink's error types, where the status alone does not imply it.
type typedError struct {
	name    string // the end of the type's URL, such as "domain-not-found"
	status  int    // 0 for the usual status of err
	subject errorSubject
	err     error
}

func (e *typedError) Error() string { return e.err.Error() }

func (e *typedError) Unwrap() error { return e.err }

// problemOf returns an error in Shlink's form. httpErr is the result of httpx.HandleError for it.
func problemOf(err error, httpErr httpx.HTTPError) problem {
	httpErr.Field = shlinkFieldName(httpErr.Field)
	p := problem{Type: "about:blank", Status: httpErr.Status, Detail: httpErr.Error()}
	switch httpErr.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		p.Type = errorTypePrefix + "invalid-data"
		p.Status = http.StatusBadRequest
		p.InvalidElements = []string{}
		if httpErr.Field != "" {
			p.InvalidElements = []string{httpErr.Field}
		}
	case http.StatusUnauthorized:
		p.Type = errorTypePrefix + "invalid-api-key"
	case http.StatusConflict:
		// Shlink answers 400 for a slug that is taken, and 409 only for a tag.
		p.Status = http.StatusBadRequest
	}
	if typed, ok := errors.AsType[*typedError](err); ok {
		p.Type = errorTypePrefix + typed.name
		p.errorSubject = typed.subject
		p.Status = cmp.Or(typed.status, p.Status)
	}
	p.Title = http.StatusText(p.Status)
	return p
}

// shlinkFieldName returns Shlink's name for a field that the error of a service names.
func shlinkFieldName(field string) string {
	renamed := map[string]string{
		"url":         "longUrl",
		"alias":       "customSlug",
		"startsAt":    "validSince",
		"expiresAt":   "validUntil",
		"maxClicks":   "maxVisits",
		"q":           "searchTerm",
		"tag":         "oldName",
		"name":        "newName",
		"from":        "startDate",
		"to":          "endDate",
		"limit":       "itemsPerPage",
		"rootUrl":     "baseUrlRedirect",
		"notFoundUrl": "invalidShortUrlRedirect",

		"unknownPathUrl": "regular404Redirect",
	}
	if name, ok := renamed[field]; ok {
		return name
	}
	return field
}
