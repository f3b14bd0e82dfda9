package blocks_test

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/testutil/servicetest"
)

func TestLineThatOnlyLooksLikeAURLIsReported(t *testing.T) {
	site := servicetest.New(t)
	for text, message := range map[string]string{
		"# A feed\nurl,date\nhttps://a.example/x,2026-01-01\n": "a table",
		"a.example;\nhttps://a.example/x;\n":                   "a table",
		`"https://a.example/x","online"`:                       "a table",
		"10.0.0.0/8\n":                                         "is a network",
		"*.a.example/x\n":                                      "has a *",
	} {
		_, err := site.Blocks.LoadList(t.Context(), site.Admin, "feed", strings.NewReader(text), false)
		servicetest.WantError(t, err, errs.KindInvalid, message)
	}

	text := "Made on May 1, 2026\nhttps://a.example/@1,2;3\nhttp://10.0.0.0/8\n192.0.2.7/8\n"
	list, err := site.Blocks.LoadList(t.Context(), site.Admin, "feed", strings.NewReader(text), false)
	servicetest.Check(t, err)
	if list.Entries != 3 || !site.Blocks.Stops("a.example/@1,2;3") {
		t.Errorf("real URLs were left out: %+v", list)
	}
}

func TestErrorPageThatNamesAHostDoesNotReplaceAList(t *testing.T) {
	site := servicetest.New(t)
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "spam%d.example\n", i)
	}
	_, err := site.Blocks.LoadList(t.Context(), site.Admin, "feed", strings.NewReader(text.String()), false)
	servicetest.Check(t, err)

	page := "<html>\n<p>Cannot reach\nfeed.example\n</p>\n"
	_, err = site.Blocks.LoadList(t.Context(), site.Admin, "feed", strings.NewReader(page), false)
	servicetest.WantError(t, err, errs.KindConflict, "error page")
}
