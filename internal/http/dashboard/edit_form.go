package dashboard

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// A form that edits an object may stay open while somebody else changes that object. So it carries the values that it
// was first shown with, and a save compares three states of the form: that original, what was submitted, and what it
// would show now. Only what the user has changed is saved. If that has also been changed elsewhere, nothing is saved,
// and the user is asked to decide.

// originalInput is the hidden input that holds the original values, encoded as a query.
const originalInput = "was"

// errEditConflict is returned by edit.check.
var errEditConflict = errs.Conflict("", "this has been changed elsewhere")

// editField is a part of an edit form that is saved as a whole. It is either a table or some inputs.
type editField struct {
	label  string // In lower case, as it reads after "the".
	inputs []string
	table  table
	secret bool // A message must not show the value.
}

// values returns what a form has in the field.
func (field editField) values(f *form) []string {
	var values []string
	for _, name := range field.inputs {
		values = append(values, f.trimmed(name))
	}
	if field.table != "" {
		for _, row := range f.rows(field.table) {
			for _, column := range field.table.columns() {
				values = append(values, row[column])
			}
		}
	}
	return values
}

func (field editField) differs(a, b *form) bool {
	return !slices.Equal(field.values(a), field.values(b))
}

// edit is one submission of an edit form.
type edit struct {
	fields    []editField
	original  *form
	submitted *form

	// check sets these.
	current          *form
	changedElsewhere []string // The labels of the fields that differ between original and current.
	conflicts        []editField
}

// rememberOriginal records the values of an edit form that is about to be shown.
func (f *form) rememberOriginal() {
	f.Del(originalInput)
	f.Set(originalInput, f.Encode())
}

// beginEdit makes the form with an object's current values the request's, unless an edit is already under way.
func (r *request) beginEdit(current *form) {
	if r.isPost() && r.form.Has(originalInput) {
		return
	}
	current.rememberOriginal()
	current.Set("back", r.returnPath(""))
	current.errorMessage = r.form.errorMessage
	r.form = current
}

func newEdit(submitted *form, fields []editField) *edit {
	original, _ := url.ParseQuery(submitted.Get(originalInput)) // A malformed value counts as having been empty.
	return &edit{fields: fields, original: &form{Values: original}, submitted: submitted}
}

// changedURL returns the value of an input for a URL, or nil if the user has not changed it.
func (e *edit) changedURL(name string) *string {
	if e.submitted.trimmed(name) == e.original.trimmed(name) {
		return nil
	}
	return new(e.submitted.urlValue(name))
}

// changedText is changedURL for any other input. One that was not submitted has not changed.
func (e *edit) changedText(name string) *string {
	if !e.submitted.Has(name) || e.submitted.trimmed(name) == e.original.trimmed(name) {
		return nil
	}
	return new(e.submitted.trimmed(name))
}

// check compares the edit with the form for the object as it is now. It returns errEditConflict if saving would
// overwrite a change that the user has not seen.
func (e *edit) check(current *form) error {
	e.current = current
	e.changedElsewhere = nil
	e.conflicts = nil
	for _, field := range e.fields {
		if !field.differs(e.original, current) || !field.differs(e.submitted, current) {
			continue
		}
		e.changedElsewhere = append(e.changedElsewhere, field.label)
		if field.differs(e.original, e.submitted) {
			e.conflicts = append(e.conflicts, field)
		}
	}
	if len(e.conflicts) > 0 {
		return errEditConflict
	}
	return nil
}

// savedMessage returns the flash message for an edit that has passed check.
func (e *edit) savedMessage(objectName string) string {
	message := "Saved " + objectName + "."
	if len(e.changedElsewhere) > 0 {
		message += " Meanwhile it had been changed elsewhere, and those changes are kept: " +
			strings.Join(e.changedElsewhere, ", ") + "."
	}
	return message
}

// merged returns the form to show after a conflict: the current values with the user's changes on top. Saving it
// overwrites the other changes, which Conflicts then describes.
func (e *edit) merged() *form {
	merged := &form{Values: maps.Clone(e.current.Values)}
	merged.rememberOriginal()
	merged.Set("back", e.submitted.Get("back"))
	for _, field := range e.fields {
		if !field.differs(e.original, e.submitted) {
			continue
		}
		for _, name := range field.inputs {
			merged.Set(name, e.submitted.Get(name))
		}
		if t := field.table; t != "" {
			merged.setRows(t, mergeRows(e.original.rows(t), e.submitted.rows(t), e.current.rows(t)))
		}
	}
	for _, field := range e.conflicts {
		merged.conflicts = append(merged.conflicts, field.describe(e.current))
	}
	return merged
}

// mergeRows returns the current rows without those that the user has removed, and then those that they have added.
func mergeRows(original, submitted, current []row) []row {
	contains := func(rows []row, wanted row) bool {
		return slices.ContainsFunc(rows, func(r row) bool { return maps.Equal(r, wanted) })
	}
	var merged []row
	for _, r := range current {
		if contains(submitted, r) || !contains(original, r) {
			merged = append(merged, r)
		}
	}
	for _, r := range submitted {
		if !contains(original, r) && !contains(merged, r) {
			merged = append(merged, r)
		}
	}
	return merged
}

// describe says what has become of a field that was changed elsewhere.
func (field editField) describe(current *form) string {
	values := slices.DeleteFunc(field.values(current), func(value string) bool { return value == "" })
	switch {
	case field.table != "":
		return "The " + field.label + ": the form now has the rows of both edits."
	case field.secret:
		return "The " + field.label + ": changed or removed."
	case len(values) == 0:
		return "The " + field.label + ": removed."
	default:
		return "The " + field.label + ": now “" + strings.Join(values, ", ") + "”."
	}
}

// changedInputs returns the name and the value of each input that was filled in anew. It returns nil for a form that is
// not an edit form.
func (f *form) changedInputs() []string {
	if !f.Has(originalInput) {
		return nil
	}
	original := newEdit(f, nil).original
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(f.withoutTokens())) {
		value := f.trimmed(name)
		if value != "" && value != original.trimmed(name) && name != originalInput && name != "back" {
			changed = append(changed, name+": "+value)
		}
	}
	return changed
}

// Conflicts describes the changes, made elsewhere, that kept the form from being saved.
func (f *form) Conflicts() []string { return f.conflicts }

// rejectEdit is rejectForm for an edit form.
func (r *request) rejectEdit(err error, e *edit, show handler) error {
	if !errors.Is(err, errEditConflict) {
		return r.rejectForm(err, show)
	}
	r.status = http.StatusConflict
	r.form = e.merged()
	return show(r)
}
