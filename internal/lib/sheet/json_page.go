package sheet

import (
	"crypto/sha256"
	"encoding/json"
	"strconv"
	"strings"
)

// Page describes one page of a paginated API response, so that the caller can notice a missing or repeated page.
type Page struct {
	// ID is a hash of the page's first record. It is the same if the page is given twice.
	ID [sha256.Size]byte
	// Records is the number of records on this page.
	Records int
	// Total is the number of records on all pages, or 0 if the response does not say.
	Total int
	// HasNext is true if the response refers to a next page.
	HasNext bool
}

// recordField reports whether a member of a wrapper object is a pagination field, and if so updates p from it.
func (p *Page) recordField(name string, value json.Token) bool {
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "total", "totalitems", "totallinks", "totalcount", "totalresults", "count":
		p.Total = max(p.Total, tokenAsInt(value))
		return true
	case "next", "nextpage", "nextpagetoken", "nextpageurl", "nextcursor", "hasmore":
		isEmpty := value == nil || value == "" || value == false || value == json.Number("0")
		p.HasNext = p.HasNext || !isEmpty
		return true
	case "prev", "previous", "first", "last", "self": // These hold URLs of pages, which are not data.
		return true
	default:
		return false
	}
}

// tokenAsInt returns the integer in a JSON number or string, or 0 if there is none.
func tokenAsInt(token json.Token) int {
	text, _ := token.(string)
	if number, ok := token.(json.Number); ok {
		text = number.String()
	}
	n, _ := strconv.Atoi(text)
	return n
}
