package logutil

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func dropTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}

func TestRetryLogWritesOnlyWhenTheOutcomeChanges(t *testing.T) {
	const (
		warnDown  = `level=WARN msg="syncing fails; retrying" error=down` + "\n"
		warnFull  = `level=WARN msg="syncing fails; retrying" error=full` + "\n"
		recovered = `level=INFO msg="syncing works again"` + "\n"
	)
	errDown := errors.New("down")
	errFull := errors.New("full")
	tests := []struct {
		name    string
		results []error
		want    string
	}{
		{"successes are silent", []error{nil, nil}, ""},
		{"a series of failures logs its first", []error{errDown, errDown, errFull}, warnDown},
		{"a recovery is logged once", []error{nil, errDown, nil, nil}, warnDown + recovered},
		{"a new series is logged again", []error{errDown, nil, errFull}, warnDown + recovered + warnFull},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var out strings.Builder
			handler := slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: dropTime})
			retryLog := NewRetryLog(slog.New(handler), "syncing")
			for _, err := range test.results {
				retryLog.Record(err)
			}
			if got := out.String(); got != test.want {
				t.Errorf("the log is\n%swant\n%s", got, test.want)
			}
		})
	}
}
