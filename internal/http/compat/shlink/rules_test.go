package shlink_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

const rulesOfA = shortURLs + "/a/redirect-rules"

type ruleList struct {
	RedirectRules []object `json:"redirectRules"`
}

// ruleTo returns a rule in Shlink's form, given the type and the value of each condition.
func ruleTo(url string, typesAndValues ...string) object {
	conditions := []any{}
	for pair := range slices.Chunk(typesAndValues, 2) {
		conditions = append(conditions, object{"type": pair[0], "matchKey": nil, "matchValue": pair[1]})
	}
	return object{"longUrl": url, "conditions": conditions}
}

func (s *server) routeOfA(t *testing.T) *link.Route {
	t.Helper()
	l, err := s.Links.Get(t.Context(), s.Admin, link.Ref{Code: "a"})
	servicetest.Check(t, err)
	return &l.Route
}

func (s *server) setRulesOfA(t *testing.T, rules []link.Rule) {
	t.Helper()
	fields := links.Fields{OptionFields: links.OptionFields{Rules: &rules}}
	_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "a"}, fields)
	servicetest.Check(t, err)
}

func TestRedirectRulesBecomeAtajosRules(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"customSlug": "a"})
	s.admin.Get(rulesOfA).Expect(200, `{"defaultLongUrl":"`+target+`","redirectRules":[]}`)

	const app, german = "https://app.example/", "https://shop.example/de"
	s.admin.Post(rulesOfA, ruleList{[]object{
		ruleTo(app, "device", "ios", "device", "mobile"),
		ruleTo(german, "language", "de_DE", "geolocation-country-code", "de"),
		ruleTo(german, "language", "de_DE", "geolocation-country-code", "AT"),
	}}).Expect(200, `{"longUrl":"`+german+`","priority":3,"conditions":[`+
		`{"type":"language","matchKey":null,"matchValue":"de-DE"},`+
		`{"type":"geolocation-country-code","matchKey":null,"matchValue":"AT"}]}]`)
	apitest.Equal(t, "the stored rules", s.routeOfA(t).Opts().Rules, []link.Rule{
		{URL: app, If: link.Conditions{Device: []string{"mobile", "tablet"}, System: []string{"iOS"}}},
		{URL: german, If: link.Conditions{Language: []string{"de-DE"}, Country: []string{"DE", "AT"}}},
	})
	s.admin.Get(shortURLs+"/a").Expect(200, `"hasRedirectRules":true`)

	s.admin.Post(rulesOfA, ruleList{[]object{}}).Expect(200, `"redirectRules":[]`)
	s.admin.Get(shortURLs+"/a").Expect(200, `"hasRedirectRules":false`)
	expectError(s.admin.Get(shortURLs+"/none/redirect-rules"), 404, "short-url-not-found")
}

func TestRulesThatAtajoCannotFollowAreRejectedByName(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"customSlug": "a"})
	rejected := map[string]object{
		"never apply":                    ruleTo(target),
		`"toaster" is not a device`:      ruleTo(target, "device", "toaster"),
		"no matchValue":                  ruleTo(target, "language", ""),
		`both "ios" and "android"`:       ruleTo(target, "device", "ios", "device", "android"),
		`geolocation-country-code: "UK"`: ruleTo(target, "geolocation-country-code", "UK"),
		`language: "no such"`:            ruleTo(target, "language", "no such"),
		"longUrl: ":                      ruleTo("nonsense", "device", "ios"),
	}
	for _, name := range []string{
		"query-param", "any-value-query-param", "valueless-query-param", "ip-address", "geolocation-city-name",
		"before-date", "after-date", "browser",
	} {
		rejected[`"`+name+`"`] = ruleTo(target, "device", "ios", name, "x")
	}
	for detail, rule := range rejected {
		body := ruleList{[]object{ruleTo(target, "language", "fr"), rule}}
		expectError(s.admin.Post(rulesOfA, body), 400, "invalid-data", "redirectRules", detail)
	}
	expectError(s.admin.Post(rulesOfA, object{}), 400, "invalid-data", "redirectRules", "required")
	moved := object{"redirectRules": []object{}, "defaultLongUrl": "https://other.example/"}
	expectError(s.admin.Post(rulesOfA, moved), 400, "invalid-data", "defaultLongUrl")
	apitest.Equal(t, "the number of rules", len(s.routeOfA(t).Opts().Rules), 0)
}

// someOf returns some of the values in a random order, and often none.
func someOf(rng *rand.Rand, values []string) []string {
	var some []string
	for _, i := range rng.Perm(len(values))[:rng.IntN(len(values)+1)*rng.IntN(2)] {
		some = append(some, values[i])
	}
	return some
}

func TestAtajosRulesSurviveBeingReadAndWrittenBack(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.create(object{"customSlug": "a"})
	countries := []string{"DE", "AT", "CH", "FR", "ES", "MX"}
	languages := []string{"de", "de-CH", "fr", "es"}
	rng := rand.New(rand.NewPCG(1, 2))
	anyOf := func(values []string) string { return append(someOf(rng, values), "")[0] }

	// The first list has too many combinations to give each a rule.
	everything := link.Conditions{
		Country: countries, Language: languages, Device: []string{"desktop", "tablet"}, System: visitor.Systems(),
	}
	rules := []link.Rule{{URL: target + "/x", If: everything}, {URL: target + "/y", If: everything}}
	for range 40 {
		s.setRulesOfA(t, rules)
		before := s.routeOfA(t)
		read := s.admin.Get(rulesOfA).Expect(200)
		s.admin.Post(rulesOfA, read.Body).Expect(200, read.Body)
		apitest.Equal(t, "the rules that were sent back", s.routeOfA(t).Opts().Rules, before.Opts().Rules)

		// A rule that matches none of these visitors makes the list a new one.
		edited := apitest.Decode[ruleList](read)
		edited.RedirectRules = append(edited.RedirectRules, ruleTo(target+"/ja", "language", "ja"))
		s.admin.Post(rulesOfA, edited).Expect(200)
		after := s.routeOfA(t)
		for range 200 {
			v := link.VisitorTraits{
				Country: anyOf(countries), Language: anyOf(languages),
				Device: anyOf(visitor.Devices()), System: anyOf(visitor.Systems()),
			}
			if got, want := after.TargetFor(&v), before.TargetFor(&v); got != want {
				t.Fatalf("%+v goes to %s, not %s, after %+v became %+v", v, got, want, rules, after.Opts().Rules)
			}
		}

		rules = nil
		for range 1 + rng.IntN(4) {
			conditions := link.Conditions{
				Country: someOf(rng, countries), Language: someOf(rng, languages),
				Device: someOf(rng, visitor.Devices()), System: someOf(rng, visitor.Systems()),
			}
			if len(conditions.Country)+len(conditions.Language)+len(conditions.Device)+len(conditions.System) > 0 {
				rules = append(rules, link.Rule{URL: fmt.Sprint(target, "/", rng.IntN(2)), If: conditions})
			}
		}
	}
}
