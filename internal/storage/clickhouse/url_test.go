package clickhouse_test

import (
	"strings"
	"testing"

	"atajo/internal/storage/clickhouse"
)

func TestURLNamesADatabaseAndNeverShowsItsPassword(t *testing.T) {
	for text, want := range map[string]string{
		"http://house:8123":                           "http://house:8123/default",
		"https://ana:secret@house/clicks/":            "https://house/clicks",
		"http://ana:secret@[::1]:8123/?database=my-1": "http://[::1]:8123/my-1",
		"http://house/clicks?database=clicks":         "http://house/clicks",
	} {
		u, err := clickhouse.ParseURL(text)
		if err != nil || u.String() != want {
			t.Errorf("%s is %s, %v; want %s", text, u, err, want)
		}
	}
	for text, want := range map[string]string{
		"house:8123":                         "write it as http://",
		"clickhouse://ana:secret@house:9000": "write it as http://",
		"http://ana:secret%@house":           "percent-encode",
		"http://ana:12#secret@house":         "percent-encode",
		"http://ana:12/secret@house":         "only letters",
		"http://house?password=secret":       "USER:PASSWORD@HOST",
		"http://house/a?database=b":          "two databases",
		"http://house/a/b":                   "only letters",
		"http://house/a`b":                   "only letters",
		"http://house?database=":             "only letters",
	} {
		_, err := clickhouse.ParseURL(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("the error for %s is %v; want %q", text, err, want)
		}
	}
}
