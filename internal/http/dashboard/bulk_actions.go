package dashboard

import (
	"net/url"
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
	"atajo/internal/service/transfer"
)

// The inputs of bulk actions have the names of the fields in the API's request.
const (
	addTagsInput    = "addTags"
	removeTagsInput = "removeTags"
	newOwnerInput   = "set.owner"
	expiryInput     = "set.expiresAt"
)

// bulkAction is something that the list can do with the selected links.
type bulkAction struct {
	Name  string // In the URL.
	Label string // In the list's menu.

	needs authz.Action
	title string // Of the page that asks, with a %s for the number of links.
	done  string // Begins the message that follows, before the number of links.

	// describe completes the page that asks.
	describe func(*Dashboard, *request, *confirmPage) error
	// request reads that page's form. It is nil for an action that changes nothing.
	request bulkReader
}

// bulkReader returns the change that a posted form asks for.
type bulkReader func(*Dashboard, *request) (links.BulkRequest, error)

func bulkActions() []bulkAction {
	setDisabled := func(disabled bool) bulkReader {
		return func(*Dashboard, *request) (links.BulkRequest, error) {
			return links.BulkRequest{Set: links.Fields{Disabled: &disabled}}, nil
		}
	}
	return []bulkAction{
		{
			Name: "tag", Label: "Add tags", needs: authz.EditLinks, title: "Add tags to %s", done: "Tagged",
			describe: (*Dashboard).describeTagging, request: (*Dashboard).readTagging,
		},
		{
			Name: "untag", Label: "Remove tags", needs: authz.EditLinks, title: "Remove tags from %s", done: "Untagged",
			describe: (*Dashboard).describeUntagging, request: (*Dashboard).readUntagging,
		},
		{
			Name: "move", Label: "Move", needs: authz.GiveLinks, title: "Move %s", done: "Moved",
			describe: (*Dashboard).describeMoving, request: (*Dashboard).readMoving,
		},
		{
			Name: "disable", Label: "Disable", needs: authz.EditLinks, title: "Disable %s?", done: "Disabled",
			describe: (*Dashboard).describeDisabling, request: setDisabled(true),
		},
		{
			Name: "enable", Label: "Enable", needs: authz.EditLinks, title: "Enable %s?", done: "Enabled",
			describe: (*Dashboard).describeEnabling, request: setDisabled(false),
		},
		{
			Name: "expire", Label: "Set the expiry", needs: authz.EditLinks, title: "Set the expiry of %s",
			done: "Set the expiry of", describe: (*Dashboard).describeExpiring, request: (*Dashboard).readExpiring,
		},
		{
			Name: "export", Label: "Export", needs: authz.ExportLinks, title: "Export %s",
			describe: (*Dashboard).describeExporting,
		},
		{
			Name: "delete", Label: "Delete", needs: authz.EditLinks, title: "Delete %s?", done: "Deleted",
			describe: (*Dashboard).describeDeleting, request: (*Dashboard).readDeleting,
		},
	}
}

// BulkActions returns what the user may do with the selected owner's links.
func (v view) BulkActions() []bulkAction {
	return slices.DeleteFunc(bulkActions(), func(action bulkAction) bool {
		return !v.CanForSelected(action.needs) || (action.needs == authz.GiveLinks && !v.HasTeams())
	})
}

// findBulkAction returns the named action, if the user may do it for the selected owner.
func (r *request) findBulkAction(name string) (bulkAction, error) {
	for _, action := range bulkActions() {
		if action.Name == name {
			return action, r.authorizeSelected(action.needs)
		}
	}
	return bulkAction{}, errs.Invalid(bulkActionParam, "%.40q is not an action; choose one in the list of links", name)
}

// tagInput returns an input for tags, which suggests those of the selected owner.
func (d *Dashboard) tagInput(r *request, name, label, hint string) (*confirmInput, error) {
	request := tags.NamesRequest{Owner: r.selected.Name, Limit: maxTagChoices}
	names, err := d.Tags.VisibleNames(r.ctx, r.principal, request)
	return &confirmInput{Name: name, Label: label, Hint: hint, Suggestions: names}, err
}

func (d *Dashboard) describeTagging(r *request, page *confirmPage) (err error) {
	page.Icon = "tag"
	page.Text = "Each link keeps the tags that it has."
	page.Button = "Add the tags"
	page.Harmless = true
	page.Question, err = d.tagInput(r, addTagsInput, "Tags to add", "Separate them with commas.")
	return err
}

func (d *Dashboard) readTagging(r *request) (links.BulkRequest, error) {
	names, err := d.requiredTags(r, addTagsInput)
	return links.BulkRequest{AddTags: names}, err
}

