package api

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atajo/internal/http/httpx"
)

func TestErrorCodesAreTheSameInTheSourceTheListAndTheDocs(t *testing.T) {
	t.Parallel()
	find := func(path, pattern string) []string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, strings.Join(match[1:], " "))
		}
		return found
	}
	var names, rows []string
	for _, c := range errorCodes() {
		names = append(names, string(c.code))
		rows = append(rows, fmt.Sprint(c.code, " ", c.status, " ", c.meaning))
		if general := httpx.GeneralCode(c.status); !slices.ContainsFunc(errorCodes(), func(other errorCode) bool {
			return other.code == general && other.status == c.status
		}) {
			t.Errorf("the general code of %d, %s, is not listed with that status", c.status, general)
		}
	}

	declared := find("../../core/errs/code.go", `Code = "(\w+)"`)
	slices.Sort(declared)
	slices.Sort(names)
	if !slices.Equal(declared, names) {
		t.Errorf("package errs declares\n%v\nbut errorCodes has\n%v", declared, names)
	}
	documented := find("../../../docs/api.md", "(?m)^\\| `(\\w+)` \\| (\\d+) \\| (.*) \\|$")
	got := strings.ReplaceAll(strings.Join(documented, "\n"), "`", "")
	if want := strings.Join(rows, "\n"); got != want {
		t.Errorf("docs/api.md has\n%s\nbut errorCodes has\n%s", got, want)
	}
}
