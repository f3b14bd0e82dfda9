package dashboard

// confirmPage is the data of confirm.html, which asks the user to confirm an action that cannot be undone. Its
// button posts to the same URL again, so one handler both asks and acts:
//
//	if !r.isConfirmed() {
//		return r.render("confirm", confirmPage{...})
//	}
type confirmPage struct {
	Title      string
	Text       string
	Button     string // The label of the button that confirms.
	CancelPath string // Where the "Cancel" link leads.
}

// isConfirmed reports whether the request was submitted from confirm.html.
func (r *request) isConfirmed() bool { return r.form.Has("confirmed") }
