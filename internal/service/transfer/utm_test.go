package transfer_test

import (
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
)

func TestUTMValuesThatLookLikeURLsSurviveAnExport(t *testing.T) {
	utm := link.UTM{Source: "https://news.example/", Content: "https://news.example/banner"}
	from := newSite(t)
	from.AddLink(from.Admin, "sale", links.Fields{OptionFields: links.OptionFields{UTM: &utm}})
	for _, format := range []transfer.Format{transfer.JSONLines, transfer.CSV} {
		to := newSite(t)
		wantEqual(t, "counts", countsOf(to.importFile(from.export(from.Admin, format))), counts{created: 1})
		wantEqual(t, "stored links", to.storedLinks(), from.storedLinks())
	}
}

func TestUTMColumnsOfOtherProductsLeaveTheAddressAsItIs(t *testing.T) {
	const url = "https://example.com/?utm_source=a%20b&x=1"
	for _, file := range []string{
		"Short link,Destination URL,Clicks,utm_source,UTM Medium\nhttps://d.example/sale," + url + ",3,a b,mail",
		"code,url,UTM\nsale," + url + ",utm_source=a b",
		`[{"code": "sale", "url": "` + url + `", "utm": {"source": "a b", "id": 7}}]`,
	} {
		s := newSite(t)
		wantEqual(t, "counts", countsOf(s.importFile(file)), counts{created: 1})
		l := s.getLink("sale")
		wantEqual(t, "the address", l.Opts().UTM.AddTo(l.URL), url)
	}
}

func TestAPIListAndExportWithoutItsVersionKeepTheirUTMValues(t *testing.T) {
	const cells = `sale,https://example.com/,"{""source"":""news""}"`
	for _, file := range []string{
		`{"items": [{"code": "sale", "url": "https://example.com/", "importedClicks": 0, "utm": {"source": "news"}}]}`,
		"code,url,utm,atajo\n" + cells + ",1.00E+00",
		"code,url,utm,spentClicks\n" + cells + ",",
	} {
		s := newSite(t)
		s.importFile(file)
		wantEqual(t, "the values", s.getLink("sale").Opts().UTM, link.UTM{Source: "news"})
	}
}

func TestRowsWithoutACodeDifferByTheirUTMValues(t *testing.T) {
	const file = `{"atajo": 1, "url": "https://example.com/"}
		{"atajo": 1, "url": "https://example.com/", "utm": {"source": "a"}}
		{"atajo": 1, "url": "https://example.com/", "utm": {"medium": "a"}}
		{"atajo": 1, "url": "https://example.com/", "utm": {"sorce": "a"}}`
	s := newSite(t)
	wantEqual(t, "counts", countsOf(s.importFile(file)), counts{created: 3, failed: 1})
	wantEqual(t, "counts of a second import", countsOf(s.importFile(file)), counts{unchanged: 3, failed: 1})
}
