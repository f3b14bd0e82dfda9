package certificates

import (
	"crypto/x509"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

func TestStateFollowsTheSourceAndTheTimeLeft(t *testing.T) {
	const name = "go.example.com"
	issued := func(daysLeft, failures int) sqldb.Certificate {
		notAfter := time.Now().AddDate(0, 0, daysLeft)
		return sqldb.Certificate{NotBefore: notAfter.AddDate(0, 0, -90), NotAfter: notAfter, Failures: failures}
	}
	public := sources{directory: DefaultDirectory}
	private := sources{directory: "https://ca.internal/directory"}
	file := sources{file: &x509.Certificate{DNSNames: []string{"*.example.com"}, NotAfter: issued(-1, 0).NotAfter}}
	for _, c := range []struct {
		sources    sources
		name       string
		row        sqldb.Certificate
		want       State
		hasProblem bool
	}{
		{name: name, row: issued(60, 0), want: StateOff},
		{sources: public, name: name, want: StatePending},
		{public, name, sqldb.Certificate{Failures: 1}, StateFailed, true},
		{public, name, issued(29, 0), StateValid, false},
		{public, name, issued(60, 1), StateValid, true},
		{public, name, issued(29, 1), StateExpiring, true},
		{public, name, issued(13, 0), StateExpiring, true},
		{public, name, issued(-1, 0), StateExpired, true},
		{sources: public, name: "go.internal", want: StateUnsupported, hasProblem: true},
		{sources: private, name: "go.internal", want: StatePending},
		{sources: private, name: "go", want: StateUnsupported, hasProblem: true},
		{sources: private, name: "192.0.2.1", want: StateUnsupported, hasProblem: true},
		{file, name, issued(60, 0), StateExpired, true},
		{file, "example.com", issued(60, 0), StateUncovered, true},
	} {
		got := c.sources.statusOf(link.Domain{Name: c.name + ":8443"}, c.name, c.row)
		if got.State != c.want || (got.Problem != "") != c.hasProblem || (got.Mend != "") != c.hasProblem {
			t.Errorf("the status is %+v, want %s, and a problem: %t", got, c.want, c.hasProblem)
		}
	}
}
