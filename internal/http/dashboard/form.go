package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
)

// form is what a form holds, and what is wrong with it. Its inputs are named as
// the API's fields are, so a refusal finds its input by itself.
type form struct {
	url.Values
	faulty  string // the input at fault; empty for the whole form
	problem string
}

func (f *form) fail(refusal *httpx.HTTPError) {
	f.faulty, f.problem = refusal.Field, refusal.Message
	if strings.HasSuffix(f.faulty, ".if") { // all of a rule's conditions
		f.faulty += ".country"
	}
	if !f.Has(f.faulty) {
		f.faulty, f.problem = "", refusal.Error()
		return
	}
	// Many messages go on from the name of their field.
	if verb, _, _ := strings.Cut(f.problem, " "); slices.Contains([]string{"is", "has", "must", "cannot", "holds", "begins", "needs", "gives"}, verb) {
		f.problem = "this " + f.problem
	}
}

// Problem returns what is wrong with an input, or with the whole form if name is empty.
func (f *form) Problem(name string) string {
	if name != f.faulty {
		return ""
	}
	return page.Sentence(f.problem)
}

// Failed reports whether anything is wrong.
func (f *form) Failed() bool { return f.problem != "" }

// Uses reports whether an input whose name has one of the prefixes is filled in, or at fault.
func (f *form) Uses(prefixes ...string) bool {
	for name := range f.Values {
		matches := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if matches && (f.Get(name) != "" || name == f.faulty) {
			return true
		}
	}
	return false
}

// Holds reports whether one of the inputs with a name has the value.
func (f *form) Holds(name, value string) bool { return slices.Contains(f.Values[name], value) }

// input is what the template of that name needs.
type input struct {
	Name, Label, Value, Problem string
	With                        map[string]string // type, hint, placeholder, list, autocomplete, required, autofocus
}

// Input describes one input. with holds pairs of a setting and its value.
func (f *form) Input(name, label string, with ...string) input {
	in := input{Name: name, Label: label, Value: f.Get(name), Problem: f.Problem(name), With: map[string]string{}}
	for pair := range slices.Chunk(with, 2) {
		in.With[pair[0]] = pair[1]
	}
	if in.With["type"] == "password" {
		in.Value = ""
	}
	if f.faulty != "" {
		delete(in.With, "autofocus") // the input at fault gets it
	}
	return in
}

func (f *form) text(name string) string { return strings.TrimSpace(f.Get(name)) }

// list returns the values of an input that has commas between them.
func (f *form) list(name string) []string { return splitList(f.Get(name)) }

func splitList(text string) (values []string) {
	for value := range strings.SplitSeq(text, ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}
