package reqlog

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Config holds the dependencies of a Recorder.
type Config struct {
	// Log gets the failures.
	Log *slog.Logger
	// AccessLog gets a line for each request. It may be nil.
	AccessLog *slog.Logger
	Metrics   prometheus.Registerer
}

// Recorder logs and counts requests. It is safe for concurrent use.
type Recorder struct {
	config  Config
	metrics *metrics
	limiter failureLimiter
}

// NewRecorder returns a Recorder, and registers its metrics.
func NewRecorder(config Config) *Recorder {
	return &Recorder{config: config, metrics: newMetrics(config.Metrics)}
}

// HasAccessLog reports whether every request must be recorded. If not, a visit that has not failed can be left out.
func (r *Recorder) HasAccessLog() bool { return r.config.AccessLog != nil }

// Record logs and counts a request whose status is known. It keeps no part of the entry.
func (r *Recorder) Record(e *Entry) {
	elapsed := time.Since(e.Start)
	r.metrics.observe(e, elapsed)
	if e.Err != nil && r.limiter.allow(kindOf(e)) {
		r.logFailure(e, elapsed)
	}
	if r.HasAccessLog() {
		r.config.AccessLog.LogAttrs(context.Background(), slog.LevelInfo, "request", attrsOf(e, elapsed)...)
	}
}

// Run starts a new window of the limit on logged failures at intervals, and logs how many the last one has left out. It
// does that once more when ctx ends, and always returns nil.
func (r *Recorder) Run(ctx context.Context) error {
	ticker := time.NewTicker(failureWindow)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.endWindow(ctx)
		case <-ctx.Done():
			r.endWindow(ctx)
			return nil
		}
	}
}

func (r *Recorder) endWindow(ctx context.Context) {
	for kind, count := range r.limiter.reset() {
		r.config.Log.Log(ctx, levelOf(kind.status), "more requests failed than were logged",
			"operation", kind.operation, "status", kind.status, "error", kind.cause, "omitted", count)
	}
}

func (r *Recorder) logFailure(e *Entry, elapsed time.Duration) {
	cause := e.Err.Error()
	if redacted := redact(e.Link.Code); redacted != e.Link.Code {
		cause = strings.ReplaceAll(cause, e.Link.Code, redacted)
	}
	attrs := append(attrsOf(e, elapsed), slog.String("error", cause))
	level := levelOf(e.Status)
	if panicErr, ok := errors.AsType[*PanicError](e.Err); ok {
		attrs = append(attrs, slog.String("stack", string(panicErr.Stack)))
		level = slog.LevelError
	}
	r.config.Log.LogAttrs(context.Background(), level, "a request failed", attrs...)
}

// levelOf returns the level of a failure. A 500 is a bug, whereas any other status comes from an outage or overload.
func levelOf(status int) slog.Level {
	if status == http.StatusInternalServerError {
		return slog.LevelError
	}
	return slog.LevelWarn
}

// attrsOf returns the fields that both logs have. It leaves out those that are empty.
func attrsOf(e *Entry, elapsed time.Duration) []slog.Attr {
	const maxAttrs = 11
	attrs := make([]slog.Attr, 0, maxAttrs)
	add := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	add("request_id", e.ID)
	add("method", redact(e.Method))
	add("path", e.Path)
	add("operation", e.Operation)
	attrs = append(attrs, slog.Int("status", e.Status))
	attrs = append(attrs, slog.Float64("duration_ms", float64(elapsed.Microseconds())/1e3))
	add("user", e.User)
	add("code", redact(e.Link.Code))
	add("domain", redact(e.Link.Domain))
	return attrs
}
