package cli

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"atajo/internal/app"
)

// isPrivateTerminal reports whether w is a terminal that no log records. Process 1
// is the main process of a container, whose terminal goes to the container's log.
func isPrivateTerminal(w io.Writer) bool { return isTerminal(w) && os.Getpid() != 1 }

// greet tells a person what to do with a server that has started.
func greet(w io.Writer, s app.Started) {
	var b strings.Builder
	fmt.Fprintf(&b, "Atajo is serving %s (listening on %s).\n", s.BaseURL, s.Address)
	showOps(&b, s.OpsAddress)
	b.WriteString("\n")
	if s.Secrets.AdminKey != "" {
		fmt.Fprintf(&b, "Admin key: %s\n", s.Secrets.AdminKey)
		b.WriteString("It is shown only now. To make another, run \"atajo keys create\" on the same database.\n\n")
	}
	switch {
	case s.Secrets.PasswordLink != "":
		fmt.Fprintf(&b, "To use the dashboard, set the admin's password at this one-time link:\n\n  %s\n\n", s.Secrets.PasswordLink)
	case s.SecretsFile != "":
		fmt.Fprintf(&b, "To get in as the admin, read %s.\n\n", s.SecretsFile)
	default:
		fmt.Fprintf(&b, "Dashboard: %s/-/\n\n", s.BaseURL)
	}
	fmt.Fprintf(&b, "Shorten a URL:\n\n  curl %s/api/links -H \"Authorization: Bearer %s\" ",
		s.LocalURL(), cmp.Or(s.Secrets.AdminKey, "$ATAJO_ADMIN_KEY"))
	b.WriteString(`-H 'Content-Type: application/json' -d '{"url": "https://go.dev/doc/"}'` + "\n\n")
	_, _ = io.WriteString(w, b.String())
}

// logStart is greet for a log that a program reads.
func logStart(log *slog.Logger, s app.Started) {
	log.Info("serving", "baseUrl", s.BaseURL.String(), "listen", s.Address.String(), opsAttribute(s.OpsAddress))
}

func showOps(w io.Writer, ops net.Addr) {
	if ops != nil {
		fmt.Fprintf(w, "Metrics: http://%s/metrics\n", ops)
	}
}

// opsAttribute is empty, and so left out of the log, if there is no such port.
func opsAttribute(ops net.Addr) slog.Attr {
	if ops == nil {
		return slog.Attr{}
	}
	return slog.String("metrics", fmt.Sprintf("http://%s/metrics", ops))
}
