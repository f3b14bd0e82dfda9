package visitor

import "testing"

// The agents and labels in this file are model-written and model-labelled.

func TestPeopleGetABrowserSystemAndDevice(t *testing.T) {
	tests := []struct{ agent, browser, system, device string }{
		{windows + chrome, "Chrome", "Windows", "desktop"},
		{windows + chrome + " Edg/126.0.0.0", "Edge", "Windows", "desktop"},
		{windows + chrome + " OPR/112.0.0.0", "Opera", "Windows", "desktop"},
		{windows + "Chrome/126.0.0.0 YaBrowser/24.7.0.0 Safari/537.36", "Yandex Browser", "Windows", "desktop"},
		{windows + "Slack/4.39.95 Chrome/126.0.0.0 Electron/31.2.0 Safari/537.36", "Chrome", "Windows", "desktop"},
		{windows + "WhatsApp/2.2412.50 Chrome/126.0.0.0 Electron/31.2.0 Safari/537.36", "Chrome", "Windows", "desktop"},
		{
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0",
			"Firefox", "Windows", "desktop",
		},
		{"Mozilla/5.0 (Windows NT 10.0; Trident/7.0; rv:11.0) like Gecko", "Internet Explorer", "Windows", "desktop"},
		{mac + "Version/17.5 Safari/605.1.15", "Safari", "macOS", "desktop"},
		{mac + chrome, "Chrome", "macOS", "desktop"},
		{
			"Mozilla/5.0 (Macintosh; Intel Mac OS X 14.5; rv:128.0) Gecko/20100101 Firefox/128.0",
			"Firefox", "macOS", "desktop",
		},
		{
			"Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
			"Firefox", "Linux", "desktop",
		},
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
		{
			webView + " Instagram 343.0.0.33.101 Android (34/14; 420dpi; 1080x2205; CUBOT; P80; P80; mt6771; en_US)",
			"Chrome", "Android", "mobile",
		},
		{
			webView + " trill_350803 JsSdk/1.0 NetType/WIFI Channel/googleplay AppName/musical_ly " +
				"BytedanceWebview/d8a21c6",
			"Chrome", "Android", "mobile",
		},
		{webView + " BarcodeScanner/2.0", "Chrome", "Android", "mobile"},
		{"Lynx/2.9.2 libwww-FM/2.14 SSL-MM/1.4.1", "", "", ""},
		{webView + " [Pinterest/Android]", "Chrome", "Android", "mobile"},
		{
			webView + " Telegram-Android/11.0.0 (Google Pixel 8; Android 14; SDK 34; HIGH)",
			"Chrome", "Android", "mobile",
		},
		{
			iPhone + "Mobile/15E148 [FBAN/FBIOS;FBAV/475.0;FBDV/iPhone15,2;FBSN/iOS;FBLC/en_US]",
			"Safari", "iOS", "mobile",
		},
		{iPhone + "Mobile/15E148 [LinkedInApp]/9.30.1", "Safari", "iOS", "mobile"},
		{
			iPhone + "Version/17.5 Mobile/15E148 Snapchat/13.2.0.40 (like Safari/8618.2.12, panda)",
			"Safari", "iOS", "mobile",
		},
		{
			iPhone + "Mobile/15E148 MicroMessenger/8.0.50(0x18003237) NetType/WIFI Language/zh_CN",
			"Safari", "iOS", "mobile",
		},
		{
			"Mozilla/5.0 (SMART-TV; Linux; Tizen 6.0)" + webKit + "SamsungBrowser/4.0 Chrome/76.0.3809.146 " +
				"TV Safari/537.36",
			"Samsung Internet", "Linux", "",
		},
		{"Mozilla/5.0 (Linux; Android 9; AFTMM Build/PS7233)" + webKit + chromeMobile, "Chrome", "Android", ""},
		{
			"Mozilla/5.0 (Windows NT 10.0; Win64; x64; Xbox; Xbox One)" + webKit + chrome + " Edge/44.18363.8131",
			"Edge", "Windows", "",
		},
	}
	parser := NewAgentParser()
	for _, test := range tests {
		want := Agent{Browser: test.browser, System: test.system, Device: test.device}
		got := parser.Classify(test.agent)
		want.App = got.App // TestInAppBrowserNamesItsApp checks that.
		if got != want {
			t.Errorf("Classify(%q) = %+v, want %+v", test.agent, got, want)
		}
	}
}

func TestClickInOfficeCountsAsAPersonButIsAutomatic(t *testing.T) {
	parser := NewAgentParser()
	for agent, system := range map[string]string{
		"Microsoft Office/16.0 (Windows NT 10.0; Microsoft Word 16.0.17029; Pro)":    "Windows",
		"Microsoft Office OneNote/16.0 (Windows NT 10.0)":                            "Windows",
		"Microsoft Office Word/16.88.811 (Mac OS/14.6; Desktop; en-US; NonAppStore)": "macOS",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X) Word/14.0.0":                        "macOS",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X) Excel/14.20.0":                      "macOS",
		"Microsoft Office Excel 2014":                                                "",
		"Microsoft Office OneNote 2013":                                              "",
	} {
		if got := parser.Classify(agent); got.Bot != "" || !got.Unattended || got.System != system {
			t.Errorf("Classify(%q) = %+v; want an automatic request by a person on %q", agent, got, system)
		}
	}
}

func TestIPadThatAsksForDesktopPagesIsATablet(t *testing.T) {
	parser := NewAgentParser()
	for rest, browser := range map[string]string{
		"CriOS/131 Version/11.1.1 Safari/605.1.15": "Chrome",
		"FxiOS/133.0 Safari/605.1.15":              "Firefox",
		"EdgiOS/131 Version/17.0 Safari/605.1.15":  "Edge",
		"Version/17.6 Mobile/15E148 Safari/604.1":  "Safari",
	} {
		want := Agent{Browser: browser, System: "iOS", Device: "tablet"}
		if got := parser.Classify(mac + rest); got != want {
			t.Errorf("%s: got %+v, want %+v", rest, got, want)
		}
	}
}
