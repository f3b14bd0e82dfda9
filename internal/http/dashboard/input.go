package dashboard

import (
	"fmt"
	"slices"
)

// input is the dot of the templates "input", "checkbox" and "input-note" in templates/parts/form.html.
type input struct {
	Name  string
	Label string
	Value string
	Error string

	// Templates set the remaining fields through the options of form.Input.
	Type         string
	Autocomplete string
	Placeholder  string
	InputMode    string // The kind of on-screen keyboard. Any value also turns off capitalisation and spell checks.
	List         string // The ID of a <datalist> with suggestions.
	Hint         string // Shown below the input, unless there is an error.
	Class        string // An extra class for the element around the label and the input.
	Required     bool
	ReadOnly     bool
	Autofocus    bool
	HideLabel    bool // Only screen readers get the label.
}

// Input describes one of the form's inputs, with its current value and error. The options alternate between a name
// and its value; setOption lists the names. For example:
//
//	{{template "input" .Form.Input "host" "Host" "placeholder" "spam.example" "required" true}}
func (f *form) Input(name, label string, options ...any) (input, error) {
	in := input{
		Name:  name,
		Label: label,
		Value: f.Get(name),
		Error: f.ErrorFor(name),
	}
	for pair := range slices.Chunk(options, 2) {
		if len(pair) < 2 || !in.setOption(pair[0], pair[1]) {
			return input{}, fmt.Errorf("input %q: invalid option %v", name, pair)
		}
	}
	if in.Type == "password" {
		in.Value = "" // A user's password is never sent back to the browser.
	}
	if f.errorInput != "" {
		in.Autofocus = false // The input that has the error gets the focus instead.
	}
	return in, nil
}

// setOption sets one field. It reports whether the option exists and the value has the right type.
func (in *input) setOption(name, value any) (ok bool) {
	switch name {
	case "type":
		in.Type, ok = value.(string)
	case "autocomplete":
		in.Autocomplete, ok = value.(string)
	case "placeholder":
		in.Placeholder, ok = value.(string)
	case "inputmode":
		in.InputMode, ok = value.(string)
	case "list":
		in.List, ok = value.(string)
	case "hint":
		in.Hint, ok = value.(string)
	case "class":
		in.Class, ok = value.(string)
	case "required":
		in.Required, ok = value.(bool)
	case "readonly":
		in.ReadOnly, ok = value.(bool)
	case "autofocus":
		in.Autofocus, ok = value.(bool)
	case "hideLabel":
		in.HideLabel, ok = value.(bool)
	}
	return ok
}
