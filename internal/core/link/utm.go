package link

import "strings"

// UTM holds the campaign parameters that a link adds to whichever target a visit
// gets. The values are plain text, not escaped. An empty one is not set.
type UTM struct {
	Source   string `json:"source,omitempty"`
	Medium   string `json:"medium,omitempty"`
	Campaign string `json:"campaign,omitempty"`
	Term     string `json:"term,omitempty"`
	Content  string `json:"content,omitempty"`
}

// utmParam is one value of a UTM, with the name that it has in a query string.
type utmParam struct{ name, value string }

func (u UTM) params() [5]utmParam {
	return [...]utmParam{
		{"utm_source", u.Source},
		{"utm_medium", u.Medium},
		{"utm_campaign", u.Campaign},
		{"utm_term", u.Term},
		{"utm_content", u.Content},
	}
}

// IsZero reports whether no value is set.
func (u UTM) IsZero() bool { return u == UTM{} }

// textLength returns the number of bytes in all values.
func (u UTM) textLength() int {
	return len(u.Source) + len(u.Medium) + len(u.Campaign) + len(u.Term) + len(u.Content)
}

// AddTo returns the address that a visitor gets for a target: the target with each
// value that is set at the end of its query. A parameter of the same name is
// removed from the target. The rest of the target stays byte for byte.
func (u UTM) AddTo(target string) string {
	return string(u.appendTarget(nil, target, ""))
}

// appendTarget appends AddTo(target) to dst, with the query string of a visit
// added as by AppendWithQuery. A value is left out if that query has a parameter
// of the same name.
func (u UTM) appendTarget(dst []byte, target, visitQuery string) []byte {
	if !takesQuery(target) {
		return append(dst, target...)
	}
	if u.IsZero() {
		return AppendWithQuery(dst, target, visitQuery)
	}
	beforeFragment, fragment := cutFragment(target)
	beforeQuery, ownQuery, _ := strings.Cut(beforeFragment, "?")
	params := u.params()

	dst = append(dst, beforeQuery...)
	dst = append(dst, '?')
	queryStart := len(dst)
	for pair := range strings.SplitAfterSeq(ownQuery, "&") {
		if !isReplaced(strings.TrimSuffix(pair, "&"), params[:]) {
			dst = append(dst, pair...)
		}
	}
	for _, param := range params {
		if param.value == "" || hasParam(visitQuery, param.name) {
			continue
		}
		dst = appendSeparator(dst, queryStart)
		dst = append(dst, param.name...)
		dst = append(dst, '=')
		dst = appendQueryEscaped(dst, param.value)
	}
	if visitQuery != "" {
		dst = appendSeparator(dst, queryStart)
		dst = AppendVisitQuery(dst, visitQuery)
	}
	return append(dst, fragment...)
}

// isReplaced reports whether a "name=value" pair has the name of a parameter that is set.
func isReplaced(pair string, params []utmParam) bool {
	for _, param := range params {
		if param.value != "" && pairHasName(pair, param.name) {
			return true
		}
	}
	return false
}
