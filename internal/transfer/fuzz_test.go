package transfer

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/link"
	"atajo/internal/sheet"
)

// FuzzReader holds that any file is either read or refused with a message, and
// that both passes see the same rows.
func FuzzReader(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*")
	for _, path := range samples {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(`{"atajo":1,"code":"a","kind":"alias","url":"https://example.com/","rules":[{}]}` + "\n{"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := sheet.Open(bytes.NewReader(data), int64(len(data)), sheet.Options{Score: scoreHeader})
		r, _ := newReader(Options{KeepDomains: true})
		rows := 0
		pass := func(visit func(sheet.Row) error) error {
			for row, err := range file.Rows() {
				if err == nil {
					err = visit(row)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
		if err == nil {
			err = pass(func(row sheet.Row) error { rows++; return r.survey(row) })
		}
		if err == nil {
			_, err = r.conclude()
		}
		if err != nil {
			if link.CauseOf(err) != link.CauseInvalid {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		if err := pass(func(row sheet.Row) error {
			if rows--; r.read(row).line < 1 {
				t.Errorf("a row has the line %d", row.Line)
			}
			return nil
		}); err != nil || rows != 0 {
			t.Fatalf("the second pass differs by %d rows, with the error %v", rows, err)
		}
	})
}
