//go:build linux

package scenarios

import (
	"context"
	"errors"
	"fmt"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// singleVisitorVisitCount is the length of the sequences of visits over HTTP/2 and with new handshakes.
const singleVisitorVisitCount = 100_000

// runTLS compares the highest rates of redirects of Atajo and nginx over TLS: on keep-alive connections, over HTTP/2,
// and with a full handshake for each visit.
func runTLS(ctx context.Context, r *Runner) error {
	certificate, err := r.NewCertificate()
	if err != nil {
		return err
	}
	s, err := r.newTLSSite(ctx, certificate)
	if err != nil {
		return err
	}
	defer s.atajo.Kill()
	defer s.nginx.Kill()
	if err := r.compareTLSKeepAlive(ctx, s); err != nil {
		return err
	}

	order := load.Zipf(r.NewRand(), len(s.links), singleVisitorVisitCount)
	dir, err := r.TempDir("load")
	if err != nil {
		return err
	}
	h2Visits, err := load.WriteH2Visits(dir, s.atajo.Host, s.links, order)
	if err != nil {
		return err
	}
	err = r.compareWithoutTarget(s, "HTTP/2", func(server *harness.Server, turn harness.Turn) (harness.Sample, error) {
		return r.RunH2Load(ctx, server, h2Visits, turn)
	})
	if err != nil {
		return err
	}

	handshakes := load.NewHandshakes(certificate.ClientConfig(), s.atajo.Host, s.links, order)
	sendHandshakes := func(server *harness.Server, turn harness.Turn) (harness.Sample, error) {
		return r.RunHandshakes(ctx, server, handshakes, turn)
	}
	if err := r.compareWithoutTarget(s, "A full handshake for each visit", sendHandshakes); err != nil {
		return err
	}

	clicks, err := harness.AuditFrozen(ctx, harness.ClickAudit{}, s.atajo)
	if err != nil {
		return err
	}
	clicks.Check(r.Report)
	return nil
}

// newTLSSite returns a site whose servers have the same certificate, and negotiate the same version and algorithms.
func (r *Runner) newTLSSite(ctx context.Context, certificate harness.Certificate) (*site, error) {
	atajo, err := r.StartAtajoWithTLS(ctx, certificate)
	if err != nil {
		return nil, err
	}
	s, err := r.newSite(ctx, atajo, func(ctx context.Context, links []dataset.Link) (*harness.Nginx, error) {
		return r.StartNginxWithTLS(ctx, links, certificate)
	})
	if err != nil {
		return nil, err
	}
	byAtajo, atajoErr := s.atajo.VerifyTLS(ctx, certificate, s.links[0])
	byNginx, nginxErr := s.nginx.VerifyTLS(ctx, certificate, s.links[0])
	if err := errors.Join(atajoErr, nginxErr); err != nil {
		return nil, err
	}
	if byAtajo != byNginx {
		return nil, fmt.Errorf("the servers cannot be compared: Atajo negotiates %s, and nginx %s", byAtajo, byNginx)
	}
	r.Report.Printf("  Both have one ECDSA P-256 certificate, and negotiate %s.", byAtajo)
	return s, nil
}

// compareTLSKeepAlive sends the visits of runKeepAlive over TLS.
func (r *Runner) compareTLSKeepAlive(ctx context.Context, s *site) error {
	visits, err := r.zipfScript(s.atajo.Host, s.links, load.KeepAlive)
	if err != nil {
		return err
	}
	visits.OverTLS = true
	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunWrk(ctx, &s.atajo.Server, visits, turn)
	}
	r.Report.BlankLine()
	r.Report.Printf("  HTTP/1.1 over keep-alive connections:")
	atajo, nginx, err := r.compareRedirects(ctx, s, runAtajo, r.nginxWrkSide(ctx, s.nginx, visits))
	if err != nil {
		return err
	}
	r.Report.CheckAtLeast("rate against nginx's", medianRatio(harness.Sample.Rate, atajo, nginx), minTLSRatio)
	return nil
}

// compareWithoutTarget gives both servers turns of half the usual length, and prints their rates and CPU times.
func (r *Runner) compareWithoutTarget(
	s *site, title string, send func(*harness.Server, harness.Turn) (harness.Sample, error),
) error {
	report := r.Report
	report.BlankLine()
	report.Printf("  %s:", title)
	runAtajo := func(turn harness.Turn) (harness.Sample, error) { return send(&s.atajo.Server, turn) }
	nginxTurns := nginxSide(s.nginx, func(turn harness.Turn) (harness.Sample, error) {
		return send(&s.nginx.Server, turn)
	})
	nginxTurns.IsNoisy = nil // These generators report no latency to judge a round by.
	results, err := r.Compare(r.shortTurn(2), harness.Side{Name: "Atajo", Run: runAtajo}, nginxTurns)
	if err != nil {
		return err
	}
	atajo := results[0]
	nginx := results[1]

	report.Header("Atajo", "nginx")
	report.Medians("redirects a second", "%.0f", harness.Sample.Rate, atajo, nginx)
	report.Medians("CPU for each, µs", "%.1f", harness.Sample.CPUMicros, atajo, nginx)
	report.Medians("server's core busy", "%.0f%%", harness.Sample.ServerBusy, atajo, nginx)
	report.Medians("generator's core busy", "%.0f%%", harness.Sample.GeneratorBusy, atajo, nginx)
	report.Row("rate against nginx's", "%.2f", medianRatio(harness.Sample.Rate, atajo, nginx))
	printRatioByCPU(report, atajo, nginx)
	report.BlankLine()
	report.CheckNoFailures("Atajo's", atajo)
	report.CheckNoFailures("nginx's", nginx)
	return nil
}
