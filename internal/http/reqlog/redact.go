package reqlog

import "strings"

const (
	// minSecretLength is a little below the length of the shortest secret that Atajo makes, which is the code of a
	// private link. One that was cut short when it was copied therefore still counts.
	minSecretLength = 20
	// keptSecretLength is how much of a secret is logged. It tells links apart, and leaves too much to guess.
	keptSecretLength = 4
	// maxLoggedLength limits a text that a client has chosen.
	maxLoggedLength = 128

	ellipsis = "..."
)

// redact returns a code or a domain in the form in which it may be logged.
//
// A client can put anything there: a private link's code with punctuation after it, or a mangled URL with a token or an
// API key. So redact goes by appearance. It shortens each run of letters and digits that is long enough to be a secret,
// and drops whatever looks like a query.
func redact(text string) string {
	if i := strings.IndexAny(text, "?&=#"); i >= 0 {
		text = text[:i] + ellipsis
	}
	var out strings.Builder
	for text != "" && out.Len() <= maxLoggedLength {
		run := strings.IndexFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
		if run < 0 {
			run = len(text)
		}
		length := max(run, 1)
		if run >= minSecretLength {
			out.WriteString(text[:keptSecretLength] + ellipsis)
		} else {
			out.WriteString(text[:length])
		}
		text = text[length:]
	}
	if out.Len() > maxLoggedLength {
		return strings.ToValidUTF8(out.String()[:maxLoggedLength], "") + ellipsis
	}
	return out.String()
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
