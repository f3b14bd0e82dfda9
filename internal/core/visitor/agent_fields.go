package visitor

import (
	"iter"
	"strings"
)

// The functions in this file split a user agent into fields and interpret them.
// All of them expect their input in lower case.

// fields yields the start and end offset of each field of a user agent. A field is
// either what RFC 9110 calls a product, such as "chrome/126.0", or one word of a
// comment in parentheses.
func fields(lower string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(lower); start++ {
			n := prefixLen(lower[start:], isFieldByte)
			if n > 0 && !yield(start, start+n) {
				return
			}
			start += n
		}
	}
}

func isFieldByte(c byte) bool {
	switch c {
	case ';', ',', '(', ')', '[', ']', '<', '>', '"', '\'', '|':
		return false
	}
	return c > ' '
}

// productName returns the name at the start of a field, without any version, or
// "" if there is none. For example, "tidybot/2", "tidybot-v2" and "tidybot2.1" all
// give "tidybot". The field must not be empty.
//
// The name may be stored as a bot's name. It has no dot, colon or slash, so it is
// never an IP address or a URL.
func productName(field string) string {
	if !isLetter(field[0]) && !isDigit(field[0]) {
		return ""
	}
	if field[0] == 'v' && startsWithDigit(field[1:]) {
		return "" // The field is only a version, such as "v2.9".
	}
	name := field[:prefixLen(field, isWordByte)]
	rest := field[len(name):]
	if strings.HasPrefix(rest, ":") && strings.Count(rest, ":") > 1 {
		return "" // The field is an IPv6 address.
	}
	name = trimVersionSuffix(name)
	if strings.HasPrefix(rest, ".") || allBytes(name, isDigit) {
		name = strings.TrimRight(name, "0123456789") // The digits begin a version or an IPv4 address.
	}
	return strings.TrimRight(name, "-_")
}

// trimVersionSuffix cuts name at the first "-" or "_" that is followed by a digit,
// or by "v" and a digit.
func trimVersionSuffix(name string) string {
	for i := range len(name) {
		isSeparator := name[i] == '-' || name[i] == '_'
		if isSeparator && startsWithDigit(strings.TrimPrefix(name[i+1:], "v")) {
			return name[:i]
		}
	}
	return name
}

// isContact reports whether a field is a URL, an email address or a domain name.
func isContact(field string) bool {
	if strings.IndexByte(field, '.') < 0 {
		return false
	}
	if containsAny(field, "://", "www.") {
		return true
	}
	if _, domain, ok := strings.Cut(field, "@"); ok {
		return strings.Contains(domain, ".") && isHostName(strings.TrimRight(domain, "."))
	}
	host, _, _ := strings.Cut(field, "/")
	lastDot := strings.LastIndexByte(host, '.')
	isAppID := strings.HasPrefix(host, "com.") // Apps have IDs such as "com.example.app".
	if lastDot <= 0 || isAppID {
		return false
	}
	switch host[lastDot+1:] {
	case "com", "org", "net", "io", "co", "ai":
		return true
	}
	return false
}

// blankDeviceModel replaces the Android version and the phone's model in a user
// agent with spaces, so that all offsets stay the same. A model is no evidence of
// a bot, because manufacturers give their phones all kinds of names.
func blankDeviceModel(lower string) string {
	_, afterAndroid, _ := strings.Cut(lower, "; android ")
	model, _, _ := strings.Cut(afterAndroid, ")")
	model, _, _ = strings.Cut(model, " build/")
	// Some bots put their own name and version in this place.
	if model == "" || containsAny(model, "compatible", "/") {
		return lower
	}
	start := len(lower) - len(afterAndroid)
	return lower[:start] + strings.Repeat(" ", len(model)) + lower[start+len(model):]
}
