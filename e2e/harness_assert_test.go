package e2e

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	// waitTimeout bounds every wait, so that a test fails instead of hanging. It
	// is far longer than anything should take, and is not an assertion on speed.
	waitTimeout = time.Minute
	// pollInterval is how often eventually checks its condition.
	pollInterval = 25 * time.Millisecond
)

// eventually polls until holds returns true, and stops the test after waitTimeout.
// The description completes the sentence "gave up waiting until ...".
func eventually(t *testing.T, description string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", description)
		}
		time.Sleep(pollInterval)
	}
}

// equal reports an error unless got and want are deeply equal. The test continues.
func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// contains reports an error for each part that text lacks. The test continues.
func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.500s", what, part, text)
		}
	}
}

// must stops the test if err is not nil.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// firstGroup returns the first capture group of the pattern's first match in text, or "".
func firstGroup(pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1]
}

// collapseSpace trims text and replaces each run of white space with one space.
func collapseSpace(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
