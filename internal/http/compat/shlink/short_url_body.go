package shlink

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// shlinkDefaultCodeLength is Shlink's default for shortCodeLength. Some clients send it when their user chose no
// length, so it is accepted whatever the length of Atajo's codes.
const shlinkDefaultCodeLength = 5

// editBody is the body of a request to edit a short URL. An absent field keeps its value. As in Shlink, null clears the
// title, a time or the limit, and leaves any other field as it is.
type editBody struct {
	LongURL      *string                `json:"longUrl"`
	Title        httpx.Optional[string] `json:"title"`
	Tags         *[]string              `json:"tags"`
	ValidSince   httpx.Optional[string] `json:"validSince"`
	ValidUntil   httpx.Optional[string] `json:"validUntil"`
	MaxVisits    lenientNumber          `json:"maxVisits"`
	ForwardQuery *bool                  `json:"forwardQuery"`
	Domain       string                 `json:"domain"`

	// Crawlable is accepted and ignored. Atajo behaves as if it were true, and clients send false by default.
	Crawlable bool `json:"crawlable"`
	// Clients of Shlink 3 always send these two fields. They are accepted as long as they ask for nothing.
	ValidateURL    bool              `json:"validateUrl"`
	DeviceLongURLs map[string]string `json:"deviceLongUrls"`
}

// serviceFields returns the body as the service takes it.
func (b editBody) serviceFields() (links.Fields, error) {
	if b.ValidateURL {
		return links.Fields{}, errs.Invalid("validateUrl", "Atajo never contacts a target; leave this out")
	}
	for _, target := range b.DeviceLongURLs {
		if target != "" {
			return links.Fields{}, errs.Invalid("deviceLongUrls",
				"Atajo does this with rules; set them at /api/links/{code}")
		}
	}
	maxClicks, err := b.maxClicksChange()
	if err != nil {
		return links.Fields{}, err
	}
	startsAt, err := httpx.TimeChange("validSince", b.ValidSince, parseTime)
	if err != nil {
		return links.Fields{}, err
	}
	expiresAt, err := httpx.TimeChange("validUntil", b.ValidUntil, parseTime)
	if err != nil {
		return links.Fields{}, err
	}
	return links.Fields{
		URL:       b.LongURL,
		Title:     b.Title.Change(),
		Tags:      b.Tags,
		ExpiresAt: expiresAt,
		OptionFields: links.OptionFields{
			StartsAt:     startsAt,
			MaxClicks:    maxClicks,
			ForwardQuery: b.ForwardQuery,
		},
	}, nil
}

// maxClicksChange returns nil if maxVisits is absent, and a pointer to 0, which means no limit, if it is null or "".
// It rejects an explicit 0, which would silently drop a limit that the client meant to set.
func (b editBody) maxClicksChange() (*int64, error) {
	if !b.MaxVisits.sent {
		return nil, nil
	}
	if b.MaxVisits.text == "" {
		return new(int64), nil
	}
	limit, err := strconv.ParseInt(b.MaxVisits.text, 10, 64)
	if err != nil || limit == 0 {
		return nil, links.InvalidMaxClicks()
	}
	return &limit, nil
}

// createBody is the body of a request to create a short URL.
type createBody struct {
	editBody
	CustomSlug      string        `json:"customSlug"`
	PathPrefix      string        `json:"pathPrefix"`
	ShortCodeLength lenientNumber `json:"shortCodeLength"`
	FindIfExists    bool          `json:"findIfExists"`
}

// createRequest returns the body as the service takes it. codeLength is the length of Atajo's generated codes.
func (b createBody) createRequest(codeLength int) (links.CreateRequest, error) {
	alias, err := b.alias(codeLength)
	if err != nil {
		return links.CreateRequest{}, err
	}
	fields, err := b.serviceFields()
	if err != nil {
		return links.CreateRequest{}, err
	}
	if fields.Tags != nil {
		fields.Tags = new(normalizeTags(*fields.Tags, nil))
	}

	create := links.CreateRequest{Fields: fields, Alias: alias, Domain: domainName(b.Domain)}
	if b.FindIfExists {
		create.FindExisting = &links.FindExisting{AnyForwardQuery: fields.ForwardQuery == nil}
	}
	return create, nil
}

// alias returns the code that the client chose, or nil if Atajo is to generate one. It rejects options that a generated
// code cannot satisfy.
func (b createBody) alias(codeLength int) (*string, error) {
	if b.CustomSlug != "" {
		return new(b.PathPrefix + b.CustomSlug), nil
	}
	if b.PathPrefix != "" {
		return nil, errs.Invalid("pathPrefix",
			"Atajo's generated codes take no prefix; leave it out, or give a customSlug too")
	}
	switch b.ShortCodeLength.text {
	case "", strconv.Itoa(codeLength), strconv.Itoa(shlinkDefaultCodeLength):
		return nil, nil
	default:
		return nil, errs.Invalid("shortCodeLength",
			"all generated codes have %d characters here; leave it out, or give a customSlug", codeLength)
	}
}

// lenientNumber is a numeric field that may also be sent as a string, as clients do that fill it in from a form.
type lenientNumber struct {
	sent bool
	text string // the value without quotes, or empty for null
}

// UnmarshalJSON implements json.Unmarshaler. It accepts any value, and leaves the code that parses the text to reject
// one that is not a number.
func (n *lenientNumber) UnmarshalJSON(data []byte) error {
	n.sent = true
	isStringOrNull := json.Unmarshal(data, &n.text) == nil
	if !isStringOrNull {
		n.text = string(data)
	}
	return nil
}

// parseTime parses the usual forms of ISO 8601. A time without a zone is in UTC.
func parseTime(text string) (time.Time, error) {
	text = strings.ToUpper(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Parse(time.DateOnly, text)
}
