package transfer_test

import (
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/transfer"
)

// FuzzImport holds that any file is either imported or refused with a message.
func FuzzImport(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*")
	for _, path := range samples {
		f.Add(string(must(os.ReadFile(path))))
	}
	f.Add(`{"atajo":1,"code":"a","kind":"alias","url":"https://example.com/","rules":[{}]}` + "\n{")
	f.Add("/a/* /b 301\n/b https://example.com/")
	f.Add("INSERT INTO `url` VALUES ('a','https://example.com/','t','2020-01-01 00:00:00','',1);")
	f.Fuzz(func(t *testing.T, file string) {
		report, err := newSite(t).try(file, transfer.Options{KeepDomains: true})
		if err != nil && (errs.KindOf(err) != errs.KindInvalid || report.Created > 0) {
			t.Fatalf("not a refusal before writing: %v", err)
		}
		for _, note := range report.Errors {
			if note.Line < 1 {
				t.Errorf("a row has the line %d", note.Line)
			}
		}
	})
}
