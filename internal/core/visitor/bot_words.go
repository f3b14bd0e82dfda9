package visitor

// These lists are the data of botDetector. Their entries are separated by white
// space. There are three kinds of list:
//
//   - Names match the whole name at the start of a field, in any case. An entry of
//     the form "token=name" matches token, and is shown as name.
//   - Words match a whole run of letters, and must be in lower case.
//   - Stems also match inside a longer word. They must be at least three
//     lower-case letters.

// previewNames are the programs that fetch a link because it was pasted or mailed,
// and not because somebody followed it.
const previewNames = `
	facebookexternalhit Facebot facebookcatalog WhatsApp Twitterbot LinkedInBot TelegramBot Discordbot
	Slackbot Slackbot-LinkExpanding=Slackbot Slack-ImgProxy=Slackbot SkypeUriPreview MicrosoftPreview
	Mastodon Pleroma Akkoma Misskey Friendica GoToSocial Lemmy Cardyb=Bluesky Synapse Mattermost-Bot
	Pinterestbot redditbot vkShare kakaotalk-scrap line-poker Iframely Embedly
	GoogleMessages Google-PageRenderer GoogleImageProxy YahooMailProxy ZoomBot
	Proofpoint Mimecast Barracuda SafeLinks MessageLabs IronPort Forcepoint FireEye Avanan Google-Safety
`

// crawlerNames are the crawlers, monitors and scanners that the general rules would
// miss, or would give the wrong name.
const crawlerNames = `
	Googlebot Googlebot-Image=Googlebot Googlebot-News=Googlebot Googlebot-Video=Googlebot
	Googlebot-Mobile=Googlebot GoogleOther googleweblight bingbot=Bingbot Slurp
	HeadlessChrome PhantomJS SlimerJS Puppeteer Playwright Selenium Cypress jsdom Splash wkhtmltopdf wkhtmltoimage
	Chrome-Lighthouse=Lighthouse Lighthouse GTmetrix PTST=WebPageTest
	Site24x7 ThousandEyes NewRelicPinger WordPress HTTrack StatusCake Datadog Dynatrace Catchpoint DejaClick=AlertSite
	Nikto Nmap Nessus OpenVAS sqlmap zgrab Acunetix
`

// clientNames are the tools and HTTP libraries that isHTTPClient would otherwise
// miss, because they give no version, give a contact address, or look like a
// browser or an app.
const clientNames = `
	curl Wget HTTPie PowerShell WindowsPowerShell=PowerShell node node-fetch undici got Bun Deno Dart Ruby Faraday
	Typhoeus Alamofire WinHttp RestSharp Insomnia PostmanRuntime
`

// browserWords occur in the agents of ordinary browsers. The last two are listed
// because they would otherwise be mistaken for a program's words.
const browserWords = `
	mozilla compatible applewebkit khtml like gecko chrome safari firefox version mobile msie trident rv
	windows win64 wow64 x64 x86 x11 arm64 touch webview macintosh intel mac linux ubuntu fedora android build
	iphone ipad cpu en-us cubot checkout
`

// programWords indicate a program, but are too short or too common to be stems.
const programWords = `
	api perl php ruby test tester testing http script service server proxy agent
`

// crawlerWords are like programWords, except that no HTTP library sends them.
const crawlerWords = `
	bots feed feeds seo ping probe audit research survey reader
`

// previewWords are the vendors of mail and web filters.
const previewWords = `
	cisco talos opendns zscaler sophos symantec trendmicro fortimail fortiguard paloalto
`

// programStems indicate that a program makes requests.
const programStems = `
	fetch download python httpclient httpagent automat benchmark webhook
`

// crawlerStems describe what a program does with the links that it finds.
const crawlerStems = `
	robot crawl spider scrap fetcher scan check monitor valid verif index archiv analy inspect extract
	harvest collect headless synthetic uptime screenshot thumbnail snapshot render
	parser favicon sitemap optimiz insights metrics
	observ finder devtools pingdom pagespeed rss classif transcod
`

// previewStems indicate that a program builds link previews or scans mail.
const previewStems = `
	preview unfurl opengraph oembed linkexpand urlexpand mailscan antispam antiphish
`
