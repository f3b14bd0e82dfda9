// Package search says what a search for links matches. A link matches if each word of the query is part of its code,
// its title, one of its tags or one of its targets. Both sides are compared in the form that Normalize gives.
package search

import (
	"cmp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
)

// MaxWords is the most words that a query may have.
const MaxWords = 100

// Query is the words of a search. An empty one matches all links.
type Query []Word

// Word is a part of a query that has no spaces.
type Word struct {
	Typed string // as the user gave it
	Text  string // normalized

	// Path is set if the word is a short URL, on the domain with the ID Domain. It is normalized, and begins with a
	// slash. The word then also matches the link on that domain that has one of its Paths.
	Path   string
	Domain int64
}

// Paths returns Path, and then the same without any punctuation that follows it. It is empty unless Path is set.
func (w Word) Paths() []string {
	if w.Path == "" {
		return nil
	}
	return slices.Compact([]string{w.Path, cmp.Or(link.TrimPunctuation(w.Path), w.Path)})
}

// DomainFinder returns the ID of the domain that has a name, or false if there is none.
type DomainFinder func(name string) (id int64, ok bool)

// Parse checks the text of a search, and splits it into words.
func Parse(text string, findDomain DomainFinder) (Query, error) {
	text = strings.TrimSpace(text)
	if err := validate.Search(text); err != nil {
		return nil, err
	}
	var query Query
	for typed := range strings.FieldsSeq(text) {
		word := Word{Typed: typed, Text: cmp.Or(Normalize(typed), typed)}
		word.Domain, word.Path = parseShortURL(typed, findDomain)
		if !slices.Contains(query, word) {
			query = append(query, word)
		}
	}
	if len(query) > MaxWords {
		return nil, errs.Invalid("q", "has %d different words; shorten it to %d", len(query), MaxWords)
	}
	return query, nil
}

// parseShortURL returns an empty path unless the word is a short URL, with or without its scheme.
func parseShortURL(word string, findDomain DomainFinder) (domain int64, path string) {
	scheme, address, _ := strings.Cut(word, "://")
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		address = word
	}
	host, code, _ := strings.Cut(address, "/")
	if end := strings.IndexAny(code, "?#"); end >= 0 {
		code = code[:end]
	}
	if host == "" || code == "" {
		return 0, ""
	}
	domain, ok := findDomain(host)
	if !ok {
		return 0, ""
	}
	return domain, "/" + Normalize(code)
}

// Substrings returns texts that are all part of the IndexText of any link that matches.
func (q Query) Substrings() []string {
	substrings := make([]string, len(q))
	for i, word := range q {
		substrings[i] = word.Text
		if paths := word.Paths(); len(paths) > 0 {
			substrings[i] = paths[len(paths)-1]
		}
	}
	return substrings
}
