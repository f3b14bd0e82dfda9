//go:build linux

package main

import (
	"strconv"
	"strings"
)

// An agentFamily is a user agent with "#" for its version, and the versions in use.
type agentFamily struct {
	template    string
	first, last int
}

func agents(families ...agentFamily) []string {
	var all []string
	for _, f := range families {
		for version := f.first; version <= f.last; version++ {
			all = append(all, strings.ReplaceAll(f.template, "#", strconv.Itoa(version)))
		}
	}
	return all
}

// browserAgents returns a few hundred user agents of people, in-app browsers included.
func browserAgents() []string {
	const (
		windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"
		mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
		android = "Mozilla/5.0 (Linux; Android 10; K)"
		blink   = " AppleWebKit/537.36 (KHTML, like Gecko) "
		webKit  = " AppleWebKit/605.1.15 (KHTML, like Gecko) "
		iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X)" + webKit
	)
	return agents(
		agentFamily{windows + blink + "Chrome/#.0.0.0 Safari/537.36", 111, 140},
		agentFamily{windows + blink + "Chrome/#.0.0.0 Safari/537.36 Edg/#.0.0.0", 121, 140},
		agentFamily{mac + blink + "Chrome/#.0.0.0 Safari/537.36", 121, 140},
		agentFamily{"Mozilla/5.0 (X11; Linux x86_64)" + blink + "Chrome/#.0.0.0 Safari/537.36", 131, 140},
		agentFamily{android + blink + "Chrome/#.0.0.0 Mobile Safari/537.36", 111, 140},
		agentFamily{android + blink + "Chrome/#.0.0.0 Safari/537.36", 131, 140},
		agentFamily{android + blink + "SamsungBrowser/#.0 Chrome/130.0.0.0 Mobile Safari/537.36", 21, 28},
		agentFamily{"Mozilla/5.0 (Linux; Android 14; SM-A546B Build/UP1A.231005.007; wv)" + blink +
			"Version/4.0 Chrome/139.0.7258.143 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/#.0.0.47.109;]", 491, 520},
		agentFamily{"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:#.0) Gecko/20100101 Firefox/#.0", 123, 142},
		agentFamily{"Mozilla/5.0 (X11; Linux x86_64; rv:#.0) Gecko/20100101 Firefox/#.0", 133, 142},
		agentFamily{"Mozilla/5.0 (Android 14; Mobile; rv:#.0) Gecko/#.0 Firefox/#.0", 133, 142},
		agentFamily{mac + webKit + "Version/17.# Safari/605.1.15", 0, 6},
		agentFamily{mac + webKit + "Version/18.# Safari/605.1.15", 0, 6},
		agentFamily{"Mozilla/5.0 (iPhone; CPU iPhone OS 17_# like Mac OS X)" + webKit + "Version/17.# Mobile/15E148 Safari/604.1", 0, 7},
		agentFamily{"Mozilla/5.0 (iPhone; CPU iPhone OS 18_# like Mac OS X)" + webKit + "Version/18.# Mobile/15E148 Safari/604.1", 0, 6},
		agentFamily{"Mozilla/5.0 (iPad; CPU OS 17_# like Mac OS X)" + webKit + "Version/17.# Mobile/15E148 Safari/604.1", 0, 7},
		agentFamily{iPhone + "CriOS/#.0.7204.156 Mobile/15E148 Safari/604.1", 121, 140},
		agentFamily{iPhone + "Mobile/15E148 Instagram #.0.0.28.85 (iPhone15,2; iOS 18_6; en_US; en; scale=3.00; 1179x2556)", 361, 390},
	)
}

// botAgents returns a few dozen user agents of crawlers, link previews and scripts.
func botAgents() []string {
	return agents(
		agentFamily{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Googlebot/2.1; " +
			"+http://www.google.com/bot.html) Chrome/#.0.0.0 Safari/537.36", 136, 140},
		agentFamily{"Mozilla/5.0 (compatible; bingbot/#.0; +http://www.bing.com/bingbot.htm)", 2, 2},
		agentFamily{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.#; +https://openai.com/gptbot)", 0, 2},
		agentFamily{"facebookexternalhit/1.# (+http://www.facebook.com/externalhit_uatext.php)", 0, 1},
		agentFamily{"Slackbot-LinkExpanding #.0 (+https://api.slack.com/robots)", 1, 1},
		agentFamily{"Mozilla/5.0 (compatible; Discordbot/#.0; +https://discordapp.com)", 2, 2},
		agentFamily{"Twitterbot/#.0", 1, 1},
		agentFamily{"WhatsApp/2.24.#.78 A", 18, 23},
		agentFamily{"curl/8.#.0", 5, 12},
		agentFamily{"python-requests/2.#.0", 28, 32},
		agentFamily{"Go-http-client/#.1", 1, 1},
	)
}
