package link

import (
	"strings"
	"testing"
)

func TestAssociationFilesAreCheckedAndCompacted(t *testing.T) {
	apple, android := CleanAppleAppSiteAssociation, CleanAssetLinks
	for _, c := range []struct {
		clean             func(string) (string, error)
		text, want, fault string
	}{
		{apple, "\uFEFF{\"z\": 1.0,\n \"applinks\": {\"a\": \"<&>\"}}", `{"z":1.0,"applinks":{"a":"<&>"}}`, ""},
		{apple, "null", "", ""},
		{apple, "[]", "", "must be a JSON object"},
		{apple, `{"applinks": []}`, "", `"applinks" must be`},
		{apple, `{"applinks": {}} x`, "", "not valid JSON"},
		{apple, "{\"a\": \"\xff\"}", "", "UTF-8"},
		{apple, `{"a":"` + strings.Repeat("x", MaxAssociationBytes) + `"}`, "", "shorten it to 131072"},
		{android, `[{"include": "https://a.example/"}]`, `[{"include":"https://a.example/"}]`, ""},
		{android, `[{"relation": [], "target": {}}, {"relation": []}]`, "", "statement 2"},
		{android, `"[]"`, "", "must be a JSON array"},
	} {
		got, err := c.clean(c.text)
		hasFault := err != nil && c.fault != "" && strings.Contains(err.Error(), c.fault)
		if got != c.want || !hasFault && (err != nil || c.fault != "") {
			t.Errorf("%.60q gives %q, %v; want %q, %q", c.text, got, err, c.want, c.fault)
		}
	}
}
