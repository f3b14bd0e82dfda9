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

// isPrivateTerminal reports whether w is a terminal that no log records, so that secrets may be printed to it. Process
// 1 is the main process of a container, whose terminal is copied to the container's log.
func isPrivateTerminal(w io.Writer) bool { return isTerminal(w) && os.Getpid() != 1 }

// printBanner tells a person that the server has started, how to get access to it, and how to shorten a first URL.
func printBanner(w io.Writer, server app.ServerInfo) {
	var b strings.Builder
	addresses := server.Address.String()
	if server.TLSAddress != nil {
		addresses += " for HTTP and on " + server.TLSAddress.String() + " for HTTPS"
	}
	fmt.Fprintf(&b, "Atajo is serving %s (listening on %s).\n", server.BaseURL, addresses)
	printMetricsURL(&b, server.OpsAddress)
	b.WriteString("\n")

	secrets := server.Secrets
	if secrets.AdminKey != "" {
		fmt.Fprintf(&b, "Admin key: %s\n", secrets.AdminKey)
		b.WriteString("It is shown only now. To make another, run \"atajo keys create\" on the same database.\n\n")
	}
	switch {
	case secrets.PasswordLink != "":
		b.WriteString("To use the dashboard, set the admin's password at this one-time link:\n\n")
		fmt.Fprintf(&b, "  %s\n\n", secrets.PasswordLink)
	case server.SecretsFile != "":
		fmt.Fprintf(&b, "To get in as the admin, read %s.\n\n", server.SecretsFile)
	default:
		fmt.Fprintf(&b, "Dashboard: %s/-/\n\n", server.BaseURL)
	}

	if server.FirstAdminHint != "" {
		b.WriteString(server.FirstAdminHint + "\n\n")
	}

	key := cmp.Or(secrets.AdminKey, "$ATAJO_ADMIN_KEY")
	b.WriteString("Shorten a URL:\n\n")
	fmt.Fprintf(&b, `  curl %s/api/links -H "Authorization: Bearer %s" `, server.LocalURL(), key)
	b.WriteString(`-H 'Content-Type: application/json' -d '{"url": "https://go.dev/doc/"}'` + "\n\n")

	// A single write keeps log lines from appearing in the middle of the banner.
	_, _ = io.WriteString(w, b.String())
}

// logServing takes the place of the banner when the log is JSON, and so is read by a program.
func logServing(log *slog.Logger, server app.ServerInfo) {
	var tlsListen slog.Attr // slog leaves out an empty attribute.
	if server.TLSAddress != nil {
		tlsListen = slog.String("tlsListen", server.TLSAddress.String())
	}
	log.Info("serving",
		"baseUrl", server.BaseURL.String(),
		"listen", server.Address.String(),
		tlsListen,
		metricsURLAttr(server.OpsAddress))
	if server.FirstAdminHint != "" {
		log.Info("no admin can sign in yet", "hint", server.FirstAdminHint)
	}
}

// printMetricsURL prints a line with the URL of the metrics, unless opsAddress is nil.
func printMetricsURL(w io.Writer, opsAddress net.Addr) {
	if opsAddress != nil {
		fmt.Fprintf(w, "Metrics: %s\n", metricsURL(opsAddress))
	}
}

// metricsURLAttr returns a log attribute with the URL of the metrics. If opsAddress is nil it returns an empty
// attribute, which slog leaves out.
func metricsURLAttr(opsAddress net.Addr) slog.Attr {
	if opsAddress == nil {
		return slog.Attr{}
	}
	return slog.String("metrics", metricsURL(opsAddress))
}

func metricsURL(opsAddress net.Addr) string { return fmt.Sprintf("http://%s/metrics", opsAddress) }
