package visitor

import "strings"

// The functions in this file judge a user agent by its overall structure. All of
// them expect it in lower case. A browser's agent usually has this form, in which
// the first comment is called the platform:
//
//	mozilla/5.0 (platform) applewebkit/537.36 (khtml, like gecko) chrome/126.0 safari/537.36

// hasBrowserStructure reports whether a user agent is put together in the way that
// browsers and apps put theirs together.
func hasBrowserStructure(lower string) bool {
	switch {
	case !strings.HasPrefix(lower, "mozilla/"):
		return hasAppStructure(lower)
	case strings.Contains(lower, "like gecko;"):
		return false // No browser adds anything to the "(khtml, like gecko)" comment.
	case endsInBareName(lower):
		return false
	case strings.Contains(lower, "compatible"):
		// Apart from bots, only old or rare browsers say "compatible".
		return containsAny(lower, "msie ", "konqueror", "browse", "amiga", "beos", "haiku", "os/2")
	}

	_, afterParenthesis, _ := strings.Cut(lower, "(")
	platform, afterPlatform, _ := strings.Cut(afterParenthesis, ")")
	if strings.HasPrefix(lower, "mozilla/5") && afterPlatform == "" {
		// An agent that ends with its platform must name a console or an engine there.
		return containsAny(platform, "playstation", "nintendo", "webkit", "gecko")
	}
	if strings.HasPrefix(afterPlatform, " applewebkit/") && strings.Contains(afterPlatform, " safari/") {
		return true
	}
	return containsAny(platform, ";", "windows", "linux", "mac", "playstation", "nintendo", "crkey", "os")
}

// hasAppStructure reports whether an agent that does not begin with "mozilla/" is
// that of an app on a personal device, or of one of the few browsers that have a
// format of their own.
func hasAppStructure(lower string) bool {
	if !containsAny(lower, "/", " ") {
		return false // An app gives at least its version or its operating system.
	}
	if strings.HasPrefix(lower, "dalvik/") {
		return false // This is Android's HTTP library, in an app that gives no name of its own.
	}
	if containsAny(lower, ", mozilla/", "unknown version") {
		return false // This is a proxy that lists itself first, or a daemon of the operating system.
	}
	if hasAnyPrefix(lower,
		"opera", "applewebkit/", "lynx/", "links (", "elinks", "w3m/", "dillo/", "netsurf/", "itunes/", "googleapp/",
	) {
		return true
	}
	return containsAny(lower,
		// Phones and computers:
		"android", "iphone", "ipad", " ios", "(ios", "cfnetwork/", "windows nt", "windows phone", "(win10", "(win11",
		"macintosh;", "midp", "symbian", "blackberry", "kaios", "amiga",
		// Televisions and consoles:
		"tizen", "webos", "roku", "appletv", "hbbtv", "upnp/", "playstation", "nintendo",
		// Browsers, media players and Facebook's apps:
		"browser/", "browser ", "mosaic/", "player", "libvlc", "quicktime", "fban/",
	)
}

// endsInBareName reports whether a desktop browser's agent has a name without a
// version at its end. Browsers and apps give a version there, whereas tools that
// automate a browser often add only their name.
func endsInBareName(lower string) bool {
	before, after, _ := strings.Cut(lower, " safari/")
	if after == "" {
		before, after, _ = strings.Cut(lower, " firefox/")
	}
	_, afterVersion, _ := strings.Cut(after, " ")
	name := strings.Trim(afterVersion, " ;")

	isNameByte := func(c byte) bool { return isWordByte(c) && !isDigit(c) || c == ' ' }
	if len(name) < minWordBytes || !allBytes(name, isNameByte) {
		return false
	}
	if !containsAny(before, "(windows", "(macintosh", "(x11") {
		return false
	}
	// The agents of some real browsers and apps do end in a bare name.
	isException := containsAny(lower, "electron/", "webengine/", "browser", "mobile", "edition", "tv") ||
		strings.Contains(name, "chrome")
	return !isException
}

// isInAppBrowser reports whether an agent is that of an Android WebView or of a
// Facebook app, and does not call itself a crawler. Other words in such an agent
// are no evidence, because an app can have any name, even "Scanner" or "Preview".
func isInAppBrowser(lower string) bool {
	return containsAny(lower, "; wv)", "fban/") && !containsAny(lower, "compatible", "bot/", "crawl", "spider")
}

// fixedPrefixLen returns the length of the part at the start of an agent that a
// modern desktop browser always writes in the same words. That is the platform,
// and everything up to the end of the "like gecko" comment if there is one. It
// returns 0 for any other kind of agent.
//
// Apps add their names after that part. Only bots put theirs inside it.
func fixedPrefixLen(lower string) int {
	if !strings.HasPrefix(lower, "mozilla/5.0 (") {
		return 0
	}
	throughPlatform, _, _ := strings.Cut(lower, ")")
	if !containsAny(throughPlatform, "windows nt", "intel mac os x", "linux x86_64") {
		return 0
	}
	// Old browsers, consoles and televisions put all kinds of words in the platform.
	if containsAny(throughPlatform, "; u;", "; n;", "android", "msie", "trident", "xbox", "tv") {
		return 0
	}
	likeGecko := strings.Index(lower, "like gecko")
	if likeGecko <= len(throughPlatform) {
		return len(throughPlatform)
	}
	comment, _, _ := strings.Cut(lower[likeGecko:], ")")
	return likeGecko + len(comment)
}
