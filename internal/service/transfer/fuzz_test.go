package transfer_test

import (
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/servicetest"
)

// FuzzImport checks that any file is either imported, or rejected as invalid before a link is created.
func FuzzImport(f *testing.F) {
	paths, err := filepath.Glob("testdata/*")
	servicetest.Check(f, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		servicetest.Check(f, err)
		f.Add(string(content))
	}
	f.Add(`{"atajo":1,"code":"a","kind":"alias","url":"https://example.com/","rules":[{}]}` + "\n{")
	f.Add("/a/* /b 301\n/b https://example.com/")
	f.Add("INSERT INTO `url` VALUES ('a','https://example.com/','t','2020-01-01 00:00:00','',1);")

	f.Fuzz(func(t *testing.T, file string) {
		report, err := newSite(t).tryImport(file, transfer.Options{KeepDomains: true})
		if err != nil && (errs.KindOf(err) != errs.KindInvalid || report.Created > 0) {
			t.Fatalf("got the error %v after %d links; want an invalid file and no links", err, report.Created)
		}
		for _, note := range report.Errors {
			if note.Line < 1 {
				t.Errorf("an error is on line %d", note.Line)
			}
		}
	})
}
