package dashboard

import (
	"maps"
	"net/url"

	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// confirmPage is the data of confirm.html, which asks the user to confirm an action. Its title names the object.
type confirmPage struct {
	Icon    string // The name of an icon for the action; "delete" if empty.
	Title   string
	Text    string
	Warning string // What the user is most likely to regret, if anything.

	Affected link.Count // The links that the action affects, of which the page shows examples.
	Links    []pageLink // Pages that list those links.
	Notes    []string   // Further effects, a paragraph each.

	Recipient *recipientChoice // The input that asks who gets the links, or nil.
	Question  *confirmInput    // Another input that the action needs, or nil.
	Checkbox  *confirmInput    // A further step that the user may ask for, or nil.
	Choices   []confirmInput   // Checkboxes whose labels are submitted, unconfirmed, for a further question.
	Downloads []pageLink       // Links that take the place of the button, for an action that changes nothing.

	Button     string     // The label of the button that confirms.
	Harmless   bool       // The action stops and deletes nothing, so the button is not red.
	Inputs     url.Values // What that button submits. It must ask for nothing that the page does not describe.
	CancelPath string     // Where the "Cancel" link leads.
}

// confirmInput is a labelled input on confirm.html.
type confirmInput struct {
	Name, Label, Hint string
	Type              string // "text" if empty.
	Optional          bool
	Suggestions       []string
}

// confirmedRoute registers an action that the user must confirm. A GET calls ask, which renders confirm.html. The
// button on that page posts to the same URL, which calls act. Any other POST is redirected to the question.
func (d *Dashboard) confirmedRoute(path string, action authz.Action, ask, act handler) {
	actIfConfirmed := func(r *request) error {
		if !r.isConfirmed() {
			return r.redirectWithInputs(r.http.URL.EscapedPath())
		}
		return act(r)
	}
	d.pageRoute(path, action, ask)
	d.formRoute(path, action, actIfConfirmed, ask)
}

// isConfirmed reports whether the request was submitted from confirm.html.
func (r *request) isConfirmed() bool { return r.form.Has("confirmed") }

// redirectWithInputs redirects a POST to a page, with the form's inputs in the query. Unlike the response to a POST,
// such a page can be reloaded, and returned to with the browser's Back button.
func (r *request) redirectWithInputs(path string) error {
	query := r.http.URL.Query()
	maps.Copy(query, r.form.withoutTokens())
	return r.redirect(withQuery(path, query), "")
}
