package visitor

import (
	"strings"

	"github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"
)

// These are the values of Agent.Device.
const (
	deviceDesktop = "desktop"
	deviceMobile  = "mobile"
	deviceTablet  = "tablet"
)

// These are the values of Agent.System that this file sets or tests. The others
// come straight from the library.
const (
	systemWindows = "Windows"
	systemMacOS   = "macOS"
	systemIOS     = "iOS"
	systemAndroid = "Android"
)

// Devices returns the values that Agent.Device can have when it is not empty.
func Devices() []string { return []string{deviceDesktop, deviceMobile, deviceTablet} }

// Systems returns the values that Agent.System can have when it is not empty.
func Systems() []string {
	return []string{
		systemWindows,
		systemMacOS,
		systemIOS,
		systemAndroid,
		string(agents.OSLinux),
		string(agents.OSChromeOS),
		string(agents.OSFreeBSD),
		string(agents.OSOpenBSD),
	}
}

// Browsers returns the values that Agent.Browser can have when it is not empty.
func Browsers() []string {
	return []string{
		"Chrome", "Safari", "Firefox", "Edge", "Opera", "Samsung Internet", "DuckDuckGo", "UC Browser",
		"Internet Explorer",
		string(agents.BrowserAndroid),
		string(agents.BrowserVivaldi),
		string(agents.BrowserSilk),
		string(agents.BrowserFalkon),
		string(agents.BrowserNintendo),
		string(agents.BrowserYandex),
		string(agents.BrowserHuawei),
	}
}

// describePerson turns the result of the go-useragent library into an Agent. lower
// is the user agent in lower case.
//
// It gives browsers and systems their usual names, and corrects the cases that the
// library gets wrong, each of which is explained below. The library cannot be
// configured to do that: it can load more sample agents, but the names that it
// recognizes and their precedence are fixed in its code.
func describePerson(parsed useragent.UserAgent, lower string) Agent {
	system := systemName(parsed.OS(), lower)
	return Agent{
		Browser: browserName(parsed.Browser(), lower),
		System:  system,
		Device:  deviceName(parsed.Device(), system, lower),
	}
}

func browserName(parsed agents.Browser, lower string) string {
	// The library does not know DuckDuckGo, UC Browser or all of Opera's editions, and
	// reports the browser that they are built on. Opera and Edge also put their names
	// last, where the library misses them if it stops matching too early.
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
		// The library gives one of these results if it stops matching too early, which
		// happens when an app's name comes before the browser's.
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

// systemName looks for the mobile systems itself, because their agents also name
// other systems: Windows Phone claims to be Android, Android to be Linux, and iOS
// to be like macOS.
func systemName(parsed agents.OS, lower string) string {
	switch {
	case strings.Contains(lower, "windows phone"):
		return systemWindows
	case strings.Contains(lower, "android"):
		return systemAndroid
	case containsAny(lower, "iphone", "ipad") || isIPadInDesktopMode(lower):
		return systemIOS
	case parsed == agents.OSMacOS || strings.Contains(lower, "(mac os/"):
		return systemMacOS
	}
	return string(parsed)
}

// isIPadInDesktopMode reports whether an agent claims to be a Mac's, but has a
// word that only iOS apps send. An iPad asks for desktop pages by default.
func isIPadInDesktopMode(lower string) bool {
	return strings.Contains(lower, "(macintosh") &&
		containsAny(lower, " crios/", " fxios/", " edgios/", " opios/", " gsa/", " mobile/")
}

// deviceName returns one of Devices, or "" for a television, a console or an
// unknown device. system is the result of systemName.
func deviceName(parsed agents.Device, system, lower string) string {
	switch {
	case parsed == agents.DeviceTV || containsAny(lower, " tv", "-tv", "smarttv", "hbbtv", "; aft", "bravia", "crkey"):
		return ""
	case system == systemIOS && (strings.Contains(lower, "ipad") || isIPadInDesktopMode(lower)):
		return deviceTablet
	case system == systemAndroid && containsAny(lower, "safari/", "firefox/") && !strings.Contains(lower, "mobile"):
		// Browsers on Android say "Mobile" only on phones.
		return deviceTablet
	case parsed == agents.DeviceTablet:
		return deviceTablet
	case system == systemAndroid || system == systemIOS:
		return deviceMobile
	case parsed == agents.DeviceMobile && (system != "" || mentionsPhone(lower)):
		// The library's result needs confirming, because it also finds the names of
		// phones inside unrelated words.
		return deviceMobile
	case system != "":
		return deviceDesktop
	}
	return ""
}

func mentionsPhone(lower string) bool {
	return containsAny(lower, "mobi", "phone", "midp", "symbian", "blackberry", "opera mini")
}
