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
	fragmentStart := strings.IndexByte(target, '#')
	if fragmentStart < 0 {
		fragmentStart = len(target)
	}
	beforeFragment := target[:fragmentStart]
	dst = append(dst, beforeFragment...)

	_, ownQuery, hasQuery := strings.Cut(beforeFragment, "?")
	switch {
	case !hasQuery:
		dst = append(dst, '?')
	case ownQuery != "" && !strings.HasSuffix(ownQuery, "&"):
		dst = append(dst, '&')
	}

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
	return append(dst, target[fragmentStart:]...)
}
