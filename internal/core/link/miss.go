package link

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Miss is a code that visitors have asked for, and that no link has.
type Miss struct {
	Domain     int64
	DomainName string
	Code       string // as MissedName returns it
	Visits     int64
	LastAt     time.Time
	// Deleted says that a link had this code once.
	Deleted bool
}

// Key returns what the spellings of a miss share. One alias would serve them all.
func (m Miss) Key() Key { return Key{Domain: m.Domain, Code: Fold(m.Code)} }

// CanBeAlias reports whether a link could be created for the code as it is.
func (m Miss) CanBeAlias() bool { return CheckAlias(m.Code) == nil }

// MissedName turns the decoded path of a visit, which may be any bytes, into a name that is safe to store and to show.
// The name has no trailing punctuation, and at most MaxAliasLength characters before an ellipsis. Whatever cannot be
// seen, such as a control character or invalid UTF-8, is percent-encoded. The name may be empty.
func MissedName(path string) string {
	name := TrimPunctuation(strings.TrimSuffix(TrimPunctuation(path), "+"))
	if len(name) <= MaxAliasLength*utf8.UTFMax && !isASCII(name) && CheckAlias(name) == nil {
		return strings.Clone(name) // An alias may have invisible joiners.
	}
	var (
		b      []byte
		length int
	)
	for name != "" {
		if length >= MaxAliasLength {
			return string(b) + "…"
		}
		r, size := utf8.DecodeRuneInString(name)
		if r != utf8.RuneError && unicode.IsPrint(r) && !isInvisible(r) {
			b = append(b, name[:size]...)
			length++
		} else {
			for i := range size {
				b = appendPercentEncoded(b, name[i])
				length += len("%00")
			}
		}
		name = name[size:]
	}
	return string(b)
}
