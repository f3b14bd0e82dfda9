package dashboard

import (
	"context"
	"fmt"

	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
)

const tagsPerPage = 50

// The pages that change a tag take its name from the query, since a browser would resolve a segment such as "..".
const (
	tagParam     = "tag"
	newNameParam = "name"
)

func (d *Dashboard) showTags(r *request) error {
	if err := r.authorizeSelected(authz.ReadLinks); err != nil {
		return err
	}
	found, err := d.Tags.ListVisible(r.ctx, r.principal, r.selected.Name, r.pageRequest(tagsPerPage))
	if err != nil {
		return err
	}
	page := newListPage(r, found)
	if r.http.URL.Query().Has(afterParam) {
		page.Pager.First = withOwner(tagsPath, r.selected.Name)
	}
	return r.render("tags", page)
}

// tagRef returns the tag that the URL names.
func (r *request) tagRef() tags.Ref {
	query := r.http.URL.Query()
	return tags.Ref{Owner: query.Get(ownerParam), Name: query.Get(tagParam)}
}

func (r *request) returnToTags() string { return r.returnPath(withOwner(tagsPath, r.selected.Name)) }

// newTagPage returns a page that asks about the tag in the URL, and shows its links.
func (d *Dashboard) newTagPage(r *request) (confirmPage, error) {
	tag := r.tagRef()
	preview, err := d.Tags.Preview(r.ctx, r.principal, tag)
	page := confirmPage{Icon: "tag", CancelPath: r.returnToTags()}
	page.showLinks(preview, withOwner(homePath, tag.Owner, tagParam, tag.Name), true)
	return page, err
}

func (d *Dashboard) askToRenameTag(r *request) error {
	page, err := d.newTagPage(r)
	if err != nil {
		return err
	}
	page.Question, err = d.tagInput(r, newNameParam, "New name", "Give the name of another tag to merge the two.")
	if err != nil {
		return err
	}
	if !r.form.Has(newNameParam) {
		r.form.Set(newNameParam, r.tagRef().Name)
	}
	page.Title = "Rename the tag “" + r.tagRef().Name + "”"
	page.Text = "It is on " + page.Affected.String() + "."
	page.Button = "Rename the tag"
	page.Harmless = true
	return r.render("confirm", page)
}

func (d *Dashboard) renameTag(r *request) error {
	request := tags.RenameRequest{Tag: r.tagRef(), NewName: r.form.trimmed(newNameParam)}
	merges, err := d.Tags.WouldMerge(r.ctx, r.principal, request)
	if err != nil {
		return r.rejectForm(err, d.askToRenameTag)
	}
	if merges {
		return r.redirect(withOwner(tagsPath+"/merge", request.Tag.Owner,
			tagParam, request.Tag.Name, newNameParam, request.NewName, "back", r.returnPath("")), "")
	}
	done := fmt.Sprintf("Renamed “%s” to “%s” on", request.Tag.Name, request.NewName)
	return d.runRename(r, request, done, d.askToRenameTag)
}

func (r *request) mergeRequest() tags.RenameRequest {
	return tags.RenameRequest{Tag: r.tagRef(), NewName: r.http.URL.Query().Get(newNameParam), Merge: true}
}

func (d *Dashboard) askToMergeTag(r *request) error {
	request := r.mergeRequest()
	if _, err := d.Tags.WouldMerge(r.ctx, r.principal, request); err != nil {
		return err
	}
	page, err := d.newTagPage(r)
	if err != nil {
		return err
	}
	page.Title = fmt.Sprintf("Merge “%s” into “%s”?", request.Tag.Name, request.NewName)
	page.Text = fmt.Sprintf("“%s” takes the place of “%s” on %s.", request.NewName, request.Tag.Name, page.Affected)
	page.Warning = "The links of the two tags can no longer be told apart, and any share of either is revoked."
	page.Button = "Merge the tags"
	return r.render("confirm", page)
}

func (d *Dashboard) mergeTag(r *request) error {
	request := r.mergeRequest()
	done := fmt.Sprintf("Merged “%s” into “%s” on", request.Tag.Name, request.NewName)
	return d.runRename(r, request, done, d.askToMergeTag)
}

func (d *Dashboard) runRename(r *request, request tags.RenameRequest, done string, show handler) error {
	return r.runBulk(done, r.returnToTags(), show, func(ctx context.Context) (links.BulkResult, error) {
		result, err := d.Tags.Rename(ctx, r.principal, request)
		return result.BulkResult, err
	})
}

func (d *Dashboard) askToDeleteTag(r *request) error {
	page, err := d.newTagPage(r)
	if err != nil {
		return err
	}
	page.Title = "Delete the tag “" + r.tagRef().Name + "”?"
	page.Text = "This takes it off " + page.Affected.String() + ". The links stay, and any share of the tag is revoked."
	page.Button = "Delete the tag"
	return r.render("confirm", page)
}

func (d *Dashboard) deleteTag(r *request) error {
	request := tags.DeleteRequest{Tag: r.tagRef()}
	return r.runBulk("Took “"+request.Tag.Name+"” off", r.returnToTags(), d.askToDeleteTag,
		func(ctx context.Context) (links.BulkResult, error) { return d.Tags.Delete(ctx, r.principal, request) })
}
