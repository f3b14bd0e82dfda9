package httpx

import (
	"net/http"
	"slices"
)

// Router is an http.ServeMux that can list its patterns. The test of permissions walks that list, so that it cannot
// miss a new route. The zero Router is ready to use.
type Router struct {
	http.ServeMux
	patterns []string
}

// Handle registers the handler for a pattern.
func (r *Router) Handle(pattern string, handler http.Handler) {
	r.ServeMux.Handle(pattern, handler)
	r.patterns = append(r.patterns, pattern)
}

// HandleFunc registers the handler function for a pattern.
func (r *Router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.Handle(pattern, http.HandlerFunc(handler))
}

// Patterns returns the patterns in the order in which they were registered.
func (r *Router) Patterns() []string { return slices.Clone(r.patterns) }
