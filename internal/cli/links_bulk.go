package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/alecthomas/kong"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
)

// selectionFlags pick the links of "links bulk" and "export", either by their codes or as "links list" does.
type selectionFlags struct {
	Codes  []string `arg:"" optional:"" name:"code" help:"Codes or short URLs, in place of filters."`
	Search string   `short:"q" field:"q" env:"ATAJO_ONLY_SEARCH" help:"Only links that this search finds."`
	Domain string   `env:"ATAJO_ONLY_DOMAIN" help:"Only links on this domain; or the domain of the codes."`
	Status string   `env:"ATAJO_ONLY_STATUS" help:"Only links with this status, such as expired."`
	linkFilterFlags
}

func (f selectionFlags) selection(env commandEnv, ownerName string) links.Selection {
	var refs []link.Ref
	for _, code := range f.Codes {
		refs = append(refs, linkArg{Code: code, Domain: f.Domain}.ref(env))
	}
	return links.NewSelection(refs, f.Domain, links.SelectionFilter{
		Search:   f.Search,
		Owner:    ownerName,
		Status:   f.Status,
		Criteria: links.Criteria(f.linkFilterFlags),
	})
}

// linksBulk has variables of its own, so that one which is meant for a single link cannot change thousands.
//
//nolint:lll // A struct tag cannot be wrapped.
type linksBulk struct {
	selectionFlags
	Owner string `env:"ATAJO_ONLY_OWNER" placeholder:"NAME" help:"Only the links of this user or team."`
	All   bool   `env:"ATAJO_BULK_ALL" help:"Every link, if there are no codes and no filter."`

	AddTags    []string  `group:"Actions" env:"ATAJO_BULK_ADD_TAGS" sep:"none" placeholder:"TAG" help:"Add these tags, comma-separated."`
	RemoveTags []string  `group:"Actions" env:"ATAJO_BULK_REMOVE_TAGS" sep:"none" placeholder:"TAG" help:"Remove these tags, comma-separated."`
	MoveTo     *string   `group:"Actions" env:"ATAJO_BULK_MOVE_TO" field:"set.owner" placeholder:"NAME" help:"Give the links to this user or team."`
	Disable    bool      `group:"Actions" env:"ATAJO_BULK_DISABLE" xor:"disable" help:"Stop the links, and keep them."`
	Enable     bool      `group:"Actions" env:"ATAJO_BULK_ENABLE" xor:"disable" help:"Let disabled links work again."`
	Expires    *bulkTime `group:"Actions" env:"ATAJO_BULK_EXPIRES" field:"set.expiresAt" placeholder:"WHEN" help:"A span such as 7d or 12h, a date, a time, or never."`
	Set        string    `group:"Actions" env:"ATAJO_BULK_SET" secret:"" placeholder:"JSON" help:"Any fields, as the API's edit takes them."`
	Delete     bool      `group:"Actions" env:"ATAJO_BULK_DELETE" help:"Delete the links and their statistics."`

	bulkFlags
}

// bulkTime is a linkTime that may not be blank, since a script's unset variable would clear the expiry of many links.
type bulkTime linkTime

func (t *bulkTime) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("has no value; give a time, or never")
	}
	return (*linkTime)(t).UnmarshalText(text)
}

func (linksBulk) Help() string {
	return "Counts the links that would change, and asks before it changes them.\n\n" +
		examples(
			"atajo links bulk --tag spring --disable --add-tags archived",
			"atajo links bulk --status expired --created-to 2026-12-31 --delete --dry-run",
			"atajo links bulk sale promo --move-to marketing --yes",
			`atajo links bulk --tag spring --set '{"expiredUrl": "https://shop.example/"}'`,
		)
}

func (cmd *linksBulk) Run(ctx context.Context, c console, parent *linksCommand, parsed *kong.Context) error {
	if err := rejectBlankFilters(parsed); err != nil {
		return err
	}
	fields, err := cmd.fields()
	if err != nil {
		return err
	}
	request := links.BulkRequest{Set: fields, Delete: cmd.Delete}
	if fields == (links.Fields{}) && len(cmd.AddTags)+len(cmd.RemoveTags) == 0 && !cmd.Delete {
		return newUsageError("nothing to change; see the actions with: atajo links bulk --help")
	}
	verb := bulkVerb{present: "change", past: "Changed"}
	if cmd.Delete {
		verb = bulkVerb{present: "delete", past: "Deleted"}
	}

	return parent.withServices(ctx, c, func(env commandEnv) error {
		request.Selection = cmd.selection(env, cmd.Owner)
		selectsAll := request.Filter != nil && request.Filter.IsEmpty()
		switch {
		case selectsAll && !cmd.All:
			return newUsageError("no links are chosen; give codes, a filter such as --tag, or --all")
		case selectsAll:
			request.Filter.All = true
		case cmd.All:
			return newUsageError("--all: cannot be combined with codes or a filter")
		}
		request.AddTags, err = cmd.parseTags(ctx, env, "addTags", cmd.AddTags)
		if err != nil {
			return err
		}
		request.RemoveTags, err = cmd.parseTags(ctx, env, "removeTags", cmd.RemoveTags)
		if err != nil {
			return err
		}
		if request.Filter != nil && !cmd.Yes {
			// A link that is created while the user reads the count is not among those that they agree to.
			request.Filter.NewestAt = time.Now()
		}
		return cmd.run(ctx, c, env, verb, func(dryRun bool) (links.BulkResult, error) {
			request.DryRun = dryRun
			result, err := env.Links.Bulk(ctx, env.principal, request)
			request.Confirmed = int(result.Matched) // for the run that follows a dry one
			return result, err
		})
	})
}

// parseTags returns the tags in the values of a flag that may be repeated.
func (cmd *linksBulk) parseTags(ctx context.Context, env commandEnv, field string, lists []string) ([]string, error) {
	var all []string
	for _, list := range lists {
		names, err := env.Tags.ParseList(ctx, env.principal, cmd.Owner, field, list)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return nil, errs.Invalid(field, "is empty; give the name of a tag")
		}
		all = append(all, names...)
	}
	return all, nil
}

// fields returns the fields of --set together with those of the other flags.
func (cmd *linksBulk) fields() (fields links.Fields, err error) {
	if cmd.Set != "" {
		fields, err = api.ParseLinkChange([]byte(cmd.Set))
		if err != nil {
			return links.Fields{}, newUsageError("--set: " + err.Error())
		}
	}
	var disabled *bool
	if cmd.Disable || cmd.Enable {
		disabled = &cmd.Disable
	}
	isRepeated := (disabled != nil && fields.Disabled != nil) ||
		(cmd.MoveTo != nil && fields.Owner != nil) ||
		(cmd.Expires != nil && fields.ExpiresAt != nil)
	if isRepeated {
		return links.Fields{}, newUsageError("--set: has a field that another flag sets too; leave one of them out")
	}
	fields.Disabled = cmp.Or(disabled, fields.Disabled)
	fields.Owner = cmp.Or(cmd.MoveTo, fields.Owner)
	fields.ExpiresAt = cmp.Or((*time.Time)(cmd.Expires), fields.ExpiresAt)
	return fields, nil
}
