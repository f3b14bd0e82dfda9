package ratelimit

import (
	"strings"
	"testing"
	"time"
)

func TestRateRoundTripsThroughText(t *testing.T) {
	for text, want := range map[string]Rate{
		"off":    {},
		"1/s":    {N: 1, Per: time.Second},
		"3000/m": {N: 3000, Per: time.Minute},
		"5/h":    {N: 5, Per: time.Hour},
		"20/d":   {N: 20, Per: day},
	} {
		got := Rate{N: 9, Per: time.Hour}
		err := got.UnmarshalText([]byte(text))
		if err != nil || got != want || got.String() != text || got.Off() != (text == "off") {
			t.Errorf("%q parses as %#v, %v, and prints as %q", text, got, err, got)
		}
	}
	if got := (Rate{N: 5, Per: 10 * time.Second}).String(); got != "5/10s" {
		t.Errorf("a period that is not one unit prints as %q", got)
	}
}

func TestInvalidRateIsRejectedWithTheValidForms(t *testing.T) {
	invalid := []string{
		"", "10", "10/", "/m", "0/m", "-1/m", "1.5/s", "10/w", "10/min", "10/m/s", "99999999999999999999/s",
	}
	for _, text := range invalid {
		before := Rate{N: 9, Per: time.Hour}
		rate := before
		err := rate.UnmarshalText([]byte(text))
		if err == nil || !strings.Contains(err.Error(), "N/m") || rate != before {
			t.Errorf("%q parses as %v, %v", text, rate, err)
		}
	}
}
