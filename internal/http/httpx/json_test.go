package httpx_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/testutil/apitest"
)

type Embedded struct {
	Count int `json:"count"`
}

type item struct {
	Name string `json:"name"`
}

type body struct {
	Embedded
	Title httpx.Optional[string] `json:"title"`
	Items httpx.Optional[[]item] `json:"items"`
	Flag  bool                   `json:"flag"`
	Any   any                    `json:"any"`
}

func readJSON(text string) (body, error) {
	var b body
	err := httpx.ReadJSON(httptest.NewRequest("POST", "/", strings.NewReader(text)), &b)
	return b, err
}

// array returns a JSON array that holds an element n times.
func array(element string, n int) string {
	return "[" + strings.Repeat(element+",", n-1) + element + "]"
}

// nestedArrays returns depth empty arrays, each inside the one before.
func nestedArrays(depth int) string {
	return strings.Repeat("[", depth) + strings.Repeat("]", depth)
}

func TestReadJSONNamesTheFieldAndTheFix(t *testing.T) {
	const (
		unknown = ": is not a field that can be set here; remove it, or check its spelling"
		tooMany = "the body has a list of more than 2000 values, or too many in all; send less at once"
	)
	for _, c := range []struct {
		body    string
		status  int
		message string
	}{
		{" \n", 400, "the body is empty; send a JSON object"},
		{"{\"title\": \"\xff\"}", 400, "the body is not valid UTF-8; convert it"},
		{`{"title": `, 400, "the body is not JSON: unexpected EOF"},
		{`{} {}`, 400, "the body goes on after its JSON value; send one object"},
		{`[]`, 422, "expected an object in JSON, not array"},
		{`{"count": 1.5}`, 422, "count: expected a whole number, not number 1.5"},
		{`{"title": 7}`, 422, "title: expected a string, not number"},
		{`{"flag": "yes"}`, 422, "flag: expected true or false, not string"},
		{`{"items": {}}`, 422, "items: expected an array, not object"},
		{`{"tittle": ""}`, 422, "tittle" + unknown},
		{`{"items": [{"nmae": ""}]}`, 422, "nmae" + unknown},
		{`{"` + strings.Repeat("x", 500) + `": 1}`, 422, strings.Repeat("x", 80) + unknown},
		{`{"any": ` + nestedArrays(32) + `}`, 400, "the body is nested more than 32 deep"},
		{`{"any": ` + array("0", 2001) + `}`, 422, tooMany},
		{`{"any": ` + array(array("{}", 2000), 75) + `}`, 422, tooMany},
	} {
		_, err := readJSON(c.body)
		if err == nil {
			t.Errorf("%.60s was accepted", c.body)
			continue
		}
		got := httpx.ToHTTPError(err)
		if got.Status != c.status || got.Error() != c.message {
			t.Errorf("%.60s: got %d %q, want %d %q", c.body, got.Status, got.Error(), c.status, c.message)
		}
	}
}

func TestReadJSONAcceptsBodiesUpToItsLimits(t *testing.T) {
	for name, text := range map[string]string{
		"a byte order mark":       "\uFEFF{}\n",
		"the greatest depth":      `{"any": ` + nestedArrays(31) + `}`,
		"the longest arrays":      `{"any": ` + array(array("0", 2000), 2) + `}`,
		"punctuation in a string": `{"title": "` + strings.Repeat("[{,", 3000) + `"}`,
		"an escaped quote":        `{"title": "\"` + strings.Repeat("[", 40) + `"}`,
		"an escaped backslash":    `{"title": "\\", "any": "` + strings.Repeat("[", 40) + `"}`,
	} {
		if _, err := readJSON(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOptionalDistinguishesAbsentFromNull(t *testing.T) {
	for _, c := range []struct {
		body   string
		change *string
		orZero string
	}{
		{`{}`, nil, ""},
		{`{"title": null}`, new(""), ""},
		{`{"title": "Sale"}`, new("Sale"), "Sale"},
	} {
		got, err := readJSON(c.body)
		if err != nil {
			t.Fatal(err)
		}
		apitest.Equal(t, c.body+": Change", got.Title.Change(), c.change)
		apitest.Equal(t, c.body+": OrZero", got.Title.OrZero(), c.orZero)
	}
}

func TestTimeChangeKeepsClearsSetsOrRejects(t *testing.T) {
	parse := func(text string) (time.Time, error) { return time.Parse(time.DateOnly, text) }
	sent := func(text string) httpx.Optional[string] { return httpx.Optional[string]{Sent: true, Value: &text} }
	for name, c := range map[string]struct {
		field   httpx.Optional[string]
		want    *time.Time
		message string
	}{
		"absent":    {},
		"null":      {field: httpx.Optional[string]{Sent: true}, want: &time.Time{}},
		"set":       {field: sent("2027-03-01"), want: new(time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC))},
		"malformed": {field: sent("soon"), message: `until: "soon" is not an RFC 3339 time`},
		"too early": {field: sent("0001-01-01"), message: "until: must lie between the years 1970 and 9999"},
	} {
		got, err := httpx.TimeChange("until", c.field, parse)
		apitest.Equal(t, name, got, c.want)
		apitest.Equal(t, name+" fails", err != nil, c.message != "")
		if err != nil {
			httpErr := httpx.ToHTTPError(err)
			apitest.Contains(t, name, httpErr.Error(), c.message)
		}
	}
}
