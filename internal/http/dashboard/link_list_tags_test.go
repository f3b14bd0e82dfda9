package dashboard

import (
	"fmt"
	"testing"

	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestTagFilterOffersTheTagsOfAllVisibleLinks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSiteOn(t, db)
		ana := s.AddMember("ana")
		s.AddLink(ana, "one", links.Fields{Tags: &[]string{"blue", "red"}})
		s.AddLink(s.Admin, "two", links.Fields{Tags: &[]string{"green", "red"}})

		const choices = `select[name=tag] option:not([value=""])`
		equal(t, "an admin's tags", s.browserOf(s.Admin).open("/-/").text(choices), "blue green red")
		equal(t, "one owner's tags", s.browserOf(s.Admin).open("/-/?owner=ana").text(choices), "blue red")
		equal(t, "a member's tags", s.browserOf(ana).open("/-/").text(choices), "blue red")
		equal(t, "the tags of another owner", s.browserOf(ana).open("/-/?owner=admin").text(choices), "")
	})
}

func TestAnyOfVeryManyTagsCanBeChosen(t *testing.T) {
	s := newSite(t)
	for first := 0; first < maxTagChoices; first += links.MaxTags {
		var tags []string
		for i := range links.MaxTags {
			tags = append(tags, fmt.Sprintf("tag-%03d", first+i))
		}
		s.AddLink(s.Admin, tags[0], links.Fields{Tags: &tags})
	}
	b := s.browserOf(s.Admin)
	equal(t, "the links of the last tag", b.open("/-/").submit("Search", inputs{"tag": "tag-499"}).codes(),
		[]string{"tag-450"})

	s.AddLink(s.Admin, "last", links.Fields{Tags: &[]string{"zebra"}})
	home := b.open("/-/")
	equal(t, "the number of suggestions", home.dom.Find(".filters datalist option").Length(), maxTagChoices)
	equal(t, "the links of a typed tag", home.submit("Search", inputs{"tag": "zebra"}).codes(), []string{"last"})
	partial := home.submit("Search", inputs{"tag": "ze"}).expectText("Tags that begin with ze")
	equal(t, "the links of a completed tag", partial.follow("zebra").codes(), []string{"last"})
	b.open("/-/?tag=%00").expect(422).expectText("control character", "Shorten")
}
