package visitor

import (
	"iter"
	"slices"
	"strings"
)

// The functions here read the structure of a user agent in lower case.

// fields yields the start and end of each product, and of each word of a comment.
func fields(agent string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start < len(agent); start++ {
			n := span(agent[start:], isFieldByte)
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

// productName returns the name that field begins with, without any version.
// It holds no dot, colon or slash, so it is never an address or a URL.
func productName(field string) string {
	if !isLetter(field[0]) && !isDigit(field[0]) || field[0] == 'v' && span(field[1:], isDigit) > 0 {
		return ""
	}
	name := field[:span(field, isWordByte)]
	rest := field[len(name):]
	if strings.HasPrefix(rest, ":") && strings.Count(rest, ":") > 1 {
		return ""
	}
	for i := range len(name) {
		if (name[i] == '-' || name[i] == '_') && span(strings.TrimPrefix(name[i+1:], "v"), isDigit) > 0 {
			name = name[:i]
			break
		}
	}
	if strings.HasPrefix(rest, ".") || all(name, isDigit) {
		name = strings.TrimRight(name, "0123456789")
	}
	return strings.TrimRight(name, "-_")
}

// isContact reports whether field is a URL, a mail address or a domain name.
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
	if dot := strings.LastIndexByte(host, '.'); dot > 0 && !strings.HasPrefix(host, "com.") {
		switch host[dot+1:] {
		case "com", "org", "net", "io", "co", "ai":
			return true
		}
	}
	return false
}

// withoutModel blanks the phone's model, which is no evidence: makers call
// their phones anything.
func withoutModel(agent string) string {
	_, model, _ := strings.Cut(agent, "; android ")
	start := len(agent) - len(model)
	model, _, _ = strings.Cut(model, ")")
	model, _, _ = strings.Cut(model, " build/")
	if model == "" || containsAny(model, "compatible", "/") {
		return agent
	}
	return agent[:start] + strings.Repeat(" ", len(model)) + agent[start+len(model):]
}

// browserShaped reports whether agent is built as browsers and apps build theirs.
func browserShaped(agent string) bool {
	switch {
	case !strings.HasPrefix(agent, "mozilla/"):
		return appShaped(agent)
	case strings.Contains(agent, "like gecko;") || signed(agent):
		return false
	case strings.Contains(agent, "compatible"):
		return containsAny(agent, "msie ", "konqueror", "browse", "amiga", "beos", "haiku", "os/2")
	}
	_, platform, _ := strings.Cut(agent, "(")
	platform, rest, _ := strings.Cut(platform, ")")
	if strings.HasPrefix(agent, "mozilla/5") && rest == "" {
		return containsAny(platform, "playstation", "nintendo", "webkit", "gecko")
	}
	return strings.HasPrefix(rest, " applewebkit/") && strings.Contains(rest, " safari/") ||
		containsAny(platform, ";", "windows", "linux", "mac", "playstation", "nintendo", "crkey", "os")
}

// appShaped reports whether an agent that does not begin as browsers do is an
// app on a personal device, or one of the few browsers that go their own way.
func appShaped(agent string) bool {
	if !containsAny(agent, "/", " ") {
		return false // An app gives at least its version or its system.
	}
	if strings.HasPrefix(agent, "dalvik/") {
		return false // Android's HTTP library, in an app that gives no name of its own.
	}
	if containsAny(agent, ", mozilla/", "unknown version") {
		return false // A proxy that lists itself first, or a system's daemon.
	}
	return hasAnyPrefix(agent, "opera", "applewebkit/", "lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "itunes/", "googleapp/") ||
		containsAny(agent, "android", "iphone", "ipad", " ios", "(ios", "cfnetwork/", "windows nt", "windows phone", "(win10", "(win11",
			"macintosh;", "midp", "symbian", "blackberry", "kaios", "tizen", "webos", "roku", "appletv", "hbbtv", "upnp/",
			"playstation", "nintendo", "amiga", "browser/", "browser ", "player", "libvlc", "quicktime", "mosaic/", "fban/")
}

// signed reports whether a desktop browser's agent ends in a bare word. Browsers
// and apps give a version there; tools that drive a browser add just a name.
func signed(agent string) bool {
	before, last, _ := strings.Cut(agent, " safari/")
	if last == "" {
		before, last, _ = strings.Cut(agent, " firefox/")
	}
	last = strings.Trim(last[span(last, func(c byte) bool { return c != ' ' }):], " ;")
	return len(last) > 2 && all(last, func(c byte) bool { return isWordByte(c) && !isDigit(c) || c == ' ' }) &&
		containsAny(before, "(windows", "(macintosh", "(x11") &&
		!containsAny(agent, "electron/", "webengine/", "browser", "mobile", "edition", "tv") && !strings.Contains(last, "chrome")
}

// inApp reports whether agent is that of a browser inside an app, and does not
// call itself a crawler. An app may have any name, "Scanner" and "Preview" too.
func inApp(agent string) bool {
	return containsAny(agent, "; wv)", "fban/") && !containsAny(agent, "compatible", "bot/", "crawl", "spider")
}

// reservedPart returns how much of the start of agent a present-day desktop
// browser writes itself, in fixed words. Apps add their names after that part;
// only programs put theirs inside it.
func reservedPart(agent string) int {
	if !strings.HasPrefix(agent, "mozilla/5.0 (") {
		return 0
	}
	platform, _, _ := strings.Cut(agent, ")")
	if !containsAny(platform, "windows nt", "intel mac os x", "linux x86_64") ||
		containsAny(platform, "; u;", "; n;", "android", "msie", "trident", "xbox", "tv") {
		return 0
	}
	if engine := strings.Index(agent, "like gecko"); engine > len(platform) {
		return engine + span(agent[engine:], func(c byte) bool { return c != ')' })
	}
	return len(platform)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
