package shlink

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// defaultCodeLength is Shlink's, which some clients send when their user chose none.
const defaultCodeLength = 5

// edition is the body of an edit, in which an absent field stays and null clears.
type edition struct {
	LongURL      httpx.Optional[string]   `json:"longUrl"`
	Title        httpx.Optional[string]   `json:"title"`
	Tags         httpx.Optional[[]string] `json:"tags"`
	ValidSince   httpx.Optional[string]   `json:"validSince"`
	ValidUntil   httpx.Optional[string]   `json:"validUntil"`
	MaxVisits    number                   `json:"maxVisits"`
	ForwardQuery httpx.Optional[bool]     `json:"forwardQuery"`
	Domain       string                   `json:"domain"`

	// Crawlable has no effect: true is how Atajo behaves, and false is what
	// clients send unasked.
	Crawlable bool `json:"crawlable"`
	// Clients of Shlink 3 always send these two.
	ValidateURL    bool              `json:"validateUrl"`
	DeviceLongURLs map[string]string `json:"deviceLongUrls"`
}

func (e edition) fields() (links.Fields, error) {
	if e.ValidateURL {
		return links.Fields{}, errs.Invalid("validateUrl", "Atajo never contacts a target; leave this out")
	}
	for _, target := range e.DeviceLongURLs {
		if target != "" {
			return links.Fields{}, errs.Invalid("deviceLongUrls", "Atajo does this with rules; set them at /api/links/{code}")
		}
	}
	startsAt, startErr := httpx.TimeChange("validSince", e.ValidSince, parseTime)
	expiresAt, expiryErr := httpx.TimeChange("validUntil", e.ValidUntil, parseTime)
	f := links.Fields{
		URL: e.LongURL.Change(), Title: e.Title.Change(), Tags: e.Tags.Change(), ExpiresAt: expiresAt,
		OptionFields: links.OptionFields{StartsAt: startsAt, ForwardQuery: e.ForwardQuery.Change()},
	}
	if e.MaxVisits.sent {
		limit, err := strconv.ParseInt(cmp.Or(e.MaxVisits.text, "0"), 10, 64)
		if err != nil || (limit == 0 && e.MaxVisits.text != "") {
			return f, links.InvalidMaxClicks()
		}
		f.MaxClicks = &limit
	}
	return f, cmp.Or(startErr, expiryErr)
}

// creation is the body of a create.
type creation struct {
	edition
	CustomSlug      string `json:"customSlug"`
	PathPrefix      string `json:"pathPrefix"`
	ShortCodeLength number `json:"shortCodeLength"`
	FindIfExists    bool   `json:"findIfExists"`
}

func (c creation) request(codeLength int) (links.CreateRequest, error) {
	fields, err := c.fields()
	if c.ForwardQuery.Value == nil { // null is the default here, and not "off"
		fields.ForwardQuery = nil
	}
	request := links.CreateRequest{Fields: fields, Domain: domainName(c.Domain)}
	switch length := c.ShortCodeLength.text; {
	case c.CustomSlug != "":
		request.Alias = new(c.PathPrefix + c.CustomSlug)
	case c.PathPrefix != "":
		return request, errs.Invalid("pathPrefix", "Atajo's generated codes take no prefix; leave it out, or give a customSlug too")
	case length != "" && length != strconv.Itoa(codeLength) && length != strconv.Itoa(defaultCodeLength):
		return request, errs.Invalid("shortCodeLength", "all generated codes have %d characters here; leave it out, or give a customSlug", codeLength)
	}
	return request, err
}

// number is a field that clients fill from a form, and so may send in quotes.
type number struct {
	sent bool
	text string // empty for null
}

func (n *number) UnmarshalJSON(data []byte) error {
	if n.sent = true; json.Unmarshal(data, &n.text) != nil {
		n.text = string(data)
	}
	return nil
}

// parseTime reads the usual forms of ISO 8601. A time without a zone is UTC.
func parseTime(text string) (t time.Time, err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err = time.Parse(layout, strings.ToUpper(text)); err == nil {
			break
		}
	}
	return t, err
}
