package transfer

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// address is where a link was visited. Either part may be unknown.
type address struct{ domain, code string }

// addresses returns those of a row, the custom ones first. There is at least one.
func (c *cells) addresses() []address {
	short, code := parseShortURL(c.text(fieldShortURL)), parseCode(c.text(fieldCode))
	main := address{domain: cmp.Or(short.domain, code.domain, c.text(fieldDomain)), code: cmp.Or(code.code, short.code)}
	if mangled(code.code, short.code) {
		main.code = short.code
	}
	if !c.has(fieldCustomURLs) {
		return []address{main}
	}

	var all []address
	for _, text := range c.list(fieldCustomURLs, "|,; \n") {
		custom := parseShortURL(text)
		all = append(all, address{domain: cmp.Or(custom.domain, main.domain), code: custom.code})
	}
	if len(all) == 0 || (main.code != "" && !slices.Contains(all, main)) {
		all = append(all, main)
	}
	return all
}

// mangled reports whether a code is a number that a spreadsheet has rewritten, as
// it makes 7 of 007. It leaves the code in the short URL alone.
func mangled(code, inShortURL string) bool {
	isNumber := func(text string) bool {
		return text != "" && strings.Trim(text, "0123456789.,eE+") == "" && text[0] <= '9'
	}
	return code != inShortURL && isNumber(code) && isNumber(inShortURL)
}

// parseShortURL takes a URL with or without its scheme, or a bare code.
func parseShortURL(text string) address {
	_, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	}
	host, path, hasPath := strings.Cut(rest, "/")
	if !hasScheme && (!hasPath || !strings.ContainsAny(host, ".:")) {
		return parseCode(text)
	}
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	return address{domain: host, code: cmp.Or(unescape(strings.TrimSuffix(path, "/")), rootCode)}
}

// rootCode stands for a short URL without a path, which is no link's.
const rootCode = "/"

// parseCode takes a code, a path such as "/code/", or a URL with its scheme.
func parseCode(text string) address {
	switch {
	case strings.HasPrefix(text, "https://"), strings.HasPrefix(text, "http://"):
		return parseShortURL(text)
	case strings.HasPrefix(text, "/"):
		text = cmp.Or(strings.TrimSuffix(text[1:], "/"), rootCode)
	}
	return address{code: unescape(text)}
}

// unescape decodes a code as a visit to it would be. It keeps a "%" that is no escape.
func unescape(code string) string {
	if decoded, err := url.PathUnescape(code); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return code
}
