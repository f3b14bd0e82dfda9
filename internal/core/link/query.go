package link

import "strings"

// AppendWithQuery appends target to dst, with the query string of a visit added
// after the target's own query and before its fragment. query has no leading "?".
//
// Neither query is parsed, so the order, the repeated keys and the escapes of
// both stay as they are. A round trip through url.Values would change those.
func AppendWithQuery(dst []byte, target, query string) []byte {
	if query == "" {
		return append(dst, target...)
	}
	beforeFragment, fragment := cutFragment(target)
	dst = append(dst, beforeFragment...)

	_, ownQuery, hasQuery := strings.Cut(beforeFragment, "?")
	switch {
	case !hasQuery:
		dst = append(dst, '?')
	case ownQuery != "" && !strings.HasSuffix(ownQuery, "&"):
		dst = append(dst, '&')
	}
	dst = AppendVisitQuery(dst, query)
	return append(dst, fragment...)
}

// AppendVisitQuery appends the query string of a visit to dst, in a form that is
// safe in a URL. What a browser sends stays as it is.
func AppendVisitQuery(dst []byte, query string) []byte {
	for i := range len(query) {
		// No browser sends these bytes unescaped. From another client they could
		// break the Location header or start a fragment.
		c := query[i]
		if c <= ' ' || c > '~' || c == '#' {
			dst = appendPercentEncoded(dst, c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// cutFragment splits a URL before its first "#".
func cutFragment(url string) (beforeFragment, fragment string) {
	if i := strings.IndexByte(url, '#'); i >= 0 {
		return url[:i], url[i:]
	}
	return url, ""
}

// appendSeparator appends "&" to the query string that begins at dst[queryStart],
// unless that is empty or ends in one already.
func appendSeparator(dst []byte, queryStart int) []byte {
	if len(dst) == queryStart || dst[len(dst)-1] == '&' {
		return dst
	}
	return append(dst, '&')
}

// appendQueryEscaped appends url.QueryEscape(value) to dst, without allocating.
func appendQueryEscaped(dst []byte, value string) []byte {
	for i := range len(value) {
		switch c := value[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', strings.IndexByte("-._~", c) >= 0:
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = appendPercentEncoded(dst, c)
		}
	}
	return dst
}

// hasParam reports whether a query string has a parameter with the given name.
func hasParam(query, name string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		if pairHasName(pair, name) {
			return true
		}
	}
	return false
}

// pairHasName reports whether a "name=value" pair of a query string has the given
// name once its percent escapes are decoded, as the target's server will do.
func pairHasName(pair, name string) bool {
	for i := range len(name) {
		switch {
		case pair != "" && pair[0] == name[i]:
			pair = pair[1:]
		case hasEscapePrefix(pair, name[i]):
			pair = pair[len("%00"):]
		default:
			return false
		}
	}
	return pair == "" || pair[0] == '='
}

// hasEscapePrefix reports whether s begins with the percent escape of c, in either case.
func hasEscapePrefix(s string, c byte) bool {
	var buffer [len("%00")]byte
	return hasPrefixFold(s, string(appendPercentEncoded(buffer[:0], c)))
}
