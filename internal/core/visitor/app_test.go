package visitor

import "testing"

func TestInAppBrowserNamesItsApp(t *testing.T) {
	const (
		iOS = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
			"Mobile/15E148 "
		android = "Mozilla/5.0 (Linux; Android 13; SM-A536B Build/TP1A.220624.014; wv) AppleWebKit/537.36 " +
			"(KHTML, like Gecko) Version/4.0 Chrome/124.0.6367.179 Mobile Safari/537.36 "
	)
	agentsByHost := map[string][]string{
		"instagram.com": {
			iOS + "Instagram 330.0.3.29.91 (iPhone14,3; iOS 17_5; en_US; en; scale=3.00; 1125x2436; 595323416)",
			android + "Instagram 333.0.0.42.91 Android (33/13; 280dpi; 720x1462; samsung; SM-A536B; pt_BR; 604247853)",
		},
		"facebook.com": {
			iOS + "[FBAN/FBIOS;FBDV/iPhone11,8;FBMD/iPhone;FBSN/iOS;FBSV/17.5;FBID/phone;FBLC/en_US;FBOP/5]",
			iOS + "LightSpeed [FBAN/MessengerLiteForiOS;FBAV/410.0.0.23.86;FBDV/iPhone14,7]",
			android + "[FB_IAB/FB4A;FBAV/263.0.0.46.121;]",
			android + "[FB_IAB/Orca-Android;FBAV/400.0.0.11.90;]",
		},
		"linkedin.com": {
			iOS + "[LinkedInApp]",
			iOS + "[LinkedInApp]/9.32.2485",
			android + "LinkedInApp/2.295.106",
		},
		"tiktok.com": {
			iOS + "musical_ly_34.0.0 JsSdk/2.0 NetType/WIFI Channel/App Store ByteLocale/el Region/GR",
			iOS + "musical_ly_32.7.0 JsSdk/2.0 NetType/WIFI Channel/App Store ByteLocale/de Region/DE isDarkMode/0 " +
				"WKWebView/1 RevealType/Dialog BytedanceWebview/d8a21c6 FalconTag/",
			android + "trill_310404 JsSdk/1.0 NetType/WIFI Channel/googleplay AppName/trill app_version/31.4.4",
			android + "BytedanceWebview/d8a21c6",
		},
		"": {
			iOS,
			android,
			android + "MicroMessenger/6.5.16.1120 NetType/WIFI Language/zh_CN",
			android + "aweme_230400 JsSdk/1.0 NetType/WIFI AppName/aweme BytedanceWebview/d8a21c6",
			android + "Trillian/6.5",
		},
	}
	parser := NewAgentParser()
	for host, agents := range agentsByHost {
		for _, agent := range agents {
			if got := parser.Classify(agent); got.App.Host() != host || got.Bot != "" {
				t.Errorf("%s\nis %+v; want a person with the host %q", agent, got, host)
			}
		}
	}
}

func TestCrawlersOfAppsStayBots(t *testing.T) {
	parser := NewAgentParser()
	for _, agent := range []string{
		"facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
		"LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)",
		"Mozilla/5.0 (compatible; TikTok-Bot/1.0)",
		"Mozilla/5.0 (Linux; Android 5.0) AppleWebKit/537.36 (KHTML, like Gecko) Mobile Safari/537.36 " +
			"(compatible; TikTokSpider; ttspider-feedback@tiktok.com)",
		"Mozilla/5.0 (compatible; Bytespider/1.0; +http://www.bytedance.com/spider)",
	} {
		if got := parser.Classify(agent); got.Bot == "" || got.App.Host() != "" {
			t.Errorf("%s\nis %+v; want a bot without a host", agent, got)
		}
	}
}