func (d *Dashboard) describeUntagging(r *request, page *confirmPage) (err error) {
	page.Icon = "tag"
	page.Text = "Each link keeps its other tags."
	page.Button = "Remove the tags"
	page.Harmless = true
	page.Question, err = d.tagInput(r, removeTagsInput, "Tags to remove", "Separate them with commas.")
	return err
}

func (d *Dashboard) readUntagging(r *request) (links.BulkRequest, error) {
	names, err := d.requiredTags(r, removeTagsInput)
	return links.BulkRequest{RemoveTags: names}, err
}

func (d *Dashboard) requiredTags(r *request, input string) ([]string, error) {
	names, err := d.Tags.ParseList(r.ctx, r.principal, r.selected.Name, input, r.form.Get(input))
	if err == nil && len(names) == 0 {
		return nil, errs.Invalid(input, "is required")
	}
	return names, err
}

func (d *Dashboard) describeMoving(r *request, page *confirmPage) error {
	recipients, _, err := d.Owners.Recipients(r.ctx, r.principal, maxRecipientChoices)
	page.Icon = "transfer"
	page.Text = "Their short URLs stay the same, and their clicks, statistics and history go with them."
	if !authz.Can(r.principal, authz.AccessAllAccounts) {
		page.Notes = append(page.Notes, "If you give them to another user, you no longer see them. "+
			"If you give them to a team, only a manager of that team can move them again.")
	}
	page.Button = "Move the links"
	page.Harmless = true
	page.Question = &confirmInput{Name: newOwnerInput, Label: "New owner", Hint: "The name of a user or a team."}
	for _, account := range recipients {
		page.Question.Suggestions = append(page.Question.Suggestions, account.Name)
	}
	return err
}

func (*Dashboard) readMoving(r *request) (links.BulkRequest, error) {
	owner := r.form.trimmed(newOwnerInput)
	if owner == "" {
		return links.BulkRequest{}, errs.Invalid(newOwnerInput, "is required")
	}
	return links.BulkRequest{Set: links.Fields{Owner: &owner}}, nil
}

func (*Dashboard) describeDisabling(_ *request, page *confirmPage) error {
	page.Icon = "power"
	page.Text = "The links stop working until you enable them again. Their statistics stay."
	page.Button = "Disable the links"
	return nil
}

func (*Dashboard) describeEnabling(_ *request, page *confirmPage) error {
	page.Icon = "power"
	page.Text = "Those that are disabled work again, unless they have expired or are stopped for another reason."
	page.Button = "Enable the links"
	page.Harmless = true
	return nil
}

func (*Dashboard) describeExpiring(r *request, page *confirmPage) error {
	page.Icon = "clock"
	page.Text = "This replaces the expiry of each link. A time in the past stops them at once."
	page.Button = "Set the expiry"
	page.Inputs.Set(zoneInput, r.zone.String())
	page.Question = &confirmInput{
		Name:     expiryInput,
		Label:    "Expires",
		Hint:     "The time zone is " + r.zone.String() + ". Leave it empty, and the links never expire.",
		Type:     "datetime-local",
		Optional: true,
	}
	return nil
}

func (*Dashboard) readExpiring(r *request) (links.BulkRequest, error) {
	expiresAt, err := r.form.parseTime(expiryInput)
	return links.BulkRequest{Set: links.Fields{ExpiresAt: &expiresAt}}, err
}

func (*Dashboard) describeExporting(r *request, page *confirmPage) error {
	page.Icon = "save"
	page.Text = "CSV is for spreadsheets. JSON Lines holds every field, and is best for importing again."
	page.Harmless = true
	query := r.filterQuery()
	if sent := r.http.URL.Query(); !sent.Has(selectAllParam) {
		query = url.Values{selectedIDParam: sent[selectedIDParam]}
	}
	download := func(label string, format transfer.Format) pageLink {
		query.Set("format", string(format))
		return pageLink{Label: label, Path: withQuery(exportPath, query)}
	}
	page.Downloads = []pageLink{download("CSV", transfer.CSV), download("JSON Lines", transfer.JSONLines)}
	return nil
}

func (*Dashboard) describeDeleting(_ *request, page *confirmPage) error {
	page.Text = "The links stop working, and their statistics are lost. To keep those, disable the links instead."
	page.Warning = "This cannot be undone."
	page.Button = "Delete the links"
	return nil
}

func (*Dashboard) readDeleting(*request) (links.BulkRequest, error) {
	return links.BulkRequest{Delete: true}, nil
}
