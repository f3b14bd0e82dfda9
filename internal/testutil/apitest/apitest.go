// Package apitest sends requests to an http.Handler without a server, and makes assertions on the responses. It is for
// the tests of the JSON, Shlink and YOURLS APIs, which run on the real services of package servicetest.
//
// The Expect methods stop the test if the status is wrong, since nothing that follows could then be right. Any other
// failed assertion lets the test continue.
package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strconv"
	"strings"
	"testing"
)

// Object is a JSON object.
type Object = map[string]any

// Client sends requests to a handler.
type Client struct {
	T       *testing.T
	Handler http.Handler
	Key     string // an API key to send as a bearer token, or empty for anonymous requests

	header http.Header
}

// WithKey returns a copy of the client that sends another API key, or none if key is empty.
func (c Client) WithKey(key string) Client {
	c.Key = key
	return c
}

// WithHeader returns a copy of the client that also sends the given header.
func (c Client) WithHeader(name, value string) Client {
	c.header = c.header.Clone()
	if c.header == nil {
		c.header = http.Header{}
	}
	c.header.Set(name, value)
	return c
}

// Do sends a request. A body that is a string is sent unchanged, and any other that is not nil is sent as JSON.
func (c Client) Do(method, path string, body any) Response {
	c.T.Helper()
	var data []byte
	switch body := body.(type) {
	case nil:
	case string:
		data = []byte(body)
	default:
		encoded, err := json.Marshal(body)
		if err != nil {
			c.T.Fatal(err)
		}
		data = encoded
		c = c.WithHeader("Content-Type", "application/json")
	}
	if c.Key != "" {
		c = c.WithHeader("Authorization", "Bearer "+c.Key)
	}

	request := httptest.NewRequestWithContext(c.T.Context(), method, path, bytes.NewReader(data))
	for name := range c.header {
		request.Header.Set(name, c.header.Get(name))
	}
	recorder := httptest.NewRecorder()
	c.Handler.ServeHTTP(recorder, request)
	return Response{
		T:       c.T,
		Request: fmt.Sprintf("%s %.200s", method, path),
		Status:  recorder.Code,
		Header:  recorder.Header(),
		Body:    recorder.Body.String(),
	}
}

// Get sends a GET.
func (c Client) Get(path string) Response { return c.Do(http.MethodGet, path, nil) }

// Post sends a POST.
func (c Client) Post(path string, body any) Response { return c.Do(http.MethodPost, path, body) }

// Patch sends a PATCH.
func (c Client) Patch(path string, body any) Response { return c.Do(http.MethodPatch, path, body) }

// Delete sends a DELETE.
func (c Client) Delete(path string) Response { return c.Do(http.MethodDelete, path, nil) }

// Response is what a handler answered.
type Response struct {
	T       *testing.T
	Request string // the method and path of the request, for failure messages
	Status  int
	Header  http.Header
	Body    string
}

// Expect expects the given status, and a body that contains each of the parts.
func (r Response) Expect(status int, parts ...string) Response {
	r.T.Helper()
	if r.Status != status {
		r.T.Fatalf("%s: got %d, want %d: %.500s", r.Request, r.Status, status, r.Body)
	}
	Contains(r.T, r.Request+": the body", r.Body, parts...)
	return r
}

// ExpectCode expects an RFC 9457 problem with the given status and code.
func (r Response) ExpectCode(status int, code string) Response {
	r.T.Helper()
	Equal(r.T, r.Request+": the code", Decode[struct{ Code string }](r.ExpectProblem(status)).Code, code)
	return r
}

// ExpectProblem expects an RFC 9457 problem with the given status, whose detail contains each of the parts.
func (r Response) ExpectProblem(status int, parts ...string) Response {
	r.T.Helper()
	r.Expect(status).ExpectHeader("Content-Type", "application/problem+json")
	problem := Decode[struct {
		Status        int
		Title, Detail string
	}](r)
	if problem.Status != status || problem.Title == "" || problem.Detail == "" {
		r.T.Errorf("%s: the problem needs its status, a title and a detail: %s", r.Request, r.Body)
	}
	Contains(r.T, r.Request+": the detail", problem.Detail, parts...)
	return r
}

// ExpectHeader expects a header to have the given value.
func (r Response) ExpectHeader(name, want string) Response {
	r.T.Helper()
	Equal(r.T, r.Request+": "+name, r.Header.Get(name), want)
	return r
}

// ExpectRetryAfter expects a Retry-After header of at least one second.
func (r Response) ExpectRetryAfter() {
	r.T.Helper()
	retryAfter := r.Header.Get("Retry-After")
	seconds, err := strconv.Atoi(retryAfter)
	if err != nil || seconds < 1 {
		r.T.Errorf("%s: Retry-After is %q", r.Request, retryAfter)
	}
}

// Decode parses the body of a response as JSON, and stops the test if it cannot.
func Decode[T any](r Response) T {
	r.T.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil {
		r.T.Fatalf("%s: %v: %.500s", r.Request, err, r.Body)
	}
	return value
}

// Equal reports an error unless got and want are deeply equal.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.1000s\nwant %.1000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// Contains reports an error for each part that text lacks.
func Contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.500s", what, part, text)
		}
	}
}
