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

// address is the host and the code at which a link was visited. Either is empty if the file does not give it.
type address struct {
	host         string
	code         string
	forwardsPath bool // It was written as "code/*", which also matches the paths below the code.
}

const (
	// rootCode is the code of a short URL without a path. No link can have it.
	rootCode = "/"
	// customURLSeparators are the characters that may separate the URLs in a cell, in order of preference.
	customURLSeparators = "|,; \n"
)

var (
	// wildcardPattern matches a path that has a wildcard, a parameter such as ":id", or regular expression syntax.
	wildcardPattern = regexp.MustCompile(`\*|(?:^|/):[a-zA-Z]|\(\.|^\^|\$$`)
	// roundedNumberPattern matches a long number that a spreadsheet has rewritten as 1.23457E+13, losing its digits.
	roundedNumberPattern = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d+$`)
)

// parseAddress parses a bare code, a path such as "/code/", or a URL. Unless the field is fieldCode, a URL may lack
// its scheme. Along with an error, it returns the host but no code.
func parseAddress(text string, field Field) (address, error) {
	host, path, isBareCode := splitAddress(text, field)
	a := address{host: host}

	_, query, _ := strings.Cut(text, "?")
	if query != "" || (!isBareCode && strings.ContainsAny(text, "?#")) {
		return a, errs.Invalid("code", "%.80q has a query or a fragment, and a link is found by its path alone; "+
			"redirect it in a proxy", text)
	}

	if !isBareCode || strings.HasSuffix(path, "/*") {
		path, a.forwardsPath = strings.CutSuffix("/"+path, "/*")
		path = strings.TrimSuffix(strings.TrimPrefix(path, "/"), "/")
		path = cmp.Or(path, rootCode)
	}
	// ContainsAny spares most paths the regular expression.
	mayBePattern := (!isBareCode || strings.HasPrefix(path, "^/")) && strings.ContainsAny(path, "*:(^$")
	if mayBePattern && wildcardPattern.MatchString(path) {
		return a, errs.Invalid("code", "%.80q is a pattern, and a link has one code; redirect it in a proxy", text)
	}
	a.code = unescapeCode(path)
	return a, nil
}

// splitAddress returns the host and the path of an address. The path has no leading slash. isBareCode is true if
// the text is neither a URL nor a path, and the path is then the whole text.
func splitAddress(text string, field Field) (host, path string, isBareCode bool) {
	_, withoutScheme, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		withoutScheme = text
	}
	host, path, hasPath := strings.Cut(withoutScheme, "/")
	switch {
	case sheet.IsURL(text), field != fieldCode && hasPath && strings.ContainsAny(host, ".:"):
		return strings.ToLower(host), path, false
	case isPath(text):
		return "", text[1:], false
	default:
		return "", text, true
	}
}

// unescapeCode percent-decodes a code, as the server does for a visit. A code that does not decode to valid text,
// such as "50%", stays as it is.
func unescapeCode(code string) string {
	decoded, err := url.PathUnescape(code)
	if err != nil || !utf8.ValidString(decoded) {
		return code
	}
	return decoded
}

// merge returns the more complete of the addresses in two cells of a row, and whether both refer to the same link.
// A short URL is preferred to a bare code, because it includes any path before the code, and keeps leading zeros
// that a spreadsheet drops from a code.
func (a address) merge(b address) (merged address, sameLink bool) {
	best := a
	other := b
	if a.code == "" || (a.host == "" && b.host != "") {
		best, other = other, best
	}
	if other.code == "" || other.code == best.code {
		return best, true
	}
	if best.host == "" {
		return best, false
	}

	path := link.Fold(best.code)
	code := link.Fold(other.code)
	if path == code || strings.HasSuffix(path, "/"+code) {
		return best, true
	}
	lastSegment := path[strings.LastIndex(path, "/")+1:]
	return best, other.host == "" && mayBeReformattedNumber(other.code, lastSegment)
}

// mayBeReformattedNumber reports whether a spreadsheet may have turned original into code, as it turns 007 into 7,
// and 1e5 into 1.00E+05.
func mayBeReformattedNumber(code, original string) bool {
	isNumeric := func(text string) bool {
		return text != "" && text[0] != 'e' && text[0] != 'E' && strings.Trim(text, "0123456789.,eE+") == ""
	}
	return isNumeric(code) && isNumeric(original)
}

// addresses returns the addresses of a row, with the one that is likely to be used most first. There is always at
// least one, though its code may be empty.
func (r *rowReader) addresses() []address {
	main := r.mainAddress()
	custom := r.customAddresses(main.host)
	switch {
	case len(custom) == 0:
		return []address{main}
	case main.code == "" || slices.Contains(custom, main):
		return custom
	case strings.HasPrefix(r.columns(fieldCustomURLs)[0].normalizedName, "custom"):
		// Somebody chose a custom URL in order to share it instead of the generated one.
		return append(custom, main)
	default:
		return slices.Insert(custom, 0, main)
	}
}

// mainAddress merges the row's short URL, code and domain. It fails the row if they refer to different links.
func (r *rowReader) mainAddress() address {
	var main address
	for _, field := range []Field{fieldShortURL, fieldCode} {
		for _, c := range r.columns(field) {
			next := r.parseAddress(r.cell(c), field)
			merged, sameLink := main.merge(next)
			if !sameLink {
				r.fail(errs.Invalid("", "the row has two codes, %.80q and %.80q; use --column code=NAME to choose",
					main.code, next.code))
			}
			main = merged
		}
	}
	if r.layout.isSpreadsheet() && roundedNumberPattern.MatchString(main.code) {
		r.fail(errs.Invalid("code",
			"%q is a number that a spreadsheet has rounded; export the codes as text", main.code))
	}
	main.host = cmp.Or(main.host, strings.ToLower(r.text(fieldDomain)))
	return main
}

// customAddresses returns the further addresses of the row. Those without a host get defaultHost.
func (r *rowReader) customAddresses(defaultHost string) []address {
	var addresses []address
	for _, c := range r.columns(fieldCustomURLs) {
		for _, text := range splitList(r.cell(c), customURLSeparators) {
			a := r.parseAddress(text, fieldCustomURLs)
			a.host = cmp.Or(a.host, defaultHost)
			addresses = append(addresses, a)
		}
	}
	return addresses
}

// parseAddress parses an address, and fails the row if it is invalid.
func (r *rowReader) parseAddress(text string, field Field) address {
	a, err := parseAddress(text, field)
	r.fail(err)
	r.checkEncoding("code", text)
	return a
}
