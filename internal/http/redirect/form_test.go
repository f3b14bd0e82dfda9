package redirect

import (
	"strings"
	"testing"
)

func TestFormValueReadsBothEncodings(t *testing.T) {
	const (
		urlEncoded = "application/x-www-form-urlencoded"
		multipart  = "multipart/form-data; boundary=x"
	)
	part := func(value string) string {
		return "--x\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n" + value + "\r\n--x--\r\n"
	}
	tests := []struct{ contentType, body, want string }{
		{urlEncoded, "form=1&password=a+b%2B%26&password=second", "a b+&"},
		{urlEncoded + "; charset=UTF-8", "password=a;b=100%", "a;b=100%"},
		{urlEncoded, "passwords=a", ""},
		{multipart, part("a+b%2B"), "a+b%2B"},
		{multipart, part(strings.Repeat("a", maxMultipartBytes)), ""},
		{multipart, "password=a", ""},
		{"text/plain", "password=a", ""},
	}
	for _, test := range tests {
		r := Request{contentType: test.contentType, Body: []byte(test.body)}
		if got := r.formValue("password"); got != test.want {
			t.Errorf("%s %.60q: got %.60q; want %q", test.contentType, test.body, got, test.want)
		}
	}
}
