package link

import "testing"

func TestQueryIsInsertedVerbatimBeforeTheFragment(t *testing.T) {
	const page = "https://a.example/p"
	for _, c := range []struct{ target, query, want string }{
		{"", "", ""},
		{"#top", "", "#top"},
		{"", "b=2&a=1&a", "?b=2&a=1&a"},
		{"?", "a=1", "?a=1"},
		{"?x=%7e", "x=%2f+%zz", "?x=%7e&x=%2f+%zz"},
		{"?x&", "a", "?x&a"},
		{"?x=?", "a", "?x=?&a"},
		{"#top?x", "a", "?a#top?x"},
		{"?x#top#end", "a", "?x&a#top#end"},
		{"", "a b\r\n#é", "?a%20b%0D%0A%23%C3%A9"},
	} {
		if got := string(AppendWithQuery([]byte(">"), page+c.target, c.query)); got != ">"+page+c.want {
			t.Errorf("%q with %q gives %q; want %q", c.target, c.query, got, c.want)
		}
	}
}
