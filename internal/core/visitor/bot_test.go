package visitor

import (
	"strings"
	"testing"
)

// The agents and labels in this file are model-written and model-labelled.

func TestBotsAreNamedAndOnlyHTTPClientsAreNotAutomatic(t *testing.T) {
	tests := []struct {
		agent, name string
		automatic   bool
	}{
		{"", unknownName, true},
		{" \x00\xff\xfe", unknownName, true},
		{"Mozilla/5.0", unknownName, true},
		{strings.Repeat("a", 5000), unknownName, true},
		{"203.0.113.9", unknownName, true},
		{"2001:db8::1", unknownName, true},
		{"fe80::1", unknownName, true},
		{"https://example.org/secret", unknownName, true},
		{"ana@example.org", unknownName, true},
		{"=cmd()", unknownName, true},
		{"curl/8.5.0", "curl", false},
		{"curl/8.5.0\x00\xff", "curl", false},
		{"python-requests/2.32.3", "python-requests", false},
		{"Go-http-client/1.1", "Go-http-client", false},
		{"okhttp/4.12.0", "okhttp", false},
		{"axios/1.7.2", "axios", false},
		{"Java/21.0.3", "Java", false},
		{"libwww-perl/6.72", "libwww-perl", false},
		{"Mozilla/5.0" + webKit + "compatible; ChatGPT-User/1.0; +https://openai.com/bot", "ChatGPT-User", true},
		{"node", "node", false},
		{"node-fetch/1.0 (+https://github.com/bitinn/node-fetch)", "node-fetch", false},
		{"Dalvik/2.1.0 (Linux; U; Android 14; Pixel 8 Build/AP2A.240805.005)", "Dalvik", false},
		{"Python/3.12 aiohttp/3.9.5", "Python", false},
		{"Apache-HttpClient/4.5.14 (Java/17.0.11)", "Apache-HttpClient", false},
		{"GuzzleHttp/7", "GuzzleHttp", false},
		{"Faraday v2.9.0", "Faraday", false},
		{"Mozilla/4.0 (compatible; Win32; WinHttp.WinHttpRequest.5)", "WinHttp", false},
		{"OurShop/3.1", "OurShop", false},
		{"curl/8.5.0 LinkChecker/2", "curl", true},
		{"Scrapy/2.11.2 (+https://scrapy.org)", "Scrapy", true},
		{"Cisco Secure Email Gateway", "Cisco", true},
		{"Cisco-Secure-Email/15.0", "Cisco-Secure-Email", true},
		{windows + chrome + " Cisco/1.0", "Cisco", true},
		{"Tidybot-2.1", "Tidybot", true},
		{"Mozilla/5.0 (Windows NT; Windows NT 10.0; en-US) WindowsPowerShell/5.1.19041", "PowerShell", false},
		{android + chromeMobile + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "Googlebot", true},
		{
			"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
			"GPTBot", true,
		},
		{windows + "HeadlessChrome/126.0.0.0 Safari/537.36", "HeadlessChrome", true},
		{windows + chrome + " Novelty/1.0 (+https://example.org)", "Novelty", true},
		{"WhatsApp/2.23.20.0 A", "WhatsApp", true},
		{"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "Slackbot", true},
		{"TelegramBot (like TwitterBot)", "TelegramBot", true},
		{"Twitterbot/1.0", "Twitterbot", true},
		{"LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)", "LinkedInBot", true},
		{"Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", "Discordbot", true},
		{
			"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5 skype-url-preview@microsoft.com",
			"SkypeUriPreview", true,
		},
		{"facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)", "facebookexternalhit", true},
		{mac + "Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0", "iMessage", true},
		{"http.rb/5.1.1 (Mastodon/4.2.10; +https://social.example/)", "Mastodon", true},
		{"Barracuda Sentinel (EE)", "Barracuda", true},
		{"Microsoft Office Existence Discovery", "MSOffice", true},
		{windows + chrome + " AcmeLinkPreview/3", "AcmeLinkPreview", true},
	}
	parser := NewAgentParser()
	for _, test := range tests {
		want := Agent{Bot: test.name, Unattended: test.automatic}
		if got := parser.Classify(test.agent); got != want {
			t.Errorf("Classify(%.200q) = %+v, want %+v", test.agent, got, want)
		}
	}
}
