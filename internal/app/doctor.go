package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"atajo/internal/storage/sqldb"
)

// checkTimeout is how long one of the doctor's checks may wait for another server.
const checkTimeout = 8 * time.Second

// Verdict is the outcome of a Check.
type Verdict string

// The verdicts, from the best to the worst.
const (
	VerdictOK   Verdict = "ok"
	VerdictNote Verdict = "note" // It works, but the operator should know something.
	VerdictMend Verdict = "mend" // It does not work, or puts data at risk.
)

// Check is the result of checking one part of a set-up.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Detail says what was found, and for anything but VerdictOK also what to do.
	Detail string `json:"detail"`
}

// findings collects what one check finds.
type findings struct {
	summary string // what is so, whether or not that is a problem
	notes   []string
	faults  []string
}

func (f *findings) describe(format string, args ...any) { f.summary = fmt.Sprintf(format, args...) }

func (f *findings) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *findings) fault(format string, args ...any) {
	f.faults = append(f.faults, fmt.Sprintf(format, args...))
}

func (f *findings) toCheck(name string) Check {
	check := Check{Name: name, Verdict: VerdictOK}
	switch {
	case len(f.faults) > 0:
		check.Verdict = VerdictMend
	case len(f.notes) > 0:
		check.Verdict = VerdictNote
	}
	sentences := slices.Concat([]string{f.summary}, f.faults, f.notes)
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	check.Detail = strings.Join(strings.Fields(strings.Join(sentences, ". ")), " ") + "."
	return check
}

// doctor holds the state of one call of Diagnose.
type doctor struct {
	config ServerConfig
	// database is set by checkDatabase for the checks that follow it. It is nil if the database cannot be read.
	database *sqldb.Inspection
}

// Diagnose checks whether a server with the given settings would work well, and calls report with each result. It
// changes nothing, and may run beside that server.
func Diagnose(ctx context.Context, config ServerConfig, report func(Check)) {
	d := &doctor{config: config}
	run := func(name string, check func(context.Context, *findings)) {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		var f findings
		check(ctx, &f)
		report(f.toCheck(name))
	}

	run("database", d.checkDatabase)
	if config.ReplicaURL != "" {
		run("replica", d.checkReplica)
	}
	run("Redis", d.checkRedis)
	run("Kafka", d.checkKafka)
	run("ClickHouse", d.checkClickHouse)
	if config.SignOn.Issuer != "" {
		run("sign-on", d.checkOIDC)
	}
	if d.database != nil && d.database.CopiedWebhooks > 0 {
		run("webhooks", d.checkWebhooks)
	}
	if d.servesHTTPS() {
		run("HTTPS", d.checkHTTPS)
	}
	run("clock", d.checkClock)
	run("disk", d.checkDisk)
	run("open files", d.checkOpenFiles)
	run("base URL", d.checkBaseURL)
}
