package redis

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/link"
)

// describeType returns the full structure of a type, with its field names and tags.
// Types from outside this module appear only by name.
func describeType(t reflect.Type) string {
	if t.PkgPath() != "" && !strings.HasPrefix(t.PkgPath(), "atajo/") {
		return t.String()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + describeType(t.Elem())
	case reflect.Slice, reflect.Array:
		return "[]" + describeType(t.Elem())
	case reflect.Map:
		return "map[" + describeType(t.Key()) + "]" + describeType(t.Elem())
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			description := field.Name + " " + describeType(field.Type) + " " + string(field.Tag)
			fields = append(fields, strings.TrimSpace(description))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	default:
		return t.Kind().String()
	}
}

// During an upgrade, a new node must not take an old node's value for a link
// whose new fields are all unset.
func TestValueFormatChangesWithTheRoute(t *testing.T) {
	// Add an entry for each new format, and never edit an existing one.
	formats := map[string]string{
		"1": "{Route *{ID int64; Domain int64; Owner int64; Code string; URL string; ExpiresAt time.Time; " +
			"Kind uint8; Disabled bool; Deleted bool}; Stamp int64; Epoch string}",
		"2": `{Route *{ID int64; Domain int64; Owner int64; Code string; URL string; ExpiresAt time.Time; ` +
			`Options *{StartsAt time.Time json:"startsAt,omitzero"; MaxClicks int64 json:"maxClicks,omitzero"; ` +
			`Exhausted bool json:"usedUp,omitzero"; ExpiredURL string json:"expiredUrl,omitzero"; ` +
			`PasswordHash string json:"passwordHash,omitzero"; ForwardQuery bool json:"forwardQuery,omitzero"; ` +
			`Rules []{If {Country []string json:"country,omitempty"; Language []string json:"language,omitempty"; ` +
			`Device []string json:"device,omitempty"; System []string json:"system,omitempty"} json:"if"; ` +
			`URL string json:"url"} json:"rules,omitempty"; ` +
			`Split []{URL string json:"url"; Weight int64 json:"weight"} json:"split,omitempty"}; ` +
			`Kind uint8; Disabled bool; Locked bool; Deleted bool}; Stamp int64; Epoch string}`,
	}
	formats["3"] = strings.Replace(formats["2"],
		"Stamp int64; Epoch string", "Version {Epoch string; Seq int64; Nonce int64}", 1)
	formats["4"] = formats["3"] // the same fields, in binary instead of JSON
	formats["5"] = strings.Replace(formats["4"], "Rules []",
		`UTM {Source string json:"source,omitempty"; Medium string json:"medium,omitempty"; `+
			`Campaign string json:"campaign,omitempty"; Term string json:"term,omitempty"; `+
			`Content string json:"content,omitempty"} json:"utm,omitzero"; Rules []`, 1)
	formats["6"] = strings.Replace(formats["5"], "UTM {", `Confirm bool json:"confirm,omitzero"; UTM {`, 1)
	formats["7"] = strings.Replace(formats["6"],
		"MaxClicks ", `DeleteAt time.Time json:"deleteAt,omitzero"; MaxClicks `, 1)
	formats["8"] = strings.Replace(formats["7"], "Confirm ",
		`ForwardPath bool json:"forwardPath,omitzero"; RedirectStatus int json:"redirectStatus,omitzero"; Confirm `, 1)
	if got := describeType(reflect.TypeFor[link.VersionedRoute]()); got != formats[valueFormat] {
		t.Errorf("values are not of format %s; give valueFormat a new number, and list that here with\n%s",
			valueFormat, got)
	}
}

func TestEveryFieldSurvivesARoundTrip(t *testing.T) {
	route := link.Route{
		ID:        1<<62 + 1,
		Domain:    2,
		Owner:     3,
		Code:      "Café/🎉",
		URL:       "https://example.com/?a=<b>&c=" + strings.Repeat("d", 32000),
		ExpiresAt: time.Now().Add(time.Hour).UTC().Truncate(time.Millisecond),
		Kind:      link.Alias,
		Disabled:  true,
		Deleted:   true,
		Locked:    true,
		Options: &link.Options{
			StartsAt:     time.Now().UTC().Truncate(time.Millisecond),
			DeleteAt:     time.Now().UTC().Truncate(time.Millisecond),
			MaxClicks:    5,
			Exhausted:    true,
			ExpiredURL:   "https://example.com/over",
			PasswordHash: "hash",
			ForwardQuery: true,
			Confirm:      true,
			UTM:          link.UTM{Source: "a", Medium: "b", Campaign: "año <&>", Term: "d", Content: "e"},
			Rules:        []link.Rule{{If: link.Conditions{Country: []string{"DE"}}, URL: "https://example.com/de"}},
			Split:        []link.Variant{{URL: "https://example.com/b", Weight: 70}},

			ForwardPath:    true,
			RedirectStatus: 308,
		},
	}
	for _, part := range []any{route, *route.Options} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("this test must set %s", field.Name)
			}
		}
	}
	version := link.Version{Epoch: testEpoch, Seq: 1<<62 + 1, Nonce: 1<<62 + 3}
	putAndWait(t, startClient(t, Config{}), link.VersionedRoute{Route: &route, Version: version})
}

