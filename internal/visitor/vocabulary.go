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

// programNames are the crawlers and tools that no general rule catches, or
// whose name it would get wrong.
const programNames = `
	Googlebot Googlebot-Image=Googlebot Googlebot-News=Googlebot Googlebot-Video=Googlebot
	Googlebot-Mobile=Googlebot GoogleOther googleweblight bingbot=Bingbot Slurp
	HeadlessChrome PhantomJS SlimerJS Puppeteer Playwright Selenium Cypress jsdom Splash wkhtmltopdf wkhtmltoimage
	Chrome-Lighthouse=Lighthouse Lighthouse GTmetrix PTST=WebPageTest
	Site24x7 ThousandEyes NewRelicPinger WordPress HTTrack StatusCake Datadog Dynatrace Catchpoint DejaClick=AlertSite
	curl Wget HTTPie PowerShell WindowsPowerShell=PowerShell
	Nikto Nmap Nessus OpenVAS sqlmap zgrab Acunetix
`

// browserWords are in everyday agents, or look like a program's and are not.
const browserWords = `
	mozilla compatible applewebkit khtml like gecko chrome safari firefox version mobile msie trident rv
	windows win64 wow64 x64 x86 x11 arm64 touch webview macintosh intel mac linux ubuntu fedora android build
	iphone ipad cpu en-us cubot checkout
`

// programWords are too short or too common to count inside a longer word.
const programWords = `
	bots api perl php ruby feed feeds test tester testing seo ping probe audit
	http script service server research survey proxy reader agent
`

// programStems say what a program does.
const programStems = `
	robot crawl spider scrap fetch scan check monitor valid verif index archiv analy inspect extract
	harvest collect download headless synthetic uptime screenshot thumbnail snapshot render
	parser python httpclient favicon sitemap optimiz insights metrics
	observ finder devtools httpagent automat pingdom benchmark webhook pagespeed rss classif transcod
`

// previewStems say that a program draws a card for a link, or screens mail.
const previewStems = `
	preview unfurl opengraph oembed linkexpand urlexpand mailscan antispam antiphish
`
