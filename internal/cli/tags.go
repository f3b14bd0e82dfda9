package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
)

type tagsCommand struct {
	databaseFlags
	Owner string `env:"ATAJO_ONLY_OWNER" placeholder:"NAME" help:"Only on the links of this user or team."`

	List   tagsList   `cmd:"" default:"withargs" help:"List the tags, with their numbers of links."`
	Rename tagsRename `cmd:"" help:"Rename a tag, or merge it into another."`
	Delete tagsDelete `cmd:"" help:"Take a tag off its links, which stay."`
}

func (tagsCommand) Help() string {
	return "A share of a tag follows a rename. Merging and deleting revoke it.\n\n" + examples(
		"atajo tags list --owner marketing",
		"atajo tags rename sprng spring",
		"atajo tags delete draft --dry-run",
	)
}

type tagsList struct{}

func (tagsList) Run(ctx context.Context, c console, parent *tagsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if _, err := env.Owners.Select(ctx, env.principal, parent.Owner); err != nil {
			return err
		}
		all, err := paging.All(func(page paging.Request) (paging.Page[sqldb.Tag], error) {
			return env.Tags.ListVisible(ctx, env.principal, parent.Owner, page)
		})
		if err != nil {
			return err
		}
		row := func(tag api.Tag) string { return fmt.Sprintf("%s\t%d", tag.Name, tag.Links) }
		return printList(env.printer, all, api.ShowTag, "TAG\tLINKS", row)
	})
}

type tagsRename struct {
	Tag     string `arg:"" help:"The tag's present name."`
	NewName string `arg:"" help:"Its new name. If that is a tag already, the two are merged."`
	bulkFlags
}

func (cmd *tagsRename) Run(ctx context.Context, c console, parent *tagsCommand, parsed *kong.Context) error {
	if err := rejectBlankFilters(parsed); err != nil {
		return err
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		request := tags.RenameRequest{Tag: tags.Ref{Owner: parent.Owner, Name: cmd.Tag}, NewName: cmd.NewName}
		merges, err := env.Tags.WouldMerge(ctx, env.principal, request)
		if err != nil {
			return explainUnknownTag(cmd.Tag, err)
		}
		request.Merge = merges
		object := fmt.Sprintf(" %q to %q on", cmd.Tag, cmd.NewName)
		verb := bulkVerb{present: "rename" + object, past: "Renamed" + object}
		if merges {
			object = fmt.Sprintf(" %q into %q on", cmd.Tag, cmd.NewName)
			verb = bulkVerb{present: "merge" + object, past: "Merged" + object}
		}
		return cmd.run(ctx, c, env, verb, func(dryRun bool) (links.BulkResult, error) {
			request.DryRun = dryRun
			result, err := env.Tags.Rename(ctx, env.principal, request)
			return result.BulkResult, err
		})
	})
}

type tagsDelete struct {
	Tag string `arg:"" help:"A tag from: atajo tags list"`
	bulkFlags
}

func (cmd *tagsDelete) Run(ctx context.Context, c console, parent *tagsCommand, parsed *kong.Context) error {
	if err := rejectBlankFilters(parsed); err != nil {
		return err
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		verb := bulkVerb{present: fmt.Sprintf("take %q off", cmd.Tag), past: fmt.Sprintf("Took %q off", cmd.Tag)}
		return cmd.run(ctx, c, env, verb, func(dryRun bool) (links.BulkResult, error) {
			request := tags.DeleteRequest{Tag: tags.Ref{Owner: parent.Owner, Name: cmd.Tag}, DryRun: dryRun}
			result, err := env.Tags.Delete(ctx, env.principal, request)
			return result, explainUnknownTag(cmd.Tag, err)
		})
	})
}

// explainUnknownTag replaces tags.ErrNotFound with an error that names the tag. It returns any other error unchanged.
func explainUnknownTag(name string, err error) error {
	if errors.Is(err, tags.ErrNotFound) {
		return fmt.Errorf("there is no tag %q; see the tags with: atajo tags list", name)
	}
	return err
}
