package visitor

import (
	"strings"

	"github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"
)

// describePerson gives the parser's findings their usual names, and corrects
// them from lower, the agent in lower case.
func describePerson(parsed useragent.UserAgent, lower string) Agent {
	system := systemName(parsed.OS(), lower)
	return Agent{
		Browser: browserName(parsed.Browser(), lower),
		System:  system,
		Device:  deviceName(parsed.Device(), system, lower),
	}
}

func browserName(parsed agents.Browser, lower string) string {
	// The parser takes these for the browser that they are built on.
	switch {
	case containsAny(lower, "duckduckgo/", " ddg/"):
		return "DuckDuckGo"
	case strings.Contains(lower, "ucbrowser"):
		return "UC Browser"
	case containsAny(lower, " opr/", " opt/", " opx/"):
		return "Opera"
	case containsAny(lower, " edg/", " edga/", " edgios/"):
		return "Edge"
	}
	switch parsed {
	case agents.BrowserIE:
		return "Internet Explorer"
	case agents.BrowserSamsung:
		return "Samsung Internet"
	case agents.BrowserOperaMini:
		return "Opera"
	case "", agents.BrowserSafari, agents.BrowserAndroid:
		// The parser stops short when an app's name comes before the browser's.
		switch {
		case containsAny(lower, "chrome/", "crios/"):
			return "Chrome"
		case containsAny(lower, "firefox/", "fxios/"):
			return "Firefox"
		case strings.Contains(lower, "mac os x) applewebkit/"):
			return "Safari"
		}
	}
	return string(parsed)
}

func systemName(parsed agents.OS, lower string) string {
	switch {
	case strings.Contains(lower, "windows phone"):
		return "Windows"
	case strings.Contains(lower, "android"):
		return "Android"
	case containsAny(lower, "iphone", "ipad") || isIPadPosingAsMac(lower):
		return "iOS"
	case parsed == agents.OSMacOS || strings.Contains(lower, "(mac os/"):
		return "macOS"
	}
	return string(parsed)
}

// isIPadPosingAsMac reports whether a Mac's agent has a word that only iOS apps
// use. An iPad asks for desktop pages by default.
func isIPadPosingAsMac(lower string) bool {
	return strings.Contains(lower, "(macintosh") && containsAny(lower, " crios/", " fxios/", " edgios/", " opios/", " gsa/", " mobile/")
}

func deviceName(parsed agents.Device, system, lower string) string {
	switch {
	case parsed == agents.DeviceTV || containsAny(lower, " tv", "-tv", "smarttv", "hbbtv", "; aft", "bravia", "crkey"):
		return ""
	case system == "iOS" && (strings.Contains(lower, "ipad") || isIPadPosingAsMac(lower)):
		return "tablet"
	case system == "Android" && containsAny(lower, "safari/", "firefox/") && !strings.Contains(lower, "mobile"):
		return "tablet" // Android's browsers say "Mobile" on phones alone.
	case parsed == agents.DeviceTablet:
		return "tablet"
	case system == "Android" || system == "iOS":
		return "mobile"
	case parsed == agents.DeviceMobile && (system != "" || containsAny(lower, "mobi", "phone", "midp", "symbian", "blackberry", "opera mini")):
		// Alone, the parser's word is not enough: it finds phones' names inside others.
		return "mobile"
	case system != "":
		return "desktop"
	}
	return ""
}

// Devices returns the values that Agent.Device can have.
func Devices() []string { return []string{"desktop", "mobile", "tablet"} }

// Systems returns the values that Agent.System can have.
func Systems() []string {
	return []string{"Windows", "macOS", "iOS", "Android", "Linux", string(agents.OSChromeOS), string(agents.OSFreeBSD), string(agents.OSOpenBSD)}
}
