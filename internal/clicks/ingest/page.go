package ingest

import (
	"net/netip"
	"strings"
	"unsafe"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

const (
	// A page holds enough visits to be worth waking the flushing goroutine for, and is small enough to be in the CPU's
	// cache when that reads it. It takes at most 128 KiB.
	pageVisits    = 448
	pageTextBytes = 96 << 10

	// maxCountryBytes is one more than the length of a country code, so that a longer value is still seen to be
	// invalid after it is truncated.
	maxCountryBytes = 3
	// maxRawUTMBytes has room for the longest value that is counted, even if each of its bytes is escaped.
	maxRawUTMBytes = escapeBytes * click.MaxUTMBytes
	escapeBytes    = len("%20")

	// maxVisitTextBytes is the most that one visit adds to page.text.
	maxVisitTextBytes = visitor.MaxAgentBytes + visitor.MaxReferrerBytes + visitor.MaxLanguageBytes +
		maxCountryBytes + 3*maxRawUTMBytes
)

// page stores visits without an allocation for each.
type page struct {
	visits []packedVisit
	// text holds the headers and UTM values of each visit, concatenated in the order of packedVisit's fields.
	text []byte
}

// packedVisit is a Visit with its headers and UTM values replaced by their lengths in page.text.
type packedVisit struct {
	route       *link.Route
	target      string
	unixMicros  int64
	client      netip.Addr
	agentLen    uint16
	referrerLen uint16
	languageLen uint16
	countryLen  uint16
	sourceLen   uint16
	mediumLen   uint16
	campaignLen uint16
}

func newPage() any {
	return &page{visits: make([]packedVisit, 0, pageVisits), text: make([]byte, 0, pageTextBytes)}
}

// isFull reports whether the page may lack room for one more visit.
func (p *page) isFull() bool {
	return len(p.visits) == pageVisits || len(p.text) > pageTextBytes-maxVisitTextBytes
}

// add copies a visit into a page that is not full. It truncates long headers and UTM values.
func (p *page) add(v *Visit) {
	p.visits = append(p.visits, packedVisit{
		route:      v.Route,
		target:     v.Target,
		unixMicros: v.At*click.MicrosPerSecond + int64(v.Micros),
		client:     v.Client,
	})
	packed := &p.visits[len(p.visits)-1]
	packed.agentLen = p.addText(truncate(v.UserAgent, visitor.MaxAgentBytes))
	packed.referrerLen = p.addText(truncate(v.Referrer, visitor.MaxReferrerBytes))
	packed.languageLen = p.addText(truncate(v.AcceptLanguage, visitor.MaxLanguageBytes))
	packed.countryLen = p.addText(truncate(v.Country, maxCountryBytes))
	if v.RawUTM != (click.UTM{}) {
		packed.sourceLen = p.addText(truncateRawUTM(v.RawUTM.Source))
		packed.mediumLen = p.addText(truncateRawUTM(v.RawUTM.Medium))
		packed.campaignLen = p.addText(truncateRawUTM(v.RawUTM.Campaign))
	}
}

// addText appends s to p.text, and returns its length.
func (p *page) addText(s string) uint16 {
	p.text = append(p.text, s...)
	return uint16(len(s))
}

// drain calls fn for each visit, and empties the page.
func (p *page) drain(fn func(*Visit)) {
	var v Visit
	text := unsafe.String(unsafe.SliceData(p.text), len(p.text))
	for i := range p.visits {
		packed := &p.visits[i]
		v.Route = packed.route
		v.Target = packed.target
		v.At = packed.unixMicros / click.MicrosPerSecond
		v.Micros = int32(packed.unixMicros % click.MicrosPerSecond)
		v.Client = packed.client
		v.UserAgent, text = cutAt(text, packed.agentLen)
		v.Referrer, text = cutAt(text, packed.referrerLen)
		v.AcceptLanguage, text = cutAt(text, packed.languageLen)
		v.Country, text = cutAt(text, packed.countryLen)
		v.RawUTM.Source, text = cutAt(text, packed.sourceLen)
		v.RawUTM.Medium, text = cutAt(text, packed.mediumLen)
		v.RawUTM.Campaign, text = cutAt(text, packed.campaignLen)
		fn(&v)
	}

	clear(p.visits) // Stale pointers would keep routes from being garbage collected.
	p.visits = p.visits[:0]
	p.text = p.text[:0]
}

func truncate(s string, maxBytes int) string { return s[:min(len(s), maxBytes)] }

// truncateRawUTM never cuts within a percent escape, because a value with a broken escape is not decoded at all.
func truncateRawUTM(raw string) string {
	if len(raw) <= maxRawUTMBytes {
		return raw
	}
	raw = raw[:maxRawUTMBytes]
	if lastEscape := strings.LastIndexByte(raw, '%'); lastEscape > len(raw)-escapeBytes {
		return raw[:lastEscape]
	}
	return raw
}

func cutAt(s string, n uint16) (head, rest string) { return s[:n], s[n:] }
