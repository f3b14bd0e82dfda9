//go:build linux

package scenarios

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// reachableTargets is the number of URLs that the generated visitors can be sent to by a link with sampleRules: those
// of the last two rules, and the link's own.
const reachableTargets = 3

// sampleRules returns a rule for each kind of condition. Generated visitors match only the last two, so every visit
// evaluates at least three rules.
func sampleRules(url string) []dataset.Rule {
	return []dataset.Rule{
		{If: map[string][]string{"country": {"DE", "AT", "CH"}}, URL: url + "#de"},
		{If: map[string][]string{"language": {"fr", "pt-BR"}}, URL: url + "#fr"},
		{If: map[string][]string{"system": {"iOS"}}, URL: url + "#ios"},
		{If: map[string][]string{"device": {"mobile", "tablet"}}, URL: url + "#mobile"},
	}
}

// runRules compares redirects of links that have rules with redirects of as many plain links. It starts a server of its
// own, so that it does not affect the cache and the memory that other scenarios measure.
func runRules(ctx context.Context, r *Runner) error {
	atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag, "--country-header", "CF-IPCountry")
	if err != nil {
		return err
	}
	defer atajo.Kill()
	ruleLinks, plainLinks, err := r.createRuleAndPlainLinks(ctx, atajo)
	if err != nil {
		return err
	}
	headers := []string{load.KeepAlive, "CF-IPCountry: US"}
	ruleVisits, err := r.zipfScript(atajo.Host, ruleLinks, headers...)
	if err != nil {
		return err
	}
	plainVisits, err := r.zipfScript(atajo.Host, plainLinks, headers...)
	if err != nil {
		return err
	}

	// Both sides use one server, so freezing it would not keep their deferred work apart. It is run as a node
	// instead, which records the clicks of each turn before the next begins.
	node := &harness.Node{Atajo: atajo}
	results, err := r.Compare(r.shortTurn(3),
		r.nodeSide(ctx, "rules", node, ruleVisits),
		r.nodeSide(ctx, "plain", node, plainVisits),
	)
	if err != nil {
		return err
	}
	withRules := results[0]
	plain := results[1]

	clicks, err := harness.AuditClicks(ctx, harness.ClickAudit{}, atajo)
	if err != nil {
		return err
	}
	reached, err := countTargetsReached(ctx, atajo)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("rules", "plain")
	printRedirectRows(report, withRules, plain)
	report.Row("rate against plain links'", "%.2f", medianRatio(harness.Sample.Rate, withRules, plain))
	report.BlankLine()
	report.CheckEqual("targets that the top link's rules gave", reached, reachableTargets)
	report.CheckNoFailures("Atajo's", withRules, plain)
	clicks.Check(report)
	return nil
}

// createRuleAndPlainLinks creates two sets of links, each a tenth of Config.Links, and visits every link once.
func (r *Runner) createRuleAndPlainLinks(
	ctx context.Context, atajo *harness.Atajo,
) (withRules, plain []dataset.Link, err error) {
	count := max(1, r.config.Links/10)
	links := dataset.RandomLinks(r.NewRand(), 2*count)
	for i := range count {
		links[i].Rules = sampleRules(links[i].URL)
	}
	created, err := atajo.CreateLinks(ctx, links)
	if err != nil {
		return nil, nil, err
	}
	if err := atajo.VerifyRedirects(ctx, atajo.Host, created); err != nil {
		return nil, nil, err
	}
	r.Report.Printf("  Created %d links with %d rules each, and as many plain ones.", count, len(links[0].Rules))
	return created[:count], created[count:], nil
}

// countTargetsReached returns how many target URLs the statistics show for the most clicked link that has rules. This
// is the evidence that the rules were applied, because wrk does not look at where it is redirected.
func countTargetsReached(ctx context.Context, atajo *harness.Atajo) (int64, error) {
	var top struct{ Items []dataset.Link }
	if err := atajo.CallJSON(ctx, http.MethodGet, "/api/links?sort=clicks", nil, &top); err != nil {
		return 0, err
	}
	i := slices.IndexFunc(top.Items, func(link dataset.Link) bool { return len(link.Rules) > 0 })
	if i < 0 {
		return 0, errors.New("none of the most clicked links has rules")
	}
	var stats struct{ Targets []struct{} }
	err := atajo.CallJSON(ctx, http.MethodGet, "/api/links/"+top.Items[i].Code+"/stats", nil, &stats)
	return int64(len(stats.Targets)), err
}
