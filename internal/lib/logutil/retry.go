// Package logutil keeps the log readable while something fails over and over.
package logutil

import "log/slog"

// RetryLog logs when a repeated task begins to fail and when it recovers, instead
// of at every attempt. It is not safe for concurrent use.
type RetryLog struct {
	log     *slog.Logger
	task    string
	failing bool
}

// NewRetryLog returns a RetryLog for a task with a name such as "shipping clicks".
func NewRetryLog(log *slog.Logger, task string) *RetryLog {
	return &RetryLog{log: log, task: task}
}

// Record takes the result of one attempt.
func (r *RetryLog) Record(err error) {
	switch {
	case err != nil && !r.failing:
		r.log.Warn(r.task+" fails; retrying", "error", err)
	case err == nil && r.failing:
		r.log.Info(r.task + " works again")
	}
	r.failing = err != nil
}
