package page

import (
	_ "embed"
	"html/template"
	"strings"
)

var (
	//go:embed visitor.css
	visitorStyle string
	//go:embed visitor.html
	visitorTemplates string
)

// VisitorPages renders the pages for the visitors of short links. Each page has its style inline, and loads nothing
// else. A VisitorPages is safe for concurrent use.
type VisitorPages struct {
	// SecurityPolicy is the Content-Security-Policy header to send with the pages.
	SecurityPolicy string

	templates *template.Template
}

// NewVisitorPages parses the templates of the visitors' pages.
func NewVisitorPages() *VisitorPages {
	style, securityPolicy := Inline(visitorStyle)
	funcs := template.FuncMap{"style": func() template.CSS { return style }}
	return &VisitorPages{
		SecurityPolicy: securityPolicy,
		templates:      template.Must(template.New("").Funcs(funcs).Parse(visitorTemplates)),
	}
}

type notice struct {
	Title string
	Text  string
}

// Notice returns a page that has only a heading and a paragraph, such as the one for an unknown code.
func (v *VisitorPages) Notice(title, text string) string {
	return v.render("notice", notice{Title: title, Text: text})
}

// NotFound returns the page for a code that leads nowhere. It is the same whatever the reason, so that it reveals
// nothing about a link.
func (v *VisitorPages) NotFound() string {
	return v.Notice("Link not found", "Check the address. The link may also have been removed or stopped.")
}

// WithRequestID adds a request's ID to a page that Notice has returned. The page is not rendered again, because an
// outage can fail every visit.
func WithRequestID(notice, id string) string {
	paragraph := "<p>Request ID: <code>" + template.HTMLEscapeString(id) + "</code></p>\n"
	return strings.Replace(notice, "</main>", paragraph+"</main>", 1)
}

// Form is the data of a page that a visitor must submit to be redirected.
type Form struct {
	ID       string // Identifies this copy of the form, so that submitting it twice counts as one visit.
	Referrer string // The host that the visitor came from before the form.
	Error    string // Why the previous password was rejected, if there was one.
}

// Password returns the page that asks for a link's password.
func (v *VisitorPages) Password(form Form) string {
	form.Error = Sentence(form.Error)
	return v.render("password", form)
}

// Confirm returns the page that asks a visitor to press a button.
func (v *VisitorPages) Confirm(form Form) string { return v.render("confirm", form) }

// Preview is the data of the page that shows where a link leads.
type Preview struct {
	Path    string   // The link's escaped path with the visit's query, which the "Continue" button opens.
	Targets []string // Every URL that the link may redirect to.
	// ShortURL is the link's own address, with which the form for a report is filled in.
	ShortURL string
	// HiddenReason, if not empty, is shown in place of the targets.
	HiddenReason string
}

// Preview returns the page that shows where a link leads.
func (v *VisitorPages) Preview(p Preview) string { return v.render("preview", p) }

func (v *VisitorPages) render(name string, data any) string {
	var html strings.Builder
	if err := v.templates.ExecuteTemplate(&html, name, data); err != nil {
		panic(err) // Only a bug in a template can cause this.
	}
	return html.String()
}
