package cli

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"atajo/internal/http/api"
	"atajo/internal/service/certificates"
)

type domainsCertificates struct{}

func (domainsCertificates) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		statuses, err := env.Certificates.Statuses(ctx, env.principal)
		if err != nil {
			return err
		}
		if !env.asJSON && statuses[0].State == certificates.StateOff {
			return env.printResult(nil, "The server does not serve HTTPS itself. To have it do so, set --tls-listen.")
		}
		const header = "NAME\tSTATE\tISSUER\tEXPIRES\tNEXT ORDER"
		err = printList(env.printer, statuses, api.ShowCertificate, header, certificateRow)
		if err != nil || env.asJSON {
			return err
		}
		for _, status := range statuses {
			fmt.Fprint(c.stdout, describeCertificateProblem(status))
		}
		return nil
	})
}

func certificateRow(c api.Certificate) string {
	issuer := "-"
	if c.Issuer != nil {
		issuer = printableLine(*c.Issuer)
	}
	return strings.Join([]string{c.Name, string(c.State), issuer, minuteCell(c.ExpiresAt), minuteCell(c.NextAttemptAt)},
		"\t")
}

func minuteCell(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.Format("2006-01-02 15:04 MST")
}

// describeCertificateProblem returns a paragraph on what is wrong with a certificate, or "" if nothing is.
func describeCertificateProblem(status certificates.Status) string {
	if status.Problem == "" {
		return ""
	}
	text := fmt.Sprintf("\n%s: %s\n  %s\n", status.Name, status.Problem, status.Mend)
	if status.LastError != "" {
		text += "  The last error: " + printableLine(status.LastError) + "\n"
	}
	if status.CanRetry() {
		text += "  To try again now: atajo domains retry " + status.Name + "\n"
	}
	return text
}

// printableLine puts another server's text on one line, without the characters that could control a terminal.
func printableLine(text string) string {
	return collapseSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}

type domainsRetry struct {
	Name string `arg:"" help:"The host name."`
}

func (cmd *domainsRetry) Run(ctx context.Context, c console, parent *domainsCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		if err := env.Certificates.Retry(ctx, env.principal, cmd.Name); err != nil {
			return err
		}
		return env.printResult(jsonObject{"retried": cmd.Name},
			"A running server now orders a certificate for %s. To see the result: atajo domains certificates", cmd.Name)
	})
}
