package httpx

import (
	"net/http"
	"net/url"
	"strings"
)

// ParseQuery reads a query or a form. Where URL.Query drops a pair in silence,
// it keeps a bare ";", as PHP does, and refuses the rest.
func ParseQuery(text string) (url.Values, error) {
	values, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return values, NewError(http.StatusBadRequest, `the parameters cannot be read; percent-encode each value, and write a "%%" as "%%25"`)
	}
	return values, nil
}
