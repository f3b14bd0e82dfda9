package ratelimit

import (
	"strings"
	"testing"
	"time"
)

func TestRateSurvivesItsTextForm(t *testing.T) {
	for text, want := range map[string]Rate{
		"off": {}, "1/s": {1, time.Second}, "3000/m": {3000, time.Minute}, "5/h": {5, time.Hour}, "20/d": {20, day},
	} {
		got := Rate{9, time.Hour}
		err := got.UnmarshalText([]byte(text))
		if err != nil || got != want || got.String() != text || got.Off() != (text == "off") {
			t.Errorf("%q reads as %#v, %v, and prints as %q", text, got, err, got)
		}
	}
	if got := (Rate{5, 10 * time.Second}).String(); got != "5/10s" {
		t.Errorf("a period without a letter prints as %q", got)
	}
}

func TestBadRateIsRefusedWithTheRightForms(t *testing.T) {
	for _, text := range []string{"", "10", "10/", "/m", "0/m", "-1/m", "1.5/s", "10/w", "10/min", "10/m/s", "99999999999999999999/s"} {
		before := Rate{9, time.Hour}
		rate := before
		if err := rate.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), "N/m") || rate != before {
			t.Errorf("%q reads as %v, %v", text, rate, err)
		}
	}
}
