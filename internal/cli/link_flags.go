package cli

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// linkFlags are the flags that "shorten" and "links edit" share. A flag that is not given is nil, so that an edit can
// tell it from an empty value, which clears the field.
type linkFlags struct {
	Title   *string   `help:"A name for the link. Visitors do not see it."`
	Tags    *[]string `aliases:"tag" placeholder:"TAG" help:"Tags, comma-separated."`
	Expires *linkTime `field:"expiresAt" placeholder:"WHEN" help:"A span such as 7d or 12h, a date, a time, or never."`

	ExternalID *string   `env:"ATAJO_LINK_EXTERNAL_ID" field:"externalId" placeholder:"ID" help:"Your own ID for it."`
	DeleteAt   *linkTime `env:"ATAJO_LINK_DELETE_AT" placeholder:"WHEN" help:"Delete it then, with its clicks."`

	Options linkOptionFlags `embed:"" group:"Options"`
	UTM     utmFlags        `embed:"" prefix:"utm-" group:"UTM values"`
}

// utmFlags has the fields of links.UTMFields, and converts to it.
type utmFlags struct {
	Source   *string `field:"utm.source" placeholder:"TEXT" help:"Where the link is published, such as newsletter."`
	Medium   *string `field:"utm.medium" placeholder:"TEXT" help:"The kind of channel, such as email."`
	Campaign *string `field:"utm.campaign" placeholder:"TEXT" help:"The campaign's name, such as spring."`
	Term     *string `field:"utm.term" placeholder:"TEXT" help:"The keyword of a paid search."`
	Content  *string `field:"utm.content" placeholder:"TEXT" help:"Tells apart the links of one message."`
}

type linkOptionFlags struct {
	Starts       *linkTime   `field:"startsAt" placeholder:"WHEN" helpkey:"--starts"`
	MaxClicks    *clickLimit `placeholder:"N" help:"Let exactly this many visits through, or none for no limit."`
	ExpiredURL   *string     `name:"expired-url" placeholder:"URL" help:"Where an expired or used-up link leads."`
	Password     *string     `env:"ATAJO_LINK_PASSWORD" secret:"" help:"Visitors must type this."`
	ForwardQuery *bool       `negatable:"" help:"Add a visit's query to the target's."`
	Confirm      *bool       `negatable:"" help:"Visitors must press a button, which mail scanners do not."`

	ForwardPath    *bool `negatable:"" help:"Send /code/a/b to the target with a/b added, or put at its {path}."`
	RedirectStatus *int  `placeholder:"STATUS" help:"301, 302 (the default), 307 or 308."`

	Rules *jsonList[link.Rule]    `placeholder:"JSON" helpkey:"--rules"`
	Split *jsonList[link.Variant] `placeholder:"JSON" helpkey:"--split"`
}

func (f linkFlags) fields() links.Fields {
	return links.Fields{
		Title:      f.Title,
		Tags:       f.Tags,
		ExpiresAt:  (*time.Time)(f.Expires),
		ExternalID: f.ExternalID,
		OptionFields: links.OptionFields{
			StartsAt:     (*time.Time)(f.Options.Starts),
			DeleteAt:     (*time.Time)(f.DeleteAt),
			MaxClicks:    (*int64)(f.Options.MaxClicks),
			ExpiredURL:   f.Options.ExpiredURL,
			Password:     f.Options.Password,
			ForwardQuery: f.Options.ForwardQuery,
			Confirm:      f.Options.Confirm,
			Rules:        f.Options.Rules.itemsOrNil(),
			Split:        f.Options.Split.itemsOrNil(),
			UTMValues:    links.UTMFields(f.UTM),

			ForwardPath:    f.Options.ForwardPath,
			RedirectStatus: f.Options.RedirectStatus,
		},
	}
}

// warnOfUnusedPlaceholder tells the user if the targets that a command has set have a {path} that is only text. It
// changes nothing, since a script may mean that text.
func warnOfUnusedPlaceholder(c console, given links.Fields, l *link.Link, shortURL string) {
	setsTargets := given.URL != nil || given.Rules != nil || given.Split != nil
	if setsTargets && given.ForwardPath == nil && !l.ForwardsPath() && l.HasPathPlaceholder() {
		fmt.Fprintf(c.stderr, "{path} in the target is only text, because the link does not forward paths. "+
			"To fill it in, use: atajo links edit %s --forward-path\n", shortURL)
	}
}

// linkFilterFlags are the filters that "links list" and "export" share. They convert to links.Criteria. Their variables
// have longer names, so that one which is meant for another command cannot leave links out of an export.
//
//nolint:lll // A struct tag cannot be wrapped.
type linkFilterFlags struct {
	Tags        []string `name:"tag" env:"ATAJO_ONLY_TAG" sep:"none" placeholder:"TAG" help:"Only links with this tag. If repeated, with all of them."`
	ExternalID  string   `env:"ATAJO_ONLY_EXTERNAL_ID" field:"externalId" placeholder:"ID" help:"Only the link with this external ID."`
	Opened      string   `env:"ATAJO_ONLY_OPENED" placeholder:"true|false" help:"Only links that a person has clicked, or that none has."`
	CreatedFrom string   `env:"ATAJO_ONLY_CREATED_FROM" placeholder:"WHEN" help:"Only links made from this time or date on."`
	CreatedTo   string   `env:"ATAJO_ONLY_CREATED_TO" placeholder:"WHEN" help:"Only links made before this time, or up to this date."`
	Zone        string   `name:"tz" default:"UTC" help:"The IANA time zone of those dates."`

	Anonymous string `env:"ATAJO_ONLY_ANONYMOUS" placeholder:"true|false" help:"Only links that have no owner, or that have one."`
	Maker     string `env:"ATAJO_ONLY_MAKER" placeholder:"HASH" help:"Only the anonymous links of this maker."`
}

// linkArg is the argument and the flag with which a command names an existing link.
type linkArg struct {
	Code   string `arg:"" help:"The link's code, or its short URL."`
	Domain string `help:"The link's domain, if it is not the default one."`
}

// ref returns the domain and code of the link. If the argument is a short URL, --domain is ignored.
func (a linkArg) ref(env commandEnv) link.Ref {
	if ref, ok := env.Domains.ParseShortURL(a.Code); ok {
		return ref
	}
	return link.Ref{Domain: a.Domain, Code: a.Code}
}

// getLink returns the link that the argument names.
func (a linkArg) getLink(ctx context.Context, env commandEnv) (*link.Link, error) {
	l, err := env.Links.Get(ctx, env.principal, a.ref(env))
	return l, a.explainNotFound(err)
}

// explainNotFound replaces link.ErrNotFound with an error that names the link. It returns any other error unchanged.
func (a linkArg) explainNotFound(err error) error {
	if err == link.ErrNotFound { //nolint:errorlint // Other not-found errors already name what is missing.
		return fmt.Errorf("there is no link %q; find its code with: atajo links list", a.Code)
	}
	return err
}