func TestTTLIsADayOrUntilTheLinkExpires(t *testing.T) {
	c := startClient(t, Config{})
	const day = 24 * time.Hour
	tests := []struct {
		code      string
		expiresIn time.Duration // 0 for never
		minTTL    time.Duration
		maxTTL    time.Duration
	}{
		{"never", 0, day * 9 / 10, day},
		{"next-week", 7 * day, day * 9 / 10, day},
		{"next-hour", time.Hour, time.Hour, time.Hour},
	}
	for _, test := range tests {
		start := time.Now()
		value := newValue(test.code)
		if test.expiresIn > 0 {
			value.Route.ExpiresAt = start.Add(test.expiresIn).UTC()
		}
		putAndWait(t, c, value)
		ttl, err := c.redis.PTTL(t.Context(), c.cacheKey(testEpoch, value.Route.Key())).Result()
		must(t, err)
		slack := time.Since(start) + time.Second
		if ttl > test.maxTTL || ttl < test.minTTL-slack {
			t.Errorf("%s has a TTL of %v; want %v to %v", test.code, ttl, test.minTTL, test.maxTTL)
		}
	}
}

// go-redis would store a value whose TTL is zero or less for ever.
func TestExpiredLinkIsNotStored(t *testing.T) {
	c := startClient(t, Config{})
	expired := newValue("expired")
	expired.Route.ExpiresAt = time.Now().Add(-time.Second)
	c.Put(expired)
	putAndWait(t, c, newValue("later")) // writes keep their order
	n, err := c.redis.Exists(t.Context(), c.cacheKey(testEpoch, expired.Route.Key())).Result()
	if n != 0 || err != nil {
		t.Errorf("EXISTS = %d, %v; want 0", n, err)
	}
}

func TestInstancesEpochsAndDomainsHaveSeparateValues(t *testing.T) {
	c := startClient(t, Config{})
	value := newValue("abcdefg")
	putAndWait(t, c, value)
	key := value.Route.Key()
	for other, got := range map[string][]link.VersionedRoute{
		"instance": startClient(t, Config{}).Get(testEpoch, key),
		"epoch":    c.Get("later", key),
		"domain":   c.Get(testEpoch, link.Key{Domain: 1, Code: key.Code}),
	} {
		if got[0].Route != nil {
			t.Errorf("another %s sees the value", other)
		}
	}
}

func TestDamagedValueIsAMiss(t *testing.T) {
	c := startClient(t, Config{})
	key := link.Key{Code: "abcdefg"}
	for _, text := range []string{"rubbish", `{"Route": {"URL": "https://example.com/", "Disabled": "yes"}}`} {
		must(t, c.redis.Set(t.Context(), c.cacheKey(testEpoch, key), text, time.Minute).Err())
		if got := c.Get(testEpoch, key)[0]; got.Route != nil {
			t.Errorf("%s is read as %+v", text, got.Route)
		}
	}
}

func TestLookUpsThatShareAPipelineGetTheirOwnAnswers(t *testing.T) {
	c := startClient(t, Config{})
	var keys []link.Key
	for i := range 8 {
		value := newValue(fmt.Sprint("code", i))
		putAndWait(t, c, value)
		keys = append(keys, value.Route.Key(), link.Key{Code: fmt.Sprint("absent", i)})
	}
	var visits sync.WaitGroup
	for i := range 1000 {
		visits.Go(func() {
			// Each visit asks for one to three keys, from varying positions.
			first := i % 13
			asked := keys[first : first+1+i%3]
			for j, got := range c.Get(testEpoch, asked...) {
				if got.Route != nil && got.Route.Key() != asked[j] {
					t.Errorf("asked for %s, and got %s", asked[j].Code, got.Route.Code)
				}
			}
		})
	}
	visits.Wait()
}
