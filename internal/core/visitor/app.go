package visitor

// App is an app with a browser of its own. Those browsers often send no Referer.
type App uint8

const (
	noApp App = iota
	appInstagram
	appFacebook
	appLinkedIn
	appTikTok
)

// Host returns the host name that stands for the app among referrers. It is empty
// for the zero value, which means no app.
func (a App) Host() string {
	switch a {
	case appInstagram:
		return "instagram.com"
	case appFacebook:
		return "facebook.com"
	case appLinkedIn:
		return "linkedin.com"
	case appTikTok:
		return "tiktok.com"
	default:
		return ""
	}
}

// detectApp returns the app whose browser has the given user agent, which is that of
// a person, in lower case.
func detectApp(lower string) App {
	switch {
	case containsAny(lower, " instagram ", " instagram/"):
		// This comes first, because Meta's apps share the markers of Facebook.
		return appInstagram
	case containsAny(lower, "fban/", "fbav/", "fb_iab/"):
		// Messenger has these too, as in "FBAN/MessengerForiOS" and "FB_IAB/Orca-Android".
		return appFacebook
	case containsAny(lower, "linkedinapp"):
		return appLinkedIn
	case isTikTok(lower):
		return appTikTok
	}
	return noApp
}

// isTikTok knows TikTok by the names of its two editions, or else by ByteDance's
// web view. Douyin ("aweme") and Toutiao ("newsarticle") use that web view too.
func isTikTok(lower string) bool {
	if containsAny(lower, "musical_ly", " trill_", " trill/", "appname/trill") {
		return true
	}
	return containsAny(lower, "bytedancewebview/") && !containsAny(lower, "aweme", "newsarticle")
}
