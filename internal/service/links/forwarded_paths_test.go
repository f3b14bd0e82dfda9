package links_test

import (
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestNobodyElseTakesAPathOfALinkThatForwards(t *testing.T) {
	t.Parallel()
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	ben := site.AddMember("ben")
	forwards := links.Fields{OptionFields: links.OptionFields{ForwardPath: new(true)}}
	site.AddLink(ben, "wiki/ben", forwards)
	site.AddLink(ana, "wiki", forwards)
	site.AddLink(ana, "plain", links.Fields{})

	for _, alias := range []string{"wiki/login", "WIKI/a/b"} {
		request := links.CreateRequest{Alias: &alias, Fields: links.Fields{URL: new("https://other.example/")}}
		_, err := site.Links.Create(t.Context(), ben, request)
		servicetest.WantError(t, err, errs.KindConflict, `is a path of "wiki"`)
	}
	site.AddLink(ben, "wiki/ben/notes", links.Fields{})
	site.AddLink(ben, "plain/other", links.Fields{})
	site.AddLink(ana, "wiki/login", links.Fields{})
	site.AddLink(site.Admin, "wiki/admin", links.Fields{})
}
