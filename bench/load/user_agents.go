package load

import (
	"strconv"
	"strings"
)

// userAgentFamily is a range of versions of one user agent.
type userAgentFamily struct {
	firstVersion int
	lastVersion  int
	template     string // has "#" in place of the version
}

// expandFamilies returns a user agent for every version of every family.
func expandFamilies(families []userAgentFamily) []string {
	var userAgents []string
	for _, family := range families {
		for version := family.firstVersion; version <= family.lastVersion; version++ {
			userAgents = append(userAgents, strings.ReplaceAll(family.template, "#", strconv.Itoa(version)))
		}
	}
	return userAgents
}

// browserUserAgents returns a few hundred user agents of browsers, including in-app browsers.
func browserUserAgents() []string {
	const (
		windows      = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"
		mac          = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
		android      = "Mozilla/5.0 (Linux; Android 10; K)"
		blink        = " AppleWebKit/537.36 (KHTML, like Gecko) "
		webKit       = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
		iPhone       = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X)" + webKit
		mobileSafari = " Mobile/15E148 Safari/604.1"
	)
	return expandFamilies([]userAgentFamily{
		{111, 140, windows + blink + "Chrome/#.0.0.0 Safari/537.36"},
		{121, 140, windows + blink + "Chrome/#.0.0.0 Safari/537.36 Edg/#.0.0.0"},
		{121, 140, mac + blink + "Chrome/#.0.0.0 Safari/537.36"},
		{131, 140, "Mozilla/5.0 (X11; Linux x86_64)" + blink + "Chrome/#.0.0.0 Safari/537.36"},
		{111, 140, android + blink + "Chrome/#.0.0.0 Mobile Safari/537.36"},
		{131, 140, android + blink + "Chrome/#.0.0.0 Safari/537.36"},
		{21, 28, android + blink + "SamsungBrowser/#.0 Chrome/130.0.0.0 Mobile Safari/537.36"},
		{491, 520, "Mozilla/5.0 (Linux; Android 14; SM-A546B Build/UP1A.231005.007; wv)" + blink +
			"Version/4.0 Chrome/139.0.7258.143 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/#.0.0.47.109;]"},
		{123, 142, "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:#.0) Gecko/20100101 Firefox/#.0"},
		{133, 142, "Mozilla/5.0 (X11; Linux x86_64; rv:#.0) Gecko/20100101 Firefox/#.0"},
		{133, 142, "Mozilla/5.0 (Android 14; Mobile; rv:#.0) Gecko/#.0 Firefox/#.0"},
		{0, 6, mac + webKit + "Version/17.# Safari/605.1.15"},
		{0, 6, mac + webKit + "Version/18.# Safari/605.1.15"},
		{0, 7, "Mozilla/5.0 (iPhone; CPU iPhone OS 17_# like Mac OS X)" + webKit + "Version/17.#" + mobileSafari},
		{0, 6, "Mozilla/5.0 (iPhone; CPU iPhone OS 18_# like Mac OS X)" + webKit + "Version/18.#" + mobileSafari},
		{0, 7, "Mozilla/5.0 (iPad; CPU OS 17_# like Mac OS X)" + webKit + "Version/17.#" + mobileSafari},
		{121, 140, iPhone + "CriOS/#.0.7204.156" + mobileSafari},
		{361, 390, iPhone +
			"Mobile/15E148 Instagram #.0.0.28.85 (iPhone15,2; iOS 18_6; en_US; en; scale=3.00; 1179x2556)"},
	})
}

// botUserAgents returns a few dozen user agents of crawlers, link previews and scripts.
func botUserAgents() []string {
	return expandFamilies([]userAgentFamily{
		{136, 140, "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Googlebot/2.1; " +
			"+http://www.google.com/bot.html) Chrome/#.0.0.0 Safari/537.36"},
		{2, 2, "Mozilla/5.0 (compatible; bingbot/#.0; +http://www.bing.com/bingbot.htm)"},
		{0, 2, "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.#; " +
			"+https://openai.com/gptbot)"},
		{0, 1, "facebookexternalhit/1.# (+http://www.facebook.com/externalhit_uatext.php)"},
		{1, 1, "Slackbot-LinkExpanding #.0 (+https://api.slack.com/robots)"},
		{2, 2, "Mozilla/5.0 (compatible; Discordbot/#.0; +https://discordapp.com)"},
		{1, 1, "Twitterbot/#.0"},
		{18, 23, "WhatsApp/2.24.#.78 A"},
		{5, 12, "curl/8.#.0"},
		{28, 32, "python-requests/2.#.0"},
		{1, 1, "Go-http-client/#.1"},
	})
}
