package dashboard

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
)

// form holds the values of an HTML form, and at most one error. Inputs have the same names as the API's fields, so
// the field that a service names in an error is the input beside which the error is shown.
//
// The exported methods are for templates.
type form struct {
	url.Values
	errorInput   string // The input that has the error, or "" if the error is about the whole form.
	errorMessage string // Empty if there is no error.
	conflicts    []string
}

func newForm() *form { return &form{Values: url.Values{}} }

// setError attaches an error to the input that it names, or to the whole form if there is no such input.
func (f *form) setError(err *httpx.HTTPError) {
	name := err.Field
	if strings.HasSuffix(name, ".if") {
		// The error is about all the conditions of a rule. It is shown beside the first.
		name += ".country"
	}
	if value, isUTM := strings.CutPrefix(name, "utm."); isUTM {
		name = "utm_" + value
	}
	if !f.Has(name) {
		f.errorInput = ""
		f.errorMessage = err.Error()
		return
	}
	f.errorInput = name
	f.errorMessage = withSubject(err.Message)
}

// withSubject completes a message that is written to follow the name of its field: "is required" becomes
// "this is required".
func withSubject(message string) string {
	firstWord, _, _ := strings.Cut(message, " ")
	switch firstWord {
	case "is", "has", "must", "cannot", "holds", "begins", "needs", "gives", "gets", "could":
		return "this " + message
	default:
		return message
	}
}

// HasError reports whether the form or one of its inputs has an error.
func (f *form) HasError() bool { return f.errorMessage != "" }

// ErrorFor returns the error of an input as a sentence, or "". An empty name stands for the whole form.
func (f *form) ErrorFor(name string) string {
	if name != f.errorInput {
		return ""
	}
	return page.Sentence(f.errorMessage)
}

// Uses reports whether an input whose name begins with one of the prefixes is filled in or has the error. Templates
// use it to open the collapsed section that holds such an input.
func (f *form) Uses(prefixes ...string) bool {
	for name := range f.Values {
		if f.Get(name) == "" && name != f.errorInput {
			continue
		}
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
	}
	return false
}

// HasValue reports whether any of the inputs that share a name has the given value.
func (f *form) HasValue(name, value string) bool { return slices.Contains(f.Values[name], value) }

// withoutTokens returns a copy of the values, without those that the template "form-tokens" adds to every form.
func (f *form) withoutTokens() url.Values {
	values := maps.Clone(f.Values)
	values.Del(csrfTokenInput)
	values.Del(formIDInput)
	return values
}

// trimmed returns the value of an input without the white space around it.
func (f *form) trimmed(name string) string { return strings.TrimSpace(f.Get(name)) }

func (f *form) isChecked(name string) bool { return f.Get(name) != "" }

func (f *form) setCheckbox(name string, checked bool) {
	if checked {
		f.Set(name, "on")
	}
}

// urlValue returns the value of an input for a URL. Users may leave out the scheme, which is then added.
func (f *form) urlValue(name string) string { return link.WithScheme(f.trimmed(name)) }

// splitCommas returns the comma-separated items in text. It trims them, and drops the empty ones.
func splitCommas(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
