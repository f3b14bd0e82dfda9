package cli

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestVariableNearASettingIsRefused(t *testing.T) {
	command, err := kong.Must(&commands{}, kong.DefaultEnvars("ATAJO")).Parse([]string{"serve"})
	if err != nil {
		t.Fatal(err)
	}
	for entry, meant := range map[string]string{
		"ATAJO_DATABASE_URL=secret":   "ATAJO_DATABASE",
		"ATAJO_DATBASE=secret":        "ATAJO_DATABASE",
		"ATAJO_DB_URL=secret":         "ATAJO_DATABASE",
		"atajo_database=secret":       "ATAJO_DATABASE",
		"ATAJO_DATA_DIR=secret":       "ATAJO_DATA",
		"ATAJO_DAAT=secret":           "ATAJO_DATA",
		"ATAJO_BASEURL=secret":        "ATAJO_BASE_URL",
		"ATAJO_BASE=secret":           "ATAJO_BASE_URL",
		"ATAJO_REDIS_URL=secret":      "ATAJO_REDIS",
		"ATAJO_REDIS_PORT=6379":       "ATAJO_REDIS",
		"ATAJO_KAFKA_BROKERS=secret":  "ATAJO_KAFKA",
		"ATAJO_TRUSTED_PROXY=secret":  "ATAJO_TRUSTED_PROXIES",
		"ATAJO_KAFKA_PASSWROD=secret": "ATAJO_KAFKA_PASSWORD",

		"ATAJO_DATABASE=postgres://db":           "",
		"ATAJO_DATABASE_URL=":                    "",
		"ATAJO_MAX_CLICKS=1":                     "", // another command's
		"ATAJO_IMAGE=atajo":                      "",
		"ATAJO_VERSION=2":                        "",
		"ATAJO_KEY=secret":                       "",
		"ATAJO_TEST_POSTGRES=postgres://db":      "",
		"ATAJO_TEST_REDIS=redis://cache":         "",
		"ATAJO_TEST_KAFKA=kafka:9092":            "",
		"ATAJO_SERVICE_HOST=10.0.0.1":            "",
		"ATAJO_PORT=tcp://10.0.0.1:80":           "",
		"ATAJO_REDIS_PORT=tcp://10.0.0.1:6379":   "",
		"ATAJO_REDIS_PORT_6379_TCP_PROTO=tcp":    "",
		"ATAJO_KAFKA_SERVICE_PORT_CLIENT=9092":   "",
		"ATAJO_DATABASE_SERVICE_HOST=10.0.0.1":   "",
		"ATAJO_DB_PORT=tcp://10.0.0.1:5432":      "",
		"DATABASE_URL=postgres://another/system": "",
	} {
		err := checkVariables(command, []string{entry})
		switch {
		case meant == "" && err != nil:
			t.Errorf("%s: %v", entry, err)
		case meant != "" && (err == nil || !strings.Contains(err.Error(), meant+" if") || strings.Contains(err.Error(), "secret")):
			t.Errorf("%s: %v; want an error that names %s and not the value", entry, err, meant)
		}
	}
}
