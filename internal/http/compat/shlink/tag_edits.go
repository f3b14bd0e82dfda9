package shlink

import (
	"context"
	"errors"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/core/validate"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
)

// These routes change a tag on all links that the key's lists show. As in Shlink, they take its name as it is written.
// A tag with many links may take longer than httpx.RequestTimeout, so they run without that deadline.

func (a *API) renameTag(r *request) (any, error) {
	var body struct {
		OldName string `json:"oldName"`
		NewName string `json:"newName"`
	}
	if err := httpx.ReadJSON(r.Request, &body); err != nil {
		return nil, err
	}
	rename := tags.RenameRequest{Tag: tags.Ref{Name: body.OldName}, NewName: body.NewName}
	result, err := a.Tags.Rename(context.WithoutCancel(r.Context()), r.principal, rename)
	switch {
	case errors.Is(err, tags.ErrNotFound):
		return nil, tagNotFound(body.OldName)
	case errors.Is(err, tags.ErrExists):
		subject := errorSubject{OldName: body.OldName, NewName: body.NewName}
		return nil, &typedError{name: "tag-conflict", status: http.StatusConflict, subject: subject, err: err}
	case err != nil:
		return nil, typeTagError(err)
	}
	return nil, checkAllChanged(result.BulkResult)
}

// deleteTags takes tags off their links. A tag that does not exist is no error.
func (a *API) deleteTags(r *request) (any, error) {
	names := listParam(r.query, "tags")
	if len(names) == 0 {
		return nil, errs.Invalid("tags", "is required; name each tag to delete as tags[]=NAME")
	}
	for _, name := range names {
		if err := validate.Line("tags", name, links.MaxTagLength); err != nil {
			return nil, err
		}
	}

	ctx := context.WithoutCancel(r.Context())
	var all links.BulkResult
	for _, name := range names {
		result, err := a.Tags.Delete(ctx, r.principal, tags.DeleteRequest{Tag: tags.Ref{Name: name}})
		if err != nil && !errors.Is(err, tags.ErrNotFound) {
			return nil, typeTagError(err)
		}
		all.Changed += result.Changed
		all.Failed += result.Failed
		all.Errors = append(all.Errors, result.Errors...)
	}
	return nil, checkAllChanged(all)
}

// checkAllChanged returns an error if some links have kept their tag. Shlink's answer has no body that could say so.
func checkAllChanged(result links.BulkResult) error {
	if result.Failed == 0 {
		return nil
	}
	first := result.Errors[0]
	cause := httpx.ToHTTPError(first.Err)
	return typeTagError(httpx.NewError(cause.Status, "the tag was changed on %d short URLs, and stays on %d; %s/%s: %s",
		result.Changed, result.Failed, first.Ref.Domain, first.Ref.Code, cause.Error()))
}

// typeTagError gives a lack of permission the type by which Shlink's clients know it.
func typeTagError(err error) error {
	if httpx.ToHTTPError(err).Status != http.StatusForbidden {
		return err
	}
	return &typedError{name: "forbidden-tag-operation", err: err}
}
