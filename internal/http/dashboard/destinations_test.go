package dashboard

import (
	"testing"
	"time"

	"atajo/internal/core/link"
)

func TestDestinationsAreWhereVisitorsReallyGo(t *testing.T) {
	rules := []link.Rule{
		{If: link.Conditions{Country: []string{"DE", "AT", "CH"}, Language: []string{"de", "pt-BR"}}, URL: otherTarget},
		{If: link.Conditions{Device: []string{"mobile"}, System: []string{"iOS"}}, URL: thirdTarget},
	}
	split := []link.Variant{{URL: otherTarget, Weight: 999}, {URL: thirdTarget, Weight: 1}}
	utm := link.UTM{Source: "news"}
	const query = "?utm_source=news"

	type row struct{ label, address string }
	for name, c := range map[string]struct {
		options link.Options
		want    []row
	}{
		"plain": {want: []row{{"Leads to", target}}},
		"rules": {link.Options{Rules: rules, UTM: utm}, []row{
			{
				"Visitors in Germany, Austria or Switzerland, whose language is German or Brazilian Portuguese",
				otherTarget + query,
			},
			{"Other visitors on a phone, using iOS", thirdTarget + query},
			{"Everybody else", target + query},
		}},
		"split": {link.Options{Split: split, UTM: utm}, []row{
			{">99% of visitors", otherTarget + query},
			{"<1% of visitors", thirdTarget + query},
		}},
		"a rule and a split": {link.Options{Rules: rules[1:], Split: split}, []row{
			{"Visitors on a phone, using iOS", thirdTarget},
			{">99% of everybody else", otherTarget},
			{"<1% of everybody else", thirdTarget},
		}},
		"expiring": {link.Options{ExpiredURL: otherTarget, MaxClicks: 5, UTM: utm}, []row{
			{"Leads to", target + query},
			{"Once expired or used up", otherTarget},
		}},
	} {
		l := &link.Link{Route: link.Route{URL: target, ExpiresAt: time.Now()}}
		l.SetOptions(c.options)
		var got []row
		for _, d := range destinationsOf(l) {
			got = append(got, row{d.Label, d.Address})
		}
		equal(t, name, got, c.want)
	}
}
