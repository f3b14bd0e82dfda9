package audit_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// fullOptions returns options in which every field is set, and all text contains "private".
func fullOptions() link.Options {
	return link.Options{
		StartsAt:     time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		DeleteAt:     time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC),
		MaxClicks:    5,
		Exhausted:    true,
		ExpiredURL:   "https://private.example/expired",
		PasswordHash: "private hash",
		ForwardQuery: true,
		Confirm:      true,
		UTM:          link.UTM{Source: "private"},
		Rules:        []link.Rule{{URL: "https://private.example/rule"}},
		Split:        []link.Variant{{URL: "https://private.example/split", Weight: 1}},

		ForwardPath:    true,
		RedirectStatus: 308,
	}
}

// An edit that DiffLinks does not notice is not stored, so this test must fail when an option is added.
func TestEveryOptionThatAUserSetsIsAChange(t *testing.T) {
	full := reflect.ValueOf(fullOptions())
	for i := range full.NumField() {
		name := full.Type().Field(i).Name
		var options link.Options
		reflect.ValueOf(&options).Elem().Field(i).Set(full.Field(i))
		changes := audit.DiffLinks(&link.Link{}, &link.Link{Route: link.Route{Options: &options}})
		if len(changes) != 1 && name != "Exhausted" {
			t.Errorf("setting %s gives the changes %v; add it to fullOptions and LinkFields", name, changes)
		}
	}
}

func TestChangesHoldNoHashAndRedactedChangesNoText(t *testing.T) {
	before := &link.Link{Route: link.Route{Options: &link.Options{PasswordHash: "old hash"}}}
	after := &link.Link{
		Route: link.Route{URL: "https://private.example/", Options: new(fullOptions())},
		Title: "private",
		Tags:  []string{"private"},
	}
	changes := audit.DiffLinks(before, after)
	whole, _ := json.Marshal(changes)
	redacted, _ := json.Marshal(audit.RedactLink(changes))

	const replaced = `"hasPassword":{"from":true,"to":true}`
	if strings.Contains(string(whole), "hash") || !strings.Contains(string(whole), replaced) {
		t.Errorf("a replaced password shows as %s", whole)
	}
	if strings.Contains(string(redacted), "private") || !strings.Contains(string(redacted), `"to":5`) {
		t.Errorf("the redacted changes are %s", redacted)
	}
}
