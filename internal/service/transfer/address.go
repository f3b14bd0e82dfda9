package transfer

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
)

// address is where a link was visited. Either part may be unknown.
type address struct {
	host, code   string
	forwardsPath bool // it was written as "code/*"
}

// rootCode stands for a short URL without a path, which is no link's.
const rootCode = "/"

var (
	pathPattern = regexp.MustCompile(`\*|(?:^|/):[a-zA-Z]|\(\.|^\^|\$$`)
	// A spreadsheet rewrites a long number in this way, and its digits are lost.
	roundedNumber = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d+$`)
)

// parseAddress takes a code, a path such as "/code/", or a URL. In a column of
// short URLs it may lack its scheme.
func parseAddress(text string, field Field) (a address, err error) {
	path, isWhole := text, true
	_, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		rest = text
	}
	switch host, after, hasPath := strings.Cut(rest, "/"); {
	case sheet.IsURL(text), field != fieldCode && hasPath && strings.ContainsAny(host, ".:"):
		a.host, path = strings.ToLower(host), after
	case isPath(text):
		path = text[1:]
	default:
		isWhole = false
	}

	if _, query, _ := strings.Cut(text, "?"); query != "" || (isWhole && strings.ContainsAny(text, "?#")) {
		return a, errs.Invalid("code", "%.80q has a query or a fragment, and a link is found by its path alone; "+
			"redirect it in a proxy", text)
	}
	if isWhole || strings.HasSuffix(path, "/*") {
		path, a.forwardsPath = strings.CutSuffix("/"+path, "/*")
		path = cmp.Or(strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/"), rootCode)
	}
	mayBePattern := (isWhole || strings.HasPrefix(path, "^/")) && strings.ContainsAny(path, "*:(^$")
	if mayBePattern && pathPattern.MatchString(path) {
		return a, errs.Invalid("code", "%.80q is a pattern, and a link has one code; redirect it in a proxy", text)
	}
	a.code = unescape(path)
	return a, nil
}

// unescape decodes a code as a visit to it would be. It keeps a "%" that is no escape.
func unescape(code string) string {
	if decoded, err := url.PathUnescape(code); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return code
}

// merge joins two cells' addresses, if they are of the same link. A short URL has
// the last word, as it keeps a sub-path, and zeros that a spreadsheet drops from a code.
func (a address) merge(b address) (merged address, agree bool) {
	if a.code == "" || (a.host == "" && b.host != "") {
		a, b = b, a
	}
	whole, part := link.Fold(a.code), link.Fold(b.code)
	last := whole[strings.LastIndex(whole, "/")+1:]
	isRewritten := a.host != "" && b.host == "" && isRewrittenNumber(b.code, last)
	isPart := a.host != "" && strings.HasSuffix(whole, "/"+part)
	return a, b.code == "" || a.code == b.code || (a.host != "" && whole == part) || isPart || isRewritten
}

// isRewrittenNumber reports whether a spreadsheet may have made code of original,
// as it makes 7 of 007, and 1.00E+05 of 1e5.
func isRewrittenNumber(code, original string) bool {
	isNumeric := func(text string) bool {
		return text != "" && text[0] <= '9' && strings.Trim(text, "0123456789.,eE+") == ""
	}
	return isNumeric(code) && isNumeric(original)
}

// addresses returns those of a row, the one most in use first. There is at least one.
func (c *cells) addresses() []address {
	var main address
	for _, field := range []Field{fieldShortURL, fieldCode} {
		for _, column := range c.fields[field] {
			next := c.parseAddress(c.at(column), field)
			merged, agree := main.merge(next)
			if !agree {
				c.fail(errs.Invalid("", "the row has two codes, %.80q and %.80q; use --column code=NAME to choose",
					main.code, next.code))
			}
			main = merged
		}
	}
	if c.isSpreadsheet() && roundedNumber.MatchString(main.code) {
		c.fail(errs.Invalid("code", "%q is a number that a spreadsheet has rounded; export the codes as text", main.code))
	}
	main.host = cmp.Or(main.host, strings.ToLower(c.text(fieldDomain)))

	var all []address
	for _, column := range c.fields[fieldCustomURLs] {
		for _, text := range splitList(c.at(column), "|,; \n") {
			custom := c.parseAddress(text, fieldCustomURLs)
			custom.host = cmp.Or(custom.host, main.host)
			all = append(all, custom)
		}
	}
	switch {
	case len(all) > 0 && (main.code == "" || slices.Contains(all, main)):
		return all
	case len(all) > 0 && strings.HasPrefix(c.fields[fieldCustomURLs][0].key, "custom"):
		return append(all, main)
	}
	return slices.Insert(all, 0, main)
}

func (c *cells) parseAddress(text string, field Field) address {
	a, err := parseAddress(text, field)
	c.fail(err)
	c.checkCharacters("code", text)
	return a
}

// hostOf returns the host of a URL or a domain, and "" for a path. It is quick, and
// takes some text that is neither.
func hostOf(cell string) (host string, ok bool) {
	_, rest, hasScheme := strings.Cut(cell, "://")
	if !hasScheme {
		rest = cell
	}
	host, _, _ = strings.Cut(rest, "/")
	ok = hasScheme || host == "" || (strings.Contains(host, ".") && !strings.Contains(host, " "))
	if !ok || len(host) > maxSampleBytes {
		return "", false
	}
	return strings.ToLower(host), true
}
