package visitor

// previewNames fetch a link because it was pasted or mailed, not because
// somebody followed it. An entry is a product's name, or token=name.
const previewNames = `
	facebookexternalhit Facebot facebookcatalog WhatsApp Twitterbot LinkedInBot TelegramBot Discordbot
	Slackbot Slackbot-LinkExpanding=Slackbot Slack-ImgProxy=Slackbot SkypeUriPreview MicrosoftPreview
	Mastodon Pleroma Akkoma Misskey Friendica GoToSocial Lemmy Cardyb=Bluesky Synapse Mattermost-Bot
	Pinterestbot redditbot vkShare kakaotalk-scrap line-poker Iframely Embedly
	GoogleMessages Google-PageRenderer GoogleImageProxy YahooMailProxy ZoomBot
	Proofpoint Mimecast Barracuda SafeLinks MessageLabs IronPort Forcepoint FireEye Avanan Google-Safety
`

// crawlerNames are the crawlers, monitors and scanners that no general rule
// catches, or whose name it would get wrong.
const crawlerNames = `
	Googlebot Googlebot-Image=Googlebot Googlebot-News=Googlebot Googlebot-Video=Googlebot
	Googlebot-Mobile=Googlebot GoogleOther googleweblight bingbot=Bingbot Slurp
	HeadlessChrome PhantomJS SlimerJS Puppeteer Playwright Selenium Cypress jsdom Splash wkhtmltopdf wkhtmltoimage
	Chrome-Lighthouse=Lighthouse Lighthouse GTmetrix PTST=WebPageTest
	Site24x7 ThousandEyes NewRelicPinger WordPress HTTrack StatusCake Datadog Dynatrace Catchpoint DejaClick=AlertSite
	Nikto Nmap Nessus OpenVAS sqlmap zgrab Acunetix
`

// clientNames are the tools and HTTP libraries that give no version, give an
// address, or are shaped like a browser or an app.
const clientNames = `
	curl Wget HTTPie PowerShell WindowsPowerShell=PowerShell node node-fetch undici got Bun Deno Dart Ruby Faraday
	Typhoeus Alamofire WinHttp RestSharp Insomnia PostmanRuntime
`

// browserWords are in everyday agents, or look like a program's and are not.
const browserWords = `
	mozilla compatible applewebkit khtml like gecko chrome safari firefox version mobile msie trident rv
	windows win64 wow64 x64 x86 x11 arm64 touch webview macintosh intel mac linux ubuntu fedora android build
	iphone ipad cpu en-us cubot checkout
`

// programWords are too short or too common to count inside a longer word.
const programWords = `
	api perl php ruby test tester testing http script service server proxy agent
`

// crawlerWords are such words that no HTTP library uses.
const crawlerWords = `
	bots feed feeds seo ping probe audit research survey reader
`

// previewWords name the makers of mail and web filters.
const previewWords = `
	cisco talos opendns zscaler sophos symantec trendmicro fortimail fortiguard paloalto
`

// programStems say that a program makes requests.
const programStems = `
	fetch download python httpclient httpagent automat benchmark webhook
`

// crawlerStems say what a program does with the links that it finds.
const crawlerStems = `
	robot crawl spider scrap fetcher scan check monitor valid verif index archiv analy inspect extract
	harvest collect headless synthetic uptime screenshot thumbnail snapshot render
	parser favicon sitemap optimiz insights metrics
	observ finder devtools pingdom pagespeed rss classif transcod
`

// previewStems say that a program draws a card for a link, or screens mail.
const previewStems = `
	preview unfurl opengraph oembed linkexpand urlexpand mailscan antispam antiphish
`
