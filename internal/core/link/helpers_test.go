package link

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

// checkInvalid checks that err is an Invalid error for field, with a short message
// that contains hint.
func checkInvalid(t *testing.T, err error, field, hint string) {
	t.Helper()
	const maxMessageLength = 200
	invalid, ok := errors.AsType[*errs.Error](err)
	if !ok || invalid.Kind != errs.KindInvalid || invalid.Field != field {
		t.Fatalf("got error %v, want an Invalid error for the field %q", err, field)
	}
	if !strings.Contains(invalid.Message, hint) || utf8.RuneCountInString(invalid.Message) > maxMessageLength {
		t.Errorf("got message %q, want a short one that contains %q", invalid.Message, hint)
	}
}

// browserURL returns the URL that a browser opens for raw, or "" if it rejects raw.
func browserURL(raw string) string {
	u, err := parseWHATWG(raw)
	if err != nil {
		return ""
	}
	return u.Href(false)
}

// isPrintableASCII reports whether s has only visible ASCII characters.
func isPrintableASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
