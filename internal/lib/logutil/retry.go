// Package logutil keeps the log readable while a background task fails repeatedly, and keeps a slow log from stalling
// the program.
package logutil

import "log/slog"

// RetryLog logs when a repeated task starts to fail and when it recovers, instead of logging every attempt. It is
// not safe for concurrent use.
type RetryLog struct {
	log     *slog.Logger
	task    string
	failing bool // whether the last attempt failed
}

// NewRetryLog returns a RetryLog for a task. The task's name begins each message, so it should be a phrase such as
// "shipping clicks".
func NewRetryLog(log *slog.Logger, task string) *RetryLog {
	return &RetryLog{log: log, task: task}
}

// Record takes the result of one attempt. It logs a warning for the first of a series of failures, and an
// informational message for the success that ends the series.
func (r *RetryLog) Record(err error) {
	switch {
	case err != nil && !r.failing:
		r.log.Warn(r.task+" fails; retrying", "error", err)
	case err == nil && r.failing:
		r.log.Info(r.task + " works again")
	}
	r.failing = err != nil
}
