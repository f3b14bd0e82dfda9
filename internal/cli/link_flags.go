package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// linkFlags are what both shorten and edit set.
type linkFlags struct {
	Title   *string   `help:"A name for the link. Visitors do not see it."`
	Tags    *[]string `aliases:"tag" placeholder:"TAG" help:"Tags, comma-separated."`
	Expires *moment   `field:"expiresAt" placeholder:"WHEN" help:"A span such as 7d or 12h, a date, a time, or never."`

	Starts       *moment                 `group:"Options" field:"startsAt" placeholder:"WHEN" help:"The link is 404 before this; written as for --expires."`
	MaxClicks    *clickLimit             `group:"Options" placeholder:"N" help:"Let exactly this many visits through, or none for no limit."`
	ExpiredURL   *string                 `group:"Options" name:"expired-url" placeholder:"URL" help:"Where an expired or used-up link leads."`
	Password     *string                 `group:"Options" env:"ATAJO_LINK_PASSWORD" help:"Visitors must type this."`
	ForwardQuery *bool                   `group:"Options" negatable:"" help:"Add a visit's query to the target's."`
	Rules        *jsonList[link.Rule]    `group:"Options" placeholder:"JSON" help:"As in the API: [{\"if\": {\"country\": [\"DE\"]}, \"url\": \"...\"}]"`
	Split        *jsonList[link.Variant] `group:"Options" placeholder:"JSON" help:"As in the API: [{\"url\": \"...\", \"weight\": 70}, ...]"`
}

func (f linkFlags) fields() links.Fields {
	fields := links.Fields{
		Title: f.Title, Tags: f.Tags, ExpiresAt: (*time.Time)(f.Expires),
		OptionFields: links.OptionFields{
			StartsAt: (*time.Time)(f.Starts), MaxClicks: (*int64)(f.MaxClicks), ExpiredURL: f.ExpiredURL,
			Password: f.Password, ForwardQuery: f.ForwardQuery,
		},
	}
	if f.Rules != nil {
		fields.Rules = &f.Rules.items
	}
	if f.Split != nil {
		fields.Split = &f.Split.items
	}
	return fields
}

// moment is zero for never.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	if span, ok := parseSpan(string(text)); ok {
		*m = moment(time.Now().Add(span))
		return nil
	}
	if *m = (moment{}); cmp.Or(string(text), "never") == "never" {
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(string(text), " ", "T", 1), time.Local); err == nil && link.TimeInRange(t) {
			*m = moment(t)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it as 7d, 12h, 2027-03-01, 2027-03-01T12:00:00Z or never", text)
}

// clickLimit is 0 for none.
type clickLimit int64

func (l *clickLimit) UnmarshalText(text []byte) error {
	if *l = 0; cmp.Or(string(text), "none") == "none" {
		return nil
	}
	if json.Unmarshal(text, (*int64)(l)) != nil || *l < 1 {
		return fmt.Errorf("%q is not a limit; write a whole number of 1 or more, or none", text)
	}
	return nil
}

type jsonList[T any] struct{ items []T }

func (l *jsonList[T]) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if err := httpx.Decode(text, &l.items); err != nil {
		return fmt.Errorf("not a JSON list as the API takes it: %w", err)
	}
	return nil
}

// linkArg names a link.
type linkArg struct {
	Code   string `arg:"" help:"The link's code, or its short URL."`
	Domain string `help:"The link's domain, if it is not the default one."`
}

func (a linkArg) ref(s session) link.Ref {
	if ref, ok := s.Domains.ParseShortURL(a.Code); ok {
		return ref
	}
	return link.Ref{Domain: a.Domain, Code: a.Code}
}

// explain names the link in an error that does not.
func (a linkArg) explain(err error) error {
	if err == link.ErrNotFound { //nolint:errorlint // others name what is missing
		return fmt.Errorf("there is no link %q; find its code with: atajo links list", a.Code)
	}
	return err
}
