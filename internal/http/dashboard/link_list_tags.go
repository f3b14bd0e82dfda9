package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
)

const (
	// maxTagChoices is how many tags the list's filter offers at once. If there are more, it takes a typed name.
	maxTagChoices = 500
	// maxTagCompletions is how many tags are offered for a name that was typed only in part.
	maxTagCompletions = 20
)

// tagFilter is the control with which the list of links is narrowed to a tag.
type tagFilter struct {
	Tag         string   // The first tag that the list is narrowed to, or empty.
	Others      []string // The further ones.
	Choices     []string // In order of name.
	IsPartial   bool     // There are more tags than Choices, which are then only suggestions for a text input.
	Completions []string // If IsPartial, the longer tags that begin with the one that was typed.
}

// loadTagFilter finds the tags on the links of the filter's owner, or of authz.DefaultOwners if it names none.
func (d *Dashboard) loadTagFilter(r *request, filter links.ListRequest) (tagFilter, error) {
	namesAfter := func(after string, limit int) ([]string, error) {
		request := tags.NamesRequest{Owner: filter.Owner, After: after, Limit: limit}
		names, err := d.Tags.VisibleNames(r.ctx, r.principal, request)
		if errs.KindOf(err) == errs.KindInvalid {
			return nil, nil // The list reports what is wrong with the filter.
		}
		return names, err
	}

	names, err := namesAfter("", maxTagChoices+1)
	control := tagFilter{Choices: names[:min(len(names), maxTagChoices)], IsPartial: len(names) > maxTagChoices}
	if chosen := filter.Criteria.Tags; len(chosen) > 0 {
		control.Tag = chosen[0]
		control.Others = chosen[1:]
	}
	if err != nil || !control.IsPartial || control.Tag == "" {
		return control, err
	}
	names, err = namesAfter(control.Tag, maxTagCompletions)
	isUnrelated := func(name string) bool { return !strings.HasPrefix(name, control.Tag) }
	control.Completions = slices.DeleteFunc(names, isUnrelated)
	return control, err
}

// tagsInQuery returns the tags that a URL narrows the list to, without repeats and without a form's empty inputs.
func tagsInQuery(query url.Values) []string {
	var names []string
	for _, value := range query["tag"] {
		name := strings.TrimSpace(value)
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
