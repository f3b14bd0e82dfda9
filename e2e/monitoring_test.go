package e2e

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"atajo/internal/testutil/acmetest"
	"atajo/internal/testutil/servers"
)

// selectorPattern matches a metric's name in an expression, with any matchers of labels.
var selectorPattern = regexp.MustCompile(`\b(?:(?:atajo|process)_\w+|up\b)(?:\{[^}]*\})?`)

type alertRule struct {
	Alert       string
	Expr        string
	Labels      map[string]string
	Annotations map[string]string
}

func readAlerts(t *testing.T) []alertRule {
	var file struct{ Groups []struct{ Rules []alertRule } }
	must(t, yaml.Unmarshal([]byte(readFile(t, alertsFile)), &file))
	var rules []alertRule
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

func TestAlertsDashboardAndDocsMatchWhatAServerExports(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	c := newCluster(t, servers.Postgres(t), topic.flags()...)
	n := c.start(redisFlags(servers.Redis(t))...)
	atStart := n.metrics()

	code := n.admin.create(nil).Code
	n.visit(code).expect(302)
	n.visitor().get("/-/sign-in").expect(200)
	var inUse map[string]float64
	eventually(t, "the node is healthy and idle", func() bool {
		inUse = n.metrics()
		return inUse["atajo_clicks_recorded_total"] == 1 && inUse["atajo_kafka_consumer_up"] == 1 &&
			inUse["atajo_kafka_lag_batches"] == 0 && inUse["atajo_kafka_delay_seconds"] < 10 &&
			inUse["atajo_redis_up"] == 1 && inUse["atajo_rate_limits_shared"] == 1 &&
			inUse["atajo_database_writable"] == 1 && inUse["atajo_feed_age_seconds"] < 10
	})

	certificateSamples := sampleCertificateMetrics(t)
	maps.Copy(atStart, certificateSamples)
	maps.Copy(inUse, certificateSamples)

	t.Run("docs", func(t *testing.T) { testDocumentedMetrics(t, inUse) })
	t.Run("alerts", func(t *testing.T) { testAlerts(t, historyOf(atStart, atStart), historyOf(inUse, inUse)) })
	t.Run("dashboard", func(t *testing.T) { testGrafanaDashboard(t, historyOf(atStart, inUse)) })

	worker := newNode(newStorageOn(t, c.database))
	args := slices.Concat([]string{"worker", "--ops-listen", "127.0.0.1:0"}, worker.storage.flags(), topic.flags())
	worker.process = startCommand(t, args...)
	worker.http = n.http
	eventually(t, "the worker has started", func() bool {
		worker.opsAddress = worker.findInOutput(`http://([^\s"]+)/metrics`)
		return worker.opsAddress != ""
	})
	contains(t, "a worker's metrics", strings.Join(slices.Collect(maps.Keys(worker.metrics())), " "),
		"atajo_build_info{version=", "atajo_database_writable", "atajo_database_pool_waits_total{pool=",
		"atajo_kafka_lag_batches")
}

// sampleCertificateMetrics returns the samples that only a node with HTTPS has, as of its start.
func sampleCertificateMetrics(t *testing.T) map[string]float64 {
	folder, _ := acmetest.WriteOwn(t, time.Now().Add(longLifetime), "sho.example")
	samples := startNode(t, ownCertificateFlags(folder)...).metrics()
	maps.DeleteFunc(samples, func(series string, _ float64) bool {
		return !strings.HasPrefix(series, "atajo_certificate_")
	})
	return samples
}

// testDocumentedMetrics checks that the docs list exactly the exported metrics, each with its labels.
func testDocumentedMetrics(t *testing.T, samples map[string]float64) {
	histogramSuffix := regexp.MustCompile(`_(bucket|count|sum)$`)
	exported := map[string]bool{}
	for series := range samples {
		name := histogramSuffix.ReplaceAllString(metricName(series), "")
		labels := slices.DeleteFunc(allGroups(`[{,](\w+)="`, series), func(label string) bool { return label == "le" })
		if len(labels) > 0 {
			name += "{" + strings.Join(labels, ",") + "}"
		}
		if strings.HasPrefix(name, "atajo_") {
			exported[name] = true
		}
	}
	for _, name := range allGroups("(?m)^\\| `(atajo_[^`]+)` \\|", readFile(t, "../docs/monitoring.md")) {
		equal(t, "is exported: "+name, exported[name], true)
		delete(exported, name)
	}
	equal(t, "the metrics that the docs lack", slices.Sorted(maps.Keys(exported)), nil)
}

// testAlerts checks that each alert has its series from a server's start, and fires for its own fault and no other.
func testAlerts(t *testing.T, atStart, healthy history) {
	zero := rising(0, 0)
	one := rising(1, 0)
	growing := rising(0, 1)
	faults := map[string]history{
		"AtajoDown":            {"up": zero},
		"AtajoVisitsFailing":   {`atajo_request_failures_total{kind="visit"}`: growing},
		"AtajoWritesFailing":   {`atajo_request_failures_total{kind="write"}`: growing},
		"AtajoReadsFailing":    {`atajo_request_failures_total{kind="read"}`: growing},
		"AtajoOverloaded":      {`atajo_request_failures_total{kind="other"}`: growing},
		"AtajoLookupsShed":     {`atajo_lookups_shed_total{limit="node"}`: growing},
		"AtajoLogLinesDropped": {"atajo_log_lines_dropped_total": growing},

		"AtajoCertificateExpiring": {expiryMetric("sho.example"): rising(6*24*60*60, 0)},

		"AtajoDatabaseDown":          {"atajo_database_up": zero, "atajo_database_writable": zero},
		"AtajoDatabaseReadOnly":      {"atajo_database_writable": zero},
		"AtajoDatabaseIsStandby":     {"atajo_database_standby": one, "atajo_database_writable": zero},
		"AtajoDatabasePoolExhausted": {`atajo_database_pool_wait_seconds_total{pool="writes"}`: rising(0, 120)},
		"AtajoEditsNotArriving":      {"atajo_feed_age_seconds": rising(0, 60)},

		"AtajoClicksDropped":            {"atajo_clicks_dropped_total": growing},
		"AtajoClicksNotRecorded":        {"atajo_spool_bytes": rising(0, 1000)},
		"AtajoSpoolBacklog":             {"atajo_spool_bytes": rising(200e6, 0)},
		"AtajoClickLogBehind":           {"atajo_click_log_pending_seconds": rising(0, 60)},
		"AtajoSpoolFailing":             {"atajo_spool_errors_total": growing},
		"AtajoSpoolDamaged":             {"atajo_spool_damaged_files_total": growing},
		"AtajoClickBatchesDeadLettered": {"atajo_click_batches_set_aside_total": growing},

		"AtajoKafkaConsumerDown":   {"atajo_kafka_consumer_up": zero, "atajo_kafka_delay_seconds": rising(0, 60)},
		"AtajoKafkaLagging":        {"atajo_kafka_delay_seconds": rising(0, 60)},
		"AtajoRedisDown":           {"atajo_redis_up": zero, "atajo_rate_limits_shared": zero},
		"AtajoRateLimitsNotShared": {"atajo_rate_limits_shared": zero},
	}
	maps.DeleteFunc(healthy, func(series, _ string) bool { return strings.Contains(series, "_duration_") })
	withFault := func(name string, fault history) *promCase {
		h := maps.Clone(healthy)
		maps.Copy(h, fault)
		equal(t, name+": the number of series", len(h), len(healthy))
		return newPromCase(name, h)
	}

	started := newPromCase("just started", atStart)
	cases := []*promCase{
		started,
		withFault("healthy", nil).expectAlerts(),
		withFault("one failure", history{`atajo_request_failures_total{kind="write"}`: "0+0x5 1+0x14"}).expectAlerts(),
	}
	docs := readFile(t, "../docs/monitoring.md")
	for _, rule := range readAlerts(t) {
		if rule.Labels["severity"] == "" || rule.Annotations["summary"] == "" || rule.Annotations["description"] == "" {
			t.Errorf("%s needs a severity, a summary and a description", rule.Alert)
		}
		contains(t, "the docs", docs, "`"+rule.Alert+"`")
		expectLabels(t, atStart, rule.Expr, allGroups(`\$labels\.(\w+)`, rule.Annotations["summary"]))
		for _, selector := range selectorPattern.FindAllString(rule.Expr, -1) {
			started.expectData(selector)
		}
		cases = append(cases, withFault(rule.Alert, faults[rule.Alert]).expectAlerts(rule.Alert))
	}
	runPromCases(t, cases...)
}

// testGrafanaDashboard checks that every query of the dashboard has data.
func testGrafanaDashboard(t *testing.T, h history) {
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
		Templating struct{ List []struct{ Query string } }
	}
	must(t, json.Unmarshal([]byte(readFile(t, "../deploy/grafana/atajo.json")), &dashboard))
	variables := strings.NewReplacer("$job", "atajo", "$instance", ".+", "$__rate_interval", "5m")

	c := newPromCase("the dashboard", h)
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			c.expectData(variables.Replace(target.Expr))
			expectLabels(t, h, target.Expr, allGroups(`\{\{(\w+)\}\}`, target.LegendFormat))
		}
	}
	for _, variable := range dashboard.Templating.List {
		for _, selector := range selectorPattern.FindAllString(variable.Query, -1) {
			c.expectData(variables.Replace(selector))
		}
	}
	runPromCases(t, c)
}

// expectLabels checks that the metrics in an expression have the labels by which it groups, and the shown ones.
func expectLabels(t *testing.T, h history, expr string, shown []string) {
	t.Helper()
	grouping := strings.Join(allGroups(`(?:by|on|ignoring) \(([^)]*)\)`, expr), " ")
	for _, label := range slices.Concat(shown, allGroups(`(\w+)`, grouping)) {
		exists := label == "job" || label == "instance"
		for series := range h {
			exists = exists || strings.Contains(expr, metricName(series)) && strings.Contains(series, label+`="`)
		}
		if !exists {
			t.Errorf("no metric has the label %s in: %s", label, expr)
		}
	}
}

// allGroups returns the first capture group of each match of a pattern in text.
func allGroups(pattern, text string) []string {
	var groups []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}
