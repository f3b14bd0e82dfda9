package shlink

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

// maxVisitTextBytes bounds the distinct strings on a page of visits, most of which are targets.
const maxVisitTextBytes = 16 << 20

// visit is a click in Shlink's JSON form.
type visit struct {
	Referer       string         `json:"referer"` // only the host, and empty for a direct visit
	Date          time.Time      `json:"date"`
	UserAgent     string         `json:"userAgent"`
	VisitLocation *visitLocation `json:"visitLocation"`
	PotentialBot  bool           `json:"potentialBot"`
	VisitedURL    *string        `json:"visitedUrl"`
	RedirectURL   *string        `json:"redirectUrl"`
	Type          string         `json:"type,omitempty"` // only for an orphan visit
}

// visitLocation is where a visit came from. What Atajo does not know is empty or 0, as it is in Shlink.
type visitLocation struct {
	CountryCode string  `json:"countryCode"`
	CountryName string  `json:"countryName"`
	RegionName  string  `json:"regionName"`
	CityName    string  `json:"cityName"`
	Latitude    float64 `json:"latitude"`
	Longitude   float64 `json:"longitude"`
	Timezone    string  `json:"timezone"`
	IsEmpty     bool    `json:"isEmpty"`
}

// visitCollector makes visits of clicks. The visits share their equal parts, so each takes about 100 bytes.
type visitCollector struct {
	shortURL  func(*link.Link) string
	visits    []visit
	texts     map[string]*string
	textBytes int
	locations map[[2]string]*visitLocation // by country and city
}

func (a *API) newVisitCollector() *visitCollector {
	return &visitCollector{
		shortURL:  a.Domains.ShortURL,
		texts:     map[string]*string{},
		locations: map[[2]string]*visitLocation{},
	}
}

func (c *visitCollector) add(batch []clicks.Click) error {
	for i := range batch {
		v := c.visitOf(&batch[i])
		if c.textBytes > maxVisitTextBytes {
			return errs.Invalid("itemsPerPage",
				"these visits have more than %d MiB of text; ask for at most %d on a page",
				maxVisitTextBytes>>20, len(c.visits))
		}
		c.visits = append(c.visits, v)
	}
	return nil
}

func (c *visitCollector) visitOf(click *clicks.Click) visit {
	clicked := link.Link{Route: link.Route{Code: click.Code}, DomainName: click.Domain}
	v := visit{
		Date:          click.At,
		UserAgent:     *c.intern(userAgentOf(click)),
		VisitLocation: c.location(known(click.Country), known(click.City)),
		PotentialBot:  click.Bot,
		VisitedURL:    c.intern(c.shortURL(&clicked)),
	}
	if click.Referrer != nil && *click.Referrer != stats.Direct {
		v.Referer = *c.intern(*click.Referrer)
	}
	if click.Target != nil {
		v.RedirectURL = c.intern(*click.Target)
	}
	return v
}

// intern returns the one copy of a text.
func (c *visitCollector) intern(text string) *string {
	shared := c.texts[text]
	if shared == nil {
		shared = new(text)
		c.texts[text] = shared
		c.textBytes += len(text)
	}
	return shared
}

// location returns nil if the country is not known.
func (c *visitCollector) location(country, city string) *visitLocation {
	if country == "" {
		return nil
	}
	key := [2]string{country, city}
	if c.locations[key] == nil {
		c.locations[key] = &visitLocation{CountryCode: country, CountryName: httpx.CountryName(country), CityName: city}
	}
	return c.locations[key]
}

// known returns a field of a click, or "" if it has no value.
func known(field *string) string {
	if field == nil || *field == stats.Unknown {
		return ""
	}
	return *field
}

// userAgentOf describes who made a click, such as "Firefox (Windows NT; desktop)", or gives the name of a bot.
//
// Atajo does not keep the User-Agent header, which Shlink's clients parse for their charts. So this names what is kept,
// in the words that parsers look for, and makes up no versions.
func userAgentOf(c *clicks.Click) string {
	if c.Bot {
		return known(c.BotName)
	}
	browser := browserToken(known(c.Browser))
	details := []string{systemToken(known(c.System), known(c.Device)), known(c.Device)}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	if len(details) == 0 {
		return browser
	}
	return cmp.Or(browser, "Unknown") + " (" + strings.Join(details, "; ") + ")"
}

// browserToken returns what a browser calls itself in a User-Agent header.
func browserToken(browser string) string {
	switch browser {
	case "Internet Explorer":
		return "MSIE"
	case "Samsung Internet":
		return "SamsungBrowser"
	case "UC Browser":
		return "UCBrowser"
	case "Yandex Browser":
		return "YaBrowser"
	default:
		return browser
	}
}

// systemToken returns what a User-Agent header calls a system.
func systemToken(system, device string) string {
	switch {
	case system == "Windows":
		return "Windows NT"
	case system == "macOS":
		return "Macintosh"
	case system == "ChromeOS":
		return "CrOS"
	case system == "iOS" && device == "tablet":
		return "iPad"
	case system == "iOS":
		return "iPhone"
	default:
		return system
	}
}
