//go:build linux

package scenarios

import (
	"context"
	"time"

	"atajo/bench/harness"
)

// Scenario measures one thing and reports it.
type Scenario struct {
	// Name selects the scenario on the command line.
	Name string
	// Title is the scenario's heading in the report.
	Title string

	run func(context.Context, *Runner) error
}

// Default returns the scenarios that run when the command line names none, in running order.
func Default() []Scenario {
	return []Scenario{
		{"keepalive", "Redirects over keep-alive connections", runKeepAlive},
		{"reconnect", "Redirects with a new connection for each", runReconnect},
		{"tls", "Redirects over TLS: keep-alive, HTTP/2 and new handshakes", runTLS},
		{"mixed", "Redirects with API calls on the same connections", runMixed},
		{"peak", "Redirects at a fixed rate, with creates and a dashboard user", runPeak},
		{"cold", "A cold start at a fixed rate", runCold},
		{"sparse", "Uniform visits to many more links than the cache holds, at a fixed rate", runSparse},
		{"rules", "Links with rules beside plain links", runRules},
		{"creates", "Durable creates", runCreates},
		{"pg-creates", "Durable creates on PostgreSQL", runPostgresCreates},
		{"idempotency", "Creates with an idempotency key beside those without", runIdempotency},
		{"imports", "Importing beside bare inserts", runImports},
		{"clicks", "The built-in click log: its size, filtered queries and exports", runClickLog},
		{"clickhouse", "Shipping clicks to ClickHouse after an outage", runClickHouse},
		{"node", "Redirects from a node of a cluster, over keep-alive connections", runNode},
		{"propagation", "From a disable to a 404 on another node", runPropagation},
		{"blocks", "A long blocklist: loading it, its memory, one more block, and redirects", runBlocks},
		{"tiers", "Redirects from each tier of a cluster", runTiers},
		{"outages", "Redirects while a part of the cluster hangs", runOutages},
	}
}

// Extra returns the scenarios that run only when they are named, in running order.
func Extra() []Scenario {
	return []Scenario{
		{"viral", "One viral link at a fixed rate, with creates and a dashboard user", runViral},
		{"followers", "The peak load with a reader of the feed and a webhook", runFollowers},
		{"footprint", "The room that links and clicks take", runFootprint},
		{"profile", "The profile by which the compiler optimises Atajo", runProfile},
		{"scale", "Costs as the links grow", runScale},
		{"teams", "Moving a user's links to a team, and listing them, among a million", runTeams},
		{"bulk", "Tagging, moving and deleting all links at once, beside other requests", runBulk},
		{"earlier", "Creates and redirects beside those of an earlier program", runEarlier},
	}
}

// All returns every scenario, in running order.
func All() []Scenario {
	return append(Default(), Extra()...)
}

// Config holds the settings that size the scenarios.
type Config struct {
	// TurnLength is the length of a measured turn, in whole seconds. Some scenarios use a fraction of it.
	TurnLength time.Duration
	// Links is the number of links to visit.
	Links int
	// Rate is the number of redirects a second in the fixed-rate scenarios. If it is 0, each has its own.
	Rate int
	// Release is the path of an earlier atajo program, for the scenarios mixed and earlier. It may be empty.
	Release string
	// ImportRows is the number of rows that the imports scenario imports.
	ImportRows int
	// Clicks is the number of clicks on the one link whose single clicks are queried. Other links get ten times as
	// many.
	Clicks int
	// BlockEntries is the number of entries in the list that the blocks scenario loads.
	BlockEntries int
	// Sizes are the numbers of links at which the scale scenario measures, in ascending order.
	Sizes []int
}

// Runner runs scenarios on a harness, and holds the state that they share.
type Runner struct {
	*harness.Harness
	config Config

	// Each of these is set by the first scenario that needs it.
	site    *site
	cluster *cluster
}

// NewRunner returns a runner on h. Closing h releases everything that the runner's scenarios have started.
func NewRunner(h *harness.Harness, config Config) *Runner {
	return &Runner{Harness: h, config: config}
}

// Run runs a scenario under its heading in the report. A missed target is recorded in the report and is not an error.
// An error means that the measurement itself failed.
func (r *Runner) Run(ctx context.Context, s Scenario) error {
	r.Report.BeginScenario(s.Name, s.Title)
	return s.run(ctx, r)
}

// shortTurn returns the length of a turn divided by divisor, rounded to the whole seconds that wrk requires.
func (r *Runner) shortTurn(divisor int) time.Duration {
	length := r.config.TurnLength / time.Duration(divisor)
	return max(time.Second, length.Round(time.Second))
}
