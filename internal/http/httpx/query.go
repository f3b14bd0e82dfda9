package httpx

import (
	"net/http"
	"net/url"
	"strings"
)

// ParseQuery parses a query string or a URL-encoded form for the compatibility APIs.
//
// URL.Query silently drops any pair that it cannot parse, including one with an unescaped ";". ParseQuery takes ";" as
// an ordinary character, as PHP does. For any other malformed pair it returns an error along with the valid pairs.
func ParseQuery(text string) (url.Values, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return values, NewError(http.StatusBadRequest,
			`the parameters cannot be read; percent-encode each value, and write a "%%" as "%%25"`)
	}
	return values, nil
}
