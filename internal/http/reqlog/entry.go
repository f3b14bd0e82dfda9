// Package reqlog tells an operator what became of the requests on the public port.
//
// The server gives a request an [Entry], which has the request's ID. Handlers find it with [FromContext], and add what
// they learn: the route, the user, the link, and the cause of a failure. The server then passes it to a [Recorder],
// which writes the log of failures, the access log and the metrics of requests.
//
// An Entry has no field for a client's address, a query or a header, so none of those can reach a log.
package reqlog

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// IDHeader is the header that carries a request's ID, from a proxy and to the client.
const IDHeader = "X-Request-Id"

const maxIDLength = 128

// Handler says which part of the server has answered a request.
type Handler uint8

// These are the values of Handler.
const (
	HandlerOther     Handler = iota // the server itself, or a health check
	HandlerVisit                    // the redirect handler
	HandlerAPI                      // the JSON, Shlink or YOURLS API
	HandlerDashboard                // the dashboard
)

// Entry describes one request. It belongs to the goroutine that serves the request.
type Entry struct {
	ID     string
	Start  time.Time
	Method string
	Status int

	Handler Handler
	// Operation names the route, and Path is its pattern. They become labels of metrics, and are logged as they are.
	// So they must come from a fixed set, and never from the request, whose URL may hold a secret.
	Operation string
	Path      string
	// Writes says that the request asks for a change.
	Writes bool

	// User is the name of the authenticated user, if any.
	User string
	// Link is the link that the request is about, if any, as the client has named it. Secrets in it are redacted.
	Link link.Ref
	// Err is why the request has failed through the server's fault. It is nil for a client's mistake.
	Err error
	// Shed says that Err is a deliberate rejection, as of a scan of random codes. It is logged, but has a metric of its
	// own, so that a scan does not look like an outage.
	Shed bool
}

// NewEntry returns the entry of a request that has just arrived. It keeps offeredID if that is well-formed, and
// otherwise makes a random ID.
func NewEntry(offeredID, method string) *Entry {
	id := offeredID
	if !isWellFormedID(id) {
		id = rand.Text()
	}
	isSafe := method == "" || method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
	return &Entry{ID: id, Start: time.Now(), Method: method, Writes: !isSafe}
}

// isWellFormedID accepts the IDs of common proxies, and nothing that would need escaping in a header, a log or a page.
func isWellFormedID(id string) bool {
	isForbidden := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-_.:=", r) }
	return id != "" && len(id) <= maxIDLength && !strings.ContainsFunc(id, isForbidden)
}

// SetRoute names the route that serves the request. pattern is as for http.ServeMux, with or without a method.
func (e *Entry) SetRoute(handler Handler, operation, pattern string) {
	e.Handler = handler
	e.Operation = operation
	e.Path = pattern[strings.IndexByte(pattern, ' ')+1:]
}

// SetNewLink names the link that the request is to create. alias is nil if the code is to be generated.
func (e *Entry) SetNewLink(domain string, alias *string) {
	e.Link = link.Ref{Domain: domain}
	if alias != nil {
		e.Link.Code = *alias
	}
}

// Fail records that the request has failed through the server's fault. The first cause is kept, since later ones
// usually follow from it.
func (e *Entry) Fail(err error) {
	if e.Err == nil {
		e.Err = err
	}
}

// WithID appends the request's ID to the message of a failure, so that whoever reads it can quote it to an operator.
func (e *Entry) WithID(message string) string {
	if e.ID == "" {
		return message
	}
	return message + " (request ID " + e.ID + ")"
}

// PanicError is the Err of a request whose handler has panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic while serving a request: ", e.Value) }

type entryKey struct{}

// NewContext returns a context that carries a request's entry.
func NewContext(ctx context.Context, entry *Entry) context.Context {
	return context.WithValue(ctx, entryKey{}, entry)
}

// FromContext returns the entry from NewContext. If there is none, it returns an empty one that nothing reads.
func FromContext(ctx context.Context) *Entry {
	if entry, ok := ctx.Value(entryKey{}).(*Entry); ok {
		return entry
	}
	return new(Entry)
}
