package shlink

import (
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
)

// Shlink stores a tag in a normal form, and its clients count on that. Atajo stores a tag as it is written. So tags
// that arrive here are normalized, and tags that were made elsewhere in Atajo are found by either spelling.

// htmlTag matches what PHP takes for markup: a "<" that no space follows, up to the next ">" or the end.
var htmlTag = regexp.MustCompile(`<([^\s>][^>]*)?(>|$)`)

// normalizeTag returns a tag as Shlink would store it: without markup, trimmed, in lower case, and with dashes in place
// of spaces.
func normalizeTag(tag string) string {
	text := strings.TrimSpace(htmlTag.ReplaceAllString(tag, ""))
	return strings.ReplaceAll(strings.ToLower(text), " ", "-")
}

// normalizeTags normalizes tags for a link that has the existing ones. It leaves those as they are spelled, because a
// client sends all of a link's tags with each edit.
func normalizeTags(sent, existing []string) []string {
	normalized := make([]string, len(sent))
	for i, tag := range sent {
		normalized[i] = tag
		if !slices.Contains(existing, tag) {
			normalized[i] = normalizeTag(tag)
		}
	}
	return normalized
}

// editedTags returns the tags that an edit gives to a link.
func (a *API) editedTags(r *request, ref link.Ref, sent []string) (*[]string, error) {
	normalized := normalizeTags(sent, nil)
	if slices.Equal(normalized, sent) {
		return &sent, nil
	}
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	return new(normalizeTags(sent, l.Tags)), nil
}

// tagFinder finds the tags that a name stands for, among the links that one request may see.
type tagFinder struct {
	api     *API
	request *request
	// byNormalForm holds as many tags as a client can list at once. It is nil until it is needed.
	byNormalForm map[string][]string
}

func (a *API) newTagFinder(r *request) *tagFinder { return &tagFinder{api: a, request: r} }

// spellings returns the tags in use that a name stands for, the closest first: the name itself and its normal form, or
// else those that have the same normal form.
func (f *tagFinder) spellings(name string) ([]string, error) {
	normal := normalizeTag(name)
	var found []string
	for _, candidate := range slices.Compact([]string{name, normal}) {
		exists, err := f.api.tagExists(f.request, candidate)
		if err != nil {
			return nil, err
		}
		if exists {
			found = append(found, candidate)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	if f.byNormalForm == nil {
		if err := f.load(); err != nil {
			return nil, err
		}
	}
	return f.byNormalForm[normal], nil
}

func (f *tagFinder) load() error {
	r := f.request
	names, err := f.api.Tags.VisibleNames(r.Context(), r.principal, tags.NamesRequest{Limit: tags.MaxByOffset})
	f.byNormalForm = map[string][]string{}
	for _, name := range names {
		normal := normalizeTag(name)
		f.byNormalForm[normal] = append(f.byNormalForm[normal], name)
	}
	return err
}

// tagExists reports whether a link that the request may see has a tag in exactly this spelling.
func (a *API) tagExists(r *request, name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	found, err := a.Links.List(r.Context(), r.principal, links.ListRequest{
		Filter: links.Filter{WithTags: sqldb.TagSet{Names: []string{name}}},
		Page:   paging.Request{Limit: 1},
	})
	return len(found.Items) > 0, err
}

func tagNotFound(name string) error {
	return &typedError{
		name:    "tag-not-found",
		subject: errorSubject{Tag: name},
		err:     errs.NotFound("no short URL that this key can see has the tag %.100q", name),
	}
}
