package search

import (
	"net/url"
	"slices"
	"strings"

	"atajo/internal/core/link"
)

// StoredWords returns the text that is stored with a link for searches to look through, beside its key and its URL.
// A database ignores only the case of ASCII letters reliably, so all other normalization is done here.
//
// The text begins with the case-folded title, by which links are also sorted. Each further spelling has a line of its
// own, and those of the code begin with a slash. A plain link has none.
func StoredWords(l *link.Link) string {
	titleAndTags := strings.TrimSpace(l.Title + "\n" + strings.Join(l.Tags, "\n"))
	lines := []string{link.Fold(titleAndTags)}
	add := func(text, storedElsewhere string) {
		normalized := Normalize(text)
		isKnown := len(normalized) == len(storedElsewhere) && strings.EqualFold(normalized, storedElsewhere)
		if !isKnown && !slices.Contains(lines, normalized) {
			lines = append(lines, normalized)
		}
	}

	add(titleAndTags, "")
	if escaped := link.EscapeCode(l.Code); escaped != l.Code {
		add("/"+l.Code, "")
		add("/"+escaped, "")
	}
	for target := range l.Targets() {
		add(target, l.URL)
		add(withDisplayHost(target), l.URL)
	}
	add(l.Opts().ExpiredURL, "")
	add(withDisplayHost(l.Opts().ExpiredURL), "")
	return strings.Join(lines, "\n")
}

// withDisplayHost returns a URL with an international host name in its own script.
func withDisplayHost(target string) string {
	if !strings.Contains(target, "xn--") {
		return target
	}
	parsed, err := url.Parse(target)
	if err != nil {
		return target
	}
	return strings.Replace(target, parsed.Host, link.DisplayHost(parsed.Host), 1)
}

// IndexText returns all text of a link in which a search can match, given its StoredWords. The case of ASCII letters
// in it means nothing.
func IndexText(l *link.Link, storedWords string) string {
	return "/" + l.Code + "\n" + l.URL + "\n" + storedWords
}
