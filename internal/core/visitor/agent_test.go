package visitor

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

// The agents and labels in this file are model-written and model-labelled.
const (
	webKit  = " AppleWebKit/537.36 (KHTML, like Gecko) "
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit
	mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPad    = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	android = "Mozilla/5.0 (Linux; Android 10; K)" + webKit
	webView = "Mozilla/5.0 (Linux; Android 14; Pixel 8 Build/AP2A.240805.005; wv)" + webKit + "Version/4.0 " + chromeMobile

	chrome       = "Chrome/126.0.0.0 Safari/537.36"
	chromeMobile = "Chrome/126.0.0.0 Mobile Safari/537.36"
)

func TestPeopleAreDescribed(t *testing.T) {
	tests := []struct{ agent, browser, system, device string }{
		{windows + chrome, "Chrome", "Windows", "desktop"},
		{windows + chrome + " Edg/126.0.0.0", "Edge", "Windows", "desktop"},
		{windows + chrome + " OPR/112.0.0.0", "Opera", "Windows", "desktop"},
		{windows + "Chrome/126.0.0.0 YaBrowser/24.7.0.0 Safari/537.36", "Yandex Browser", "Windows", "desktop"},
		{windows + "Slack/4.39.95 Chrome/126.0.0.0 Electron/31.2.0 Safari/537.36", "Chrome", "Windows", "desktop"},
		{windows + "WhatsApp/2.2412.50 Chrome/126.0.0.0 Electron/31.2.0 Safari/537.36", "Chrome", "Windows", "desktop"},
		{"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0", "Firefox", "Windows", "desktop"},
		{"Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko", "Internet Explorer", "Windows", "desktop"},
		{mac + "Version/17.5 Safari/605.1.15", "Safari", "macOS", "desktop"},
		{mac + chrome, "Chrome", "macOS", "desktop"},
		{"Mozilla/5.0 (Macintosh; Intel Mac OS X 14.5; rv:128.0) Gecko/20100101 Firefox/128.0", "Firefox", "macOS", "desktop"},
		{"Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "Firefox", "Linux", "desktop"},
		{"Mozilla/5.0 (X11; Linux aarch64)" + webKit + chrome, "Chrome", "Linux", "desktop"},
		{"Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + webKit + chrome, "Chrome", "ChromeOS", "desktop"},
		{iPhone + "Version/17.5 Mobile/15E148 Safari/604.1", "Safari", "iOS", "mobile"},
		{iPhone + "CriOS/126.0.6478.153 Mobile/15E148 Safari/604.1", "Chrome", "iOS", "mobile"},
		{iPhone + "FxiOS/128.0 Mobile/15E148 Safari/605.1.15", "Firefox", "iOS", "mobile"},
		{iPhone + "Version/17.0 EdgiOS/126.2592.86 Mobile/15E148 Safari/605.1.15", "Edge", "iOS", "mobile"},
		{iPhone + "Version/17.5 Mobile/15E148 DuckDuckGo/7 Safari/605.1.15", "DuckDuckGo", "iOS", "mobile"},
		{iPad + "Version/17.5 Mobile/15E148 Safari/604.1", "Safari", "iOS", "tablet"},
		{iPad + "CriOS/126.0.6478.153 Mobile/15E148 Safari/604.1", "Chrome", "iOS", "tablet"},
		{android + chromeMobile, "Chrome", "Android", "mobile"},
		{android + chrome, "Chrome", "Android", "tablet"},
		{android + chromeMobile + " EdgA/126.0.0.0", "Edge", "Android", "mobile"},
		{android + chromeMobile + " OPR/83.0.0.0", "Opera", "Android", "mobile"},
		{android + "SamsungBrowser/25.0 " + chromeMobile, "Samsung Internet", "Android", "mobile"},
		{android + "SamsungBrowser/25.0 " + chrome, "Samsung Internet", "Android", "tablet"},
		{"Mozilla/5.0 (Android 14; Mobile; rv:128.0) Gecko/128.0 Firefox/128.0", "Firefox", "Android", "mobile"},
		{"Mozilla/5.0 (Android 14; Tablet; rv:128.0) Gecko/128.0 Firefox/128.0", "Firefox", "Android", "tablet"},
		{"Mozilla/5.0 (Linux; Android 11; CUBOT KingKong 5)" + webKit + chromeMobile, "Chrome", "Android", "mobile"},
		{"Mozilla/5.0 (Linux; Android 11; moto g(9) play)" + webKit + chromeMobile, "Chrome", "Android", "mobile"},
		{webView + " [FB_IAB/FB4A;FBAV/475.0.0.60.109;]", "Chrome", "Android", "mobile"},
		{webView + " Instagram 343.0.0.33.101 Android (34/14; 420dpi; 1080x2205; CUBOT; P80; P80; mt6771; en_US)", "Chrome", "Android", "mobile"},
		{webView + " trill_350803 JsSdk/1.0 NetType/WIFI Channel/googleplay AppName/musical_ly BytedanceWebview/d8a21c6", "Chrome", "Android", "mobile"},
		{webView + " BarcodeScanner/2.0", "Chrome", "Android", "mobile"},
		{"Lynx/2.9.2 libwww-FM/2.14 SSL-MM/1.4.1", "", "", ""},
		{webView + " [Pinterest/Android]", "Chrome", "Android", "mobile"},
		{webView + " Telegram-Android/11.0.0 (Google Pixel 8; Android 14; SDK 34; HIGH)", "Chrome", "Android", "mobile"},
		{iPhone + "Mobile/15E148 [FBAN/FBIOS;FBAV/475.0;FBDV/iPhone15,2;FBSN/iOS;FBLC/en_US]", "Safari", "iOS", "mobile"},
		{iPhone + "Mobile/15E148 [LinkedInApp]/9.30.1", "Safari", "iOS", "mobile"},
		{iPhone + "Version/17.5 Mobile/15E148 Snapchat/13.2.0.40 (like Safari/8618.2.12, panda)", "Safari", "iOS", "mobile"},
		{iPhone + "Mobile/15E148 MicroMessenger/8.0.50(0x18003237) NetType/WIFI Language/zh_CN", "Safari", "iOS", "mobile"},
		{"Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0)" + webKit + "SamsungBrowser/4.0 Chrome/76.0.3809.146 TV Safari/537.36", "Samsung Internet", "Linux", ""},
		{"Mozilla/5.0 (Linux; Android 9; AFTMM Build/PS7233)" + webKit + chromeMobile, "Chrome", "Android", ""},
		{"Mozilla/5.0 (Windows NT 10.0; Win64; x64; Xbox; Xbox One)" + webKit + chrome + " Edge/44.18363.8131", "Edge", "Windows", ""},
	}
	agents := NewAgentParser()
	for _, test := range tests {
		want := Agent{Browser: test.browser, System: test.system, Device: test.device}
		if got := agents.Classify(test.agent); got != want {
			t.Errorf("Classify(%q) = %+v, want %+v", test.agent, got, want)
		}
	}
}

func TestProgramsAreNamed(t *testing.T) {
	tests := []struct {
		agent, name string
		unasked     bool
	}{
		{"", unknown, true},
		{" \x00\xff\xfe", unknown, true},
		{"Mozilla/5.0", unknown, true},
		{strings.Repeat("a", 5000), unknown, true},
		{"203.0.113.9", unknown, true},
		{"2001:db8::1", unknown, true},
		{"fe80::1", unknown, true},
		{"https://example.org/secret", unknown, true},
		{"ana@example.org", unknown, true},
		{"=cmd()", unknown, true},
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
		{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)", "GPTBot", true},
		{windows + "HeadlessChrome/126.0.0.0 Safari/537.36", "HeadlessChrome", true},
		{windows + chrome + " Novelty/1.0 (+https://example.org)", "Novelty", true},
		{"WhatsApp/2.23.20.0 A", "WhatsApp", true},
		{"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "Slackbot", true},
		{"TelegramBot (like TwitterBot)", "TelegramBot", true},
		{"Twitterbot/1.0", "Twitterbot", true},
		{"LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)", "LinkedInBot", true},
		{"Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", "Discordbot", true},
		{"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5 skype-url-preview@microsoft.com", "SkypeUriPreview", true},
		{"facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)", "facebookexternalhit", true},
		{mac + "Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0", "iMessage", true},
		{"http.rb/5.1.1 (Mastodon/4.2.10; +https://social.example/)", "Mastodon", true},
		{"Barracuda Sentinel (EE)", "Barracuda", true},
		{"Microsoft Office Existence Discovery", "MSOffice", true},
		{windows + chrome + " AcmeLinkPreview/3", "AcmeLinkPreview", true},
	}
	agents := NewAgentParser()
	for _, test := range tests {
		want := Agent{Bot: test.name, Automatic: test.unasked}
		if got := agents.Classify(test.agent); got != want {
			t.Errorf("Classify(%.200q) = %+v, want %+v", test.agent, got, want)
		}
	}
}

func TestAnAnswerOutlivesTheCallersBuffer(t *testing.T) {
	agents := NewAgentParser()
	buffer := []byte("Firstbot/1.0")
	header := unsafe.String(&buffer[0], len(buffer))
	first := agents.Classify(header)
	copy(buffer, "Otherbot/1.0")
	other, again := agents.Classify(header), agents.Classify("Firstbot/1.0")
	if first.Bot != "Firstbot" || other.Bot != "Otherbot" || again != first {
		t.Errorf("got %q, %q and %q, want Firstbot, Otherbot and Firstbot", first.Bot, other.Bot, again.Bot)
	}
}

func TestAnswersStayRightWhileTheMemoOverflows(t *testing.T) {
	agents := NewAgentParser()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for i := range 3 * memoSets {
				name := fmt.Sprintf("Tool%dx", i)
				if got := agents.Classify(name + "/1.0"); got.Bot != name {
					t.Errorf("%s is called %q", name, got.Bot)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestEverydayHeadersAllocateNothing(t *testing.T) {
	agents := NewAgentParser()
	allocations := testing.AllocsPerRun(100, func() {
		agents.Classify(windows + chrome)
		ReferrerHost("https://news.example.org/item?id=1")
		CountryCode("ES")
	})
	if allocations > 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func FuzzClassify(f *testing.F) {
	for _, seed := range []string{android + chromeMobile, "a-v1.2 (b@c.d; +http://e)", "İ\xff\x00bot/"} {
		f.Add(seed)
	}
	agents := NewAgentParser()
	f.Fuzz(func(t *testing.T, agent string) { checkContract(t, agent, agents.Classify(agent)) })
}

var safeName = regexp.MustCompile(`^(\(unknown\)|[A-Za-z0-9][\w-]{0,31})$`)

func checkContract(t *testing.T, agent string, got Agent) {
	t.Helper()
	person := got.Bot == "" && (!got.Automatic || opensForPerson(lowerASCII(agent[:min(len(agent), MaxAgentBytes)])))
	bot := safeName.MatchString(got.Bot) && got.Browser+got.System+got.Device == ""
	if !person && !bot {
		t.Errorf("Classify(%q) = %+v, which is neither a person nor a safely named bot", agent, got)
	}
}

func BenchmarkClassify(b *testing.B) {
	agents := NewAgentParser()
	b.Run("hit", func(b *testing.B) {
		for b.Loop() {
			agents.Classify(windows + chrome)
		}
	})
	for name, agent := range map[string]string{
		"browser": windows + chrome,
		"crawler": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"longest": (windows + strings.Repeat("Spare/1 cases; ", 40))[:MaxAgentBytes-16],
	} {
		b.Run("miss/"+name, func(b *testing.B) {
			var buffer []byte
			for i := 0; b.Loop(); i++ {
				buffer = fmt.Appendf(buffer[:0], "%s %d", agent, i)
				agents.Classify(unsafe.String(&buffer[0], len(buffer)))
			}
		})
	}
}

func TestClickInOfficeIsAPersonsButSpendsNothing(t *testing.T) {
	agents := NewAgentParser()
	for agent, system := range map[string]string{
		"Microsoft Office/16.0 (Windows NT 10.0; Microsoft Word 16.0.17029; Pro)":    "Windows",
		"Microsoft Office OneNote/16.0 (Windows NT 10.0)":                            "Windows",
		"Microsoft Office Word/16.88.811 (Mac OS/14.6; Desktop; en-US; NonAppStore)": "macOS",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X) Word/14.0.0":                        "macOS",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X) Excel/14.20.0":                      "macOS",
		"Microsoft Office Excel 2014":                                                "",
		"Microsoft Office OneNote 2013":                                              "",
	} {
		if got := agents.Classify(agent); got.Bot != "" || !got.Automatic || got.System != system {
			t.Errorf("Classify(%q) = %+v; want a person on %q who spends nothing", agent, got, system)
		}
	}
}

func TestIPadThatAsksForDesktopPagesIsATablet(t *testing.T) {
	const platform = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	agents := NewAgentParser()
	for rest, browser := range map[string]string{
		"CriOS/131 Version/11.1.1 Safari/605.1.15": "Chrome",
		"FxiOS/133.0 Safari/605.1.15":              "Firefox",
		"EdgiOS/131 Version/17.0 Safari/605.1.15":  "Edge",
		"Version/17.6 Mobile/15E148 Safari/604.1":  "Safari",
	} {
		if got, want := agents.Classify(platform+rest), (Agent{Browser: browser, System: "iOS", Device: "tablet"}); got != want {
			t.Errorf("%s: got %+v, want %+v", rest, got, want)
		}
	}
}
