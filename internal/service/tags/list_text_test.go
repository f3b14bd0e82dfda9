package tags_test

import (
	"strings"
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestCommaInAListBelongsToATagThatHasIt(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		site.AddLink(ana, "one", links.Fields{Tags: &[]string{"Lima", "Lima, Peru", "1,000,000", "a", "b", "a,b"}})
		site.AddLink(site.Admin, "two", links.Fields{Tags: &[]string{"x,y"}})
		for text, want := range map[string]string{
			" Lima, Peru ,new":  "Lima, Peru|new",
			"Lima,1,000,000,,a": "Lima|1,000,000|a",
			"1,000":             "1|000",
			`a\,b,c\d,e\,`:      `a,b|c\d|e,`,
			"b,a":               "b|a",
			"x,y":               "x|y",
			"x,\x00":            "x|\x00",
			" , ":               "",
		} {
			names, err := site.Tags.ParseList(t.Context(), ana, "", "tags", text)
			servicetest.Check(t, err)
			apitest.Equal(t, text, strings.Join(names, "|"), want)
		}
		for text, want := range map[string]string{"a,b": `a\,b for the one, or b,a`, strings.Repeat("t,", 51): "many"} {
			_, err := site.Tags.ParseList(t.Context(), ana, "", "tags", text)
			servicetest.WantError(t, err, errs.KindInvalid, want)
		}
	})
}
