package app

import (
	"context"
	"errors"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/certificates"
)

// maxReportedCertificates is how many certificates with a problem the doctor names.
const maxReportedCertificates = 3

// servesHTTPS reports whether the server is to serve HTTPS, or did so when it last started.
func (d *doctor) servesHTTPS() bool {
	return d.config.TLS.Listen != "" || d.database != nil && d.database.ServesHTTPS
}

func (d *doctor) checkHTTPS(ctx context.Context, f *findings) {
	if files := d.config.TLS; files.CertFile != "" {
		if _, err := certificates.LoadFiles(files.CertFile, files.KeyFile); err != nil {
			f.fault("Cannot start: %s", err)
		}
	}
	// Opening a database with an older schema would migrate it.
	if d.database == nil || !d.database.ServesHTTPS || d.database.Schema != d.database.LatestSchema {
		f.note("The server has not served it yet; check again while the server is running")
		return
	}
	d.checkCertificates(ctx, f)
}

func (d *doctor) checkCertificates(ctx context.Context, f *findings) {
	statuses, err := d.readCertificates(ctx)
	if err != nil {
		f.fault("Cannot read the certificates: %s", err)
		return
	}
	var faulty []certificates.Status
	var valid, pending, unsupported int
	for _, status := range statuses {
		switch {
		case status.State == certificates.StatePending:
			pending++
		case status.State == certificates.StateUnsupported:
			unsupported++
		case status.IsWWW && status.State == certificates.StateFailed:
			// Any visitor can ask for a www., which the domain's owner may never have meant to serve.
		case status.Problem != "":
			faulty = append(faulty, status)
		default:
			valid++
		}
	}

	f.describe("Certificates in good order: %d of %d", valid, valid+pending+unsupported+len(faulty))
	for _, status := range faulty[:min(len(faulty), maxReportedCertificates)] {
		f.fault("%s", describeFaultyCertificate(status))
	}
	if len(faulty) > maxReportedCertificates {
		f.fault(`For the other %d, run "atajo domains certificates"`, len(faulty)-maxReportedCertificates)
	}
	if pending > 0 {
		f.note("%d not issued yet; check again while the server is running", pending)
	}
	if unsupported > 0 {
		f.note(`%d cannot have one, and work only over HTTP; "atajo domains certificates" says why`, unsupported)
	}
}

func (d *doctor) readCertificates(ctx context.Context) ([]certificates.Status, error) {
	services, err := Open(ctx, d.config.Storage)
	if err != nil {
		return nil, err
	}
	statuses, err := services.Certificates.Statuses(ctx, auth.Operator(auth.Account{}))
	return statuses, errors.Join(err, services.Close())
}

func describeFaultyCertificate(status certificates.Status) string {
	state := string(status.State)
	if !status.ExpiresAt.IsZero() {
		state += ", until " + status.ExpiresAt.UTC().Format(time.DateOnly)
	}
	return status.Name + " (" + state + "): " + status.Problem + " " + strings.TrimSuffix(status.Mend, ".")
}
