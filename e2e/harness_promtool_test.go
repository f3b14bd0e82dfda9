package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"atajo/internal/testutil/servers"
)

const (
	alertsFile = "../deploy/prometheus/alerts.yaml"
	// simulatedMinutes is how long a promCase lasts. It is longer than any alert waits.
	simulatedMinutes = 20
)

// promCase is one case for "promtool test rules". Its series have one sample a minute.
type promCase struct {
	Name     string       `yaml:"name"`
	Interval string       `yaml:"interval"`
	Series   []promSeries `yaml:"input_series"`
	Checks   []promCheck  `yaml:"promql_expr_test"`
}

type promSeries struct {
	Series string `yaml:"series"`
	Values string `yaml:"values"`
}

type promCheck struct {
	Expr    string       `yaml:"expr"`
	At      string       `yaml:"eval_time"`
	Samples []promSample `yaml:"exp_samples"`
}

type promSample struct {
	Labels string  `yaml:"labels"`
	Value  float64 `yaml:"value"`
}

// history gives the values of series over time, in promtool's notation. Its keys are those of node.metrics.
type history map[string]string

// rising returns values that begin at start, and gain step each minute.
func rising(start, step float64) string {
	return fmt.Sprintf("%f+%fx%d", start, step, simulatedMinutes)
}

// historyOf returns the history of a node that Prometheus scrapes. Each counter keeps rising as it has between two
// scrapes, and each gauge stays as the second has it.
func historyOf(before, after map[string]float64) history {
	h := history{"up": rising(1, 0)}
	for series, value := range after {
		name := metricName(series)
		isCounter := slices.ContainsFunc([]string{"_total", "_bucket", "_count", "_sum"},
			func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		switch {
		case strings.HasPrefix(name, "go_"):
		case isCounter:
			h[series] = rising(value, value-before[series])
		default:
			h[series] = rising(value, 0)
		}
	}
	return h
}

func metricName(series string) string {
	name, _, _ := strings.Cut(series, "{")
	return name
}

// newPromCase returns a case without checks. Its series get the labels that Prometheus adds.
func newPromCase(name string, h history) *promCase {
	c := &promCase{Name: name, Interval: "1m"}
	for _, series := range slices.Sorted(maps.Keys(h)) {
		name, labels, _ := strings.Cut(series, "{")
		labeled := name + `{job="atajo",instance="node",` + strings.TrimSuffix(labels, "}") + "}"
		c.Series = append(c.Series, promSeries{Series: labeled, Values: h[series]})
	}
	return c
}

// expectData expects an expression to have a result at the end.
func (c *promCase) expectData(expr string) {
	c.Checks = append(c.Checks, promCheck{
		Expr:    "count(" + expr + ") > bool 0",
		At:      fmt.Sprint(simulatedMinutes, "m"),
		Samples: []promSample{{Labels: "{}", Value: 1}},
	})
}

// expectAlerts expects the named alerts to fire, and no other.
func (c *promCase) expectAlerts(names ...string) *promCase {
	length := fmt.Sprint(simulatedMinutes, "m")
	check := promCheck{
		Expr: `group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[` + length + `]))`,
		At:   length,
	}
	for _, name := range names {
		check.Samples = append(check.Samples, promSample{Labels: fmt.Sprintf("{alertname=%q}", name), Value: 1})
	}
	c.Checks = append(c.Checks, check)
	return c
}

// runPromCases has promtool run the cases with the alerts in deploy/.
func runPromCases(t *testing.T, cases ...*promCase) {
	t.Helper()
	rules, err := filepath.Abs(alertsFile)
	must(t, err)
	text, err := yaml.Marshal(object{"rule_files": []string{rules}, "evaluation_interval": "1m", "tests": cases})
	must(t, err)
	path := filepath.Join(t.TempDir(), "cases.yaml")
	must(t, os.WriteFile(path, text, 0o600))

	p := startProcess(t, servers.Program(t, "promtool"), nil, "test", "rules", path)
	if p.wait() != 0 {
		t.Errorf("promtool:\n%s%s", p.stdout.String(), p.stderr.String())
	}
}
