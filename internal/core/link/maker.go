package link

import (
	"strings"
	"time"

	"atajo/internal/core/errs"
)

// MakerLength is the number of hexadecimal digits in a Link's Maker.
const MakerLength = 16

// ParseMaker returns a maker's hash as it is stored, given what a user has typed.
func ParseMaker(text string) (string, error) {
	maker := strings.ToLower(strings.TrimSpace(text))
	if len(maker) != MakerLength || strings.Trim(maker, "0123456789abcdef") != "" {
		// The message leaves the text out, because it may be an address.
		return "", errs.Invalid("maker",
			"must be %d hexadecimal digits; copy it from an anonymous link, or from the list of makers", MakerLength)
	}
	return maker, nil
}

// MakerRefused returns the error for an anonymous create by a maker whom an admin has stopped.
func MakerRefused(until time.Time) error {
	return errs.WithCode(errs.CodeMakerRefused, errs.Forbidden(
		"an admin has stopped anonymous links from your network address until %s; use an account, or ask an admin",
		until.UTC().Format("2006-01-02 15:04 UTC")))
}
