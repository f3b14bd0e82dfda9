package link

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxImportedLength is the length limit of an imported code, in code points.
const MaxImportedLength = 255

// CheckImported returns nil if a code from another service can be imported, and
// otherwise an Invalid error for the field "code". It is more lenient than
// CheckAlias, because the code is already in use: it accepts whatever a visit
// can reach.
func CheckImported(code string) error {
	const field = "code"
	length := utf8.RuneCountInString(code)
	switch {
	case strings.Trim(code, "/") == "":
		return errs.Invalid(field, "is missing; to redirect the root of a domain, set the domain's rootUrl")
	case length > MaxImportedLength:
		return errs.Invalid(field, "is %d characters long, and the limit is %d", length, MaxImportedLength)
	case !utf8.ValidString(code):
		return errs.Invalid(field, "is not valid UTF-8; convert it to UTF-8")
	case strings.ContainsFunc(code, unicode.IsControl):
		return errs.Invalid(field, "%q holds a line break or another control character; remove it", excerpt(code))
	case Reserved(code):
		return errs.Invalid(field,
			"%q is reserved for the service's own paths; redirect it in a proxy, or choose another", excerpt(code))
	}
	for segment := range strings.SplitSeq(code, "/") {
		if segment == "." || segment == ".." {
			return errs.Invalid(field,
				"%q has a part of only dots, which browsers remove; choose another", excerpt(code))
		}
	}
	return nil
}
