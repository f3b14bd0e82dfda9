package api

import (
	"cmp"
	"context"
	"net/http"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerTagRoutes() {
	register(a, route{
		id:      "listTags",
		pattern: "GET /api/tags",
		summary: "List the tags of the caller or of a team",
		needs:   authz.ReadLinks,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
	}, a.listTags)
	register(a, route{
		id:      "renameTag",
		pattern: "PATCH /api/tags/{tag}",
		summary: "Rename a tag on all of an owner's links, or merge it into another",
		needs:   authz.EditLinks,
	}, a.renameTag)
	register(a, route{
		id:      "deleteTag",
		pattern: "DELETE /api/tags/{tag}",
		summary: "Take a tag off all of an owner's links",
		needs:   authz.EditLinks,
	}, a.deleteTag)
}

// Tag is the JSON form of a tag.
type Tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links" doc:"How many links bear it."`
}

// ShowTag returns the JSON form of a tag.
func ShowTag(t sqldb.Tag) Tag { return Tag(t) }

type listTagsInput struct {
	Owner string `query:"owner" doc:"A user or a team. The caller, unless given."`
	PageParams
}

func (a *API) listTags(ctx context.Context, p auth.Principal, in *listTagsInput) (*jsonResponse[List[Tag]], error) {
	page, err := a.Tags.List(ctx, p, in.Owner, in.pageRequest())
	return respond(ListOf(page, ShowTag), err)
}

// TagParams are the parameters of a change to a tag.
type TagParams struct {
	Tag    string `path:"tag" doc:"As one percent-encoded segment."`
	Owner  string `query:"owner" doc:"A user or a team. The caller, unless given."`
	DryRun bool   `query:"dryRun" doc:"Give the same answer, and change nothing."`
}

// ref rejects a parameter without a value. huma would ignore it, so a bare "?dryRun" would make the change.
func (t TagParams) ref(ctx context.Context, p auth.Principal) (tags.Ref, error) {
	query := ctx.Value(requestKey{}).(*http.Request).URL.Query()
	for _, name := range []string{"owner", "dryRun"} {
		if query.Has(name) && query.Get(name) == "" {
			return tags.Ref{}, errs.Invalid(name, "has no value; give one, or leave the parameter out")
		}
	}
	return tags.Ref{Owner: cmp.Or(t.Owner, p.Account.Name), Name: t.Tag}, nil
}

type tagChange struct {
	Name string `json:"name" minLength:"1" maxLength:"100" doc:"If the owner has this tag too, the two are merged."`
}

type renameTagInput struct {
	TagParams
	jsonBody[tagChange]
}

func (a *API) renameTag(ctx context.Context, p auth.Principal, in *renameTagInput) (*jsonResponse[BulkResult], error) {
	tag, err := in.ref(ctx, p)
	if err != nil {
		return nil, err
	}
	request := tags.RenameRequest{Tag: tag, NewName: in.body.Name, Merge: true, DryRun: in.DryRun}
	// A tag with many links may take longer than httpx.RequestTimeout.
	result, err := a.Tags.Rename(context.WithoutCancel(ctx), p, request)
	return respond(ShowBulkResult(result.BulkResult, in.DryRun), err)
}

func (a *API) deleteTag(ctx context.Context, p auth.Principal, in *TagParams) (*jsonResponse[BulkResult], error) {
	// A bulk change takes dryRun in its body. If one were ignored here, a dry run would delete the tag.
	if ctx.Value(requestKey{}).(*http.Request).ContentLength != 0 {
		return nil, errs.Invalid("", "this route takes no body; give owner and dryRun in the query")
	}
	tag, err := in.ref(ctx, p)
	if err != nil {
		return nil, err
	}
	result, err := a.Tags.Delete(context.WithoutCancel(ctx), p, tags.DeleteRequest{Tag: tag, DryRun: in.DryRun})
	return respond(ShowBulkResult(result, in.DryRun), err)
}
