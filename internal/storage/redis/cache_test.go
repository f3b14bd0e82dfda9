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

// shape spells out a type, down to the types of other packages.
func shape(t reflect.Type) string {
	if t.PkgPath() != "" && !strings.HasPrefix(t.PkgPath(), "atajo/") {
		return t.String()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + shape(t.Elem())
	case reflect.Slice, reflect.Array:
		return "[]" + shape(t.Elem())
	case reflect.Map:
		return "map[" + shape(t.Key()) + "]" + shape(t.Elem())
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, strings.TrimSpace(field.Name+" "+shape(field.Type)+" "+string(field.Tag)))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	default:
		return t.Kind().String()
	}
}

// During an upgrade, a new node must not take an old node's value for a link
// whose new fields are all unset.
func TestValueFormatChangesWithTheRoute(t *testing.T) {
	// Add lines here, and never edit one.
	formats := map[string]string{
		"1": "{Route *{ID int64; Domain int64; Owner int64; Code string; URL string; ExpiresAt time.Time; " +
			"Kind uint8; Disabled bool; Deleted bool}; Stamp int64; Epoch string}",
		"2": `{Route *{ID int64; Domain int64; Owner int64; Code string; URL string; ExpiresAt time.Time; ` +
			`Options *{StartsAt time.Time json:"startsAt,omitzero"; MaxClicks int64 json:"maxClicks,omitzero"; ` +
			`UsedUp bool json:"usedUp,omitzero"; ExpiredURL string json:"expiredUrl,omitzero"; ` +
			`PasswordHash string json:"passwordHash,omitzero"; ForwardQuery bool json:"forwardQuery,omitzero"; ` +
			`Rules []{If {Country []string json:"country,omitempty"; Language []string json:"language,omitempty"; ` +
			`Device []string json:"device,omitempty"; System []string json:"system,omitempty"} json:"if"; ` +
			`URL string json:"url"} json:"rules,omitempty"; ` +
			`Split []{URL string json:"url"; Weight int64 json:"weight"} json:"split,omitempty"}; ` +
			`Kind uint8; Disabled bool; Locked bool; Deleted bool}; Stamp int64; Epoch string}`,
	}
	formats["3"] = strings.Replace(formats["2"], "Stamp int64; Epoch string", "Version {Epoch string; Seq int64; Nonce int64}", 1)
	if got := shape(reflect.TypeFor[link.VersionedRoute]()); got != formats[valueFormat] {
		t.Errorf("values are not of format %s; give valueFormat a new number, and list that here with\n%s", valueFormat, got)
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	route := link.Route{
		ID: 1<<62 + 1, Domain: 2, Owner: 3, Code: "Café/🎉", URL: "https://example.com/?a=<b>&c=" + strings.Repeat("d", 32000),
		ExpiresAt: time.Now().Add(time.Hour).UTC().Truncate(time.Millisecond), Kind: link.Alias, Disabled: true, Deleted: true,
		Locked: true,
		Options: &link.Options{
			StartsAt: time.Now().UTC().Truncate(time.Millisecond), MaxClicks: 5, UsedUp: true,
			ExpiredURL: "https://example.com/over", PasswordHash: "hash", ForwardQuery: true,
			Rules: []link.Rule{{If: link.Conditions{Country: []string{"DE"}}, URL: "https://example.com/de"}},
			Split: []link.Variant{{URL: "https://example.com/b", Weight: 70}},
		},
	}
	for _, part := range []any{route, *route.Options} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("this test must set %s", field.Name)
			}
		}
	}
	store(t, run(t, Config{}), link.VersionedRoute{Route: &route, Version: link.Version{Epoch: epoch, Seq: 1<<62 + 1, Nonce: 1<<62 + 3}})
}

func TestValueLivesADayOrUntilItsLinkExpires(t *testing.T) {
	c := run(t, Config{})
	const day = 24 * time.Hour
	tests := []struct {
		code                   string
		remaining, least, most time.Duration
	}{
		{"never", 0, day * 9 / 10, day},
		{"next-week", 7 * day, day * 9 / 10, day},
		{"next-hour", time.Hour, time.Hour, time.Hour},
	}
	for _, test := range tests {
		begun, value := time.Now(), stamped(test.code)
		if test.remaining > 0 {
			value.Route.ExpiresAt = begun.Add(test.remaining).UTC()
		}
		store(t, c, value)
		life, err := c.redis.PTTL(t.Context(), c.cacheKey(epoch, value.Route.Key())).Result()
		must(t, err)
		if slack := time.Since(begun) + time.Second; life > test.most || life < test.least-slack {
			t.Errorf("%s lives %v; want %v to %v", test.code, life, test.least, test.most)
		}
	}
}

// To Redis's client, a life of zero or less means "for ever".
func TestExpiredLinkIsNotStored(t *testing.T) {
	c := run(t, Config{})
	expired := stamped("expired")
	expired.Route.ExpiresAt = time.Now().Add(-time.Second)
	c.Put(expired)
	store(t, c, stamped("later"))
	if n, err := c.redis.Exists(t.Context(), c.cacheKey(epoch, expired.Route.Key())).Result(); n != 0 || err != nil {
		t.Errorf("EXISTS = %d, %v; want 0", n, err)
	}
}

func TestInstallationsEpochsAndDomainsKeepApart(t *testing.T) {
	c, value := run(t, Config{}), stamped("abcdefg")
	store(t, c, value)
	key := value.Route.Key()
	for other, got := range map[string][]link.VersionedRoute{
		"installation": run(t, Config{}).Get(epoch, key),
		"epoch":        c.Get("later", key),
		"domain":       c.Get(epoch, link.Key{Domain: 1, Code: key.Code}),
	} {
		if got[0].Route != nil {
			t.Errorf("another %s sees the value", other)
		}
	}
}

func TestDamagedValueIsAMiss(t *testing.T) {
	c, key := run(t, Config{}), link.Key{Code: "abcdefg"}
	for _, text := range []string{"rubbish", `{"Route": {"URL": "https://example.com/", "Disabled": "yes"}}`} {
		must(t, c.redis.Set(t.Context(), c.cacheKey(epoch, key), text, time.Minute).Err())
		if got := c.Get(epoch, key)[0]; got.Route != nil {
			t.Errorf("%s is read as %+v", text, got.Route)
		}
	}
}

func TestLookUpsThatShareAPipelineGetTheirOwnAnswers(t *testing.T) {
	c := run(t, Config{})
	var keys []link.Key
	for i := range 8 {
		value := stamped(fmt.Sprint("code", i))
		store(t, c, value)
		keys = append(keys, value.Route.Key(), link.Key{Code: fmt.Sprint("absent", i)})
	}
	var visits sync.WaitGroup
	for i := range 1000 {
		visits.Go(func() {
			asked := keys[i%13:][:1+i%3]
			for j, got := range c.Get(epoch, asked...) {
				if got.Route != nil && got.Route.Key() != asked[j] {
					t.Errorf("asked for %s, and got %s", asked[j].Code, got.Route.Code)
				}
			}
		})
	}
	visits.Wait()
}
