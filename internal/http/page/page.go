// Package page holds the look that all of Atajo's pages share, and the few
// pages that the visitors of a link may see.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	//go:embed base.css
	baseStyle string
	//go:embed visitor.css
	visitorStyle string
	//go:embed visitor.html
	visitorPages string
)

// BaseStyle returns the colours, type and controls of every page, as CSS.
func BaseStyle() string { return baseStyle }

// Inline returns the base style and more, for a page that loads nothing else,
// and that page's Content-Security-Policy. The policy leaves out form-action,
// which browsers would apply to the target of an unlocked link.
func Inline(more string) (style template.CSS, securityPolicy string) {
	css := strings.Join(strings.Fields(baseStyle+more), " ")
	sum := sha256.Sum256([]byte(css))
	return template.CSS(css), "default-src 'none'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-" +
		base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Visitor renders pages that need no second request. It is safe for concurrent use.
type Visitor struct {
	templates      *template.Template
	SecurityPolicy string
}

// NewVisitor returns a Visitor.
func NewVisitor() *Visitor {
	style, securityPolicy := Inline(visitorStyle)
	functions := template.FuncMap{"style": func() template.CSS { return style }}
	return &Visitor{templates: template.Must(template.New("").Funcs(functions).Parse(visitorPages)), SecurityPolicy: securityPolicy}
}

// Notice returns a page that only says something.
func (v *Visitor) Notice(title, text string) string {
	return v.render("notice", map[string]string{"Title": title, "Text": text})
}

// PasswordForm asks for a link's password.
type PasswordForm struct {
	ID       string // tells a second submit of this form from another visit
	Referrer string // the host that the visitor came from
	Error    string // why the last try failed, if one did
}

// Password returns the page for a form.
func (v *Visitor) Password(form PasswordForm) string {
	form.Error = Sentence(form.Error)
	return v.render("password", form)
}

// Preview says where a link leads.
type Preview struct {
	Path    string // of the link
	Targets []string
	Secret  string // why there are no Targets
}

// Preview returns the page for p.
func (v *Visitor) Preview(p Preview) string { return v.render("preview", p) }

func (v *Visitor) render(name string, data any) string {
	var b strings.Builder
	if err := v.templates.ExecuteTemplate(&b, name, data); err != nil {
		panic(err) // only a bug in a template can do this
	}
	return b.String()
}

// Sentence gives the message of an error a capital and a full stop.
func Sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	// A host name or a quoted value keeps its case.
	if word, _, _ := strings.Cut(message, " "); !strings.ContainsAny(word, ".:/") {
		message = string(unicode.ToUpper(first)) + message[size:]
	}
	if strings.HasSuffix(message, "?") || strings.HasSuffix(message, ".") {
		return message
	}
	return message + "."
}
