//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/testutil/servers"
)

const blocklistName = "bench"

// installation is the nodes that share one database. The first takes the API calls and the load.
type installation []*harness.Node

// startInstallation starts two nodes on a new database of a PostgreSQL server, or one on SQLite if postgresURL is
// empty. The nodes have no Redis, so the second learns of a change only when it polls, which is the slower way.
func (r *Runner) startInstallation(ctx context.Context, postgresURL string) (installation, error) {
	if postgresURL == "" {
		atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag)
		return installation{{Atajo: atajo}}, err
	}
	databaseURL, err := servers.CreateDatabase(ctx, postgresURL)
	if err != nil {
		return nil, err
	}
	var nodes installation
	for _, name := range []string{"first", "second"} {
		node, err := r.StartNode(ctx, name, databaseURL, "", harness.TrustLoopbackFlag)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func (in installation) kill() {
	for _, node := range in {
		node.Kill()
	}
}

// addLinks creates links, and has every node cache them.
func (in installation) addLinks(ctx context.Context, links []dataset.Link) ([]dataset.Link, error) {
	created, err := in[0].CreateLinks(ctx, links)
	if err != nil {
		return nil, err
	}
	for _, node := range in {
		if err := node.VerifyRedirects(ctx, node.Host, created); err != nil {
			return nil, err
		}
	}
	return created, nil
}

// addLinksTo is addLinks for a link to each of the entries, which must not be blocked yet.
func (in installation) addLinksTo(ctx context.Context, entries []dataset.BlockEntry) ([]dataset.Link, error) {
	links := make([]dataset.Link, len(entries))
	for i, entry := range entries {
		links[i].URL = entry.URL() + "/page"
	}
	return in.addLinks(ctx, links)
}

// timeLoad uploads a list, and returns the seconds until every node stops the links to some of its last entries. Those
// entries must be new.
func (in installation) timeLoad(ctx context.Context, entries []dataset.BlockEntry) (float64, error) {
	const probeCount = 20
	probes, err := in.addLinksTo(ctx, entries[len(entries)-probeCount:])
	if err != nil {
		return 0, err
	}
	text := dataset.BlocklistText(entries)

	start := time.Now()
	loaded, err := in[0].LoadBlocklist(ctx, blocklistName, text)
	if err != nil {
		return 0, err
	}
	if loaded != len(entries) {
		return 0, fmt.Errorf("the list has %d of %d entries", loaded, len(entries))
	}
	ctx, cancel := context.WithTimeout(ctx, harness.SettleTimeout)
	defer cancel()
	for _, w := range in.watchers() {
		for _, probe := range probes {
			if err := w.waitForNotFound(ctx, probe.Code); err != nil {
				return 0, err
			}
		}
	}
	return time.Since(start).Seconds(), nil
}

// timeBlocks blocks the entries one by one, each at a random phase of the nodes' polling. It returns, for each, the
// time from its sending until the last node stopped a link that it had cached.
func (r *Runner) timeBlocks(
	ctx context.Context, in installation, entries []dataset.BlockEntry,
) (load.Latencies, error) {
	links, err := in.addLinksTo(ctx, entries)
	if err != nil {
		return nil, err
	}
	rng := r.NewRand()
	watchers := in.watchers()
	slowest := make(load.Latencies, len(entries))
	for i, entry := range entries {
		time.Sleep(time.Duration(rng.Int64N(int64(feedPollInterval))))
		block := func(ctx context.Context) error { return in.block(ctx, entry) }
		if err := timeStop(ctx, block, links[i].Code, watchers); err != nil {
			return nil, fmt.Errorf("block %s: %w", entry.URL(), err)
		}
		for _, w := range watchers {
			slowest[i] = max(slowest[i], w.sinceSent[i])
		}
	}
	return slowest, nil
}

// block adds a single block.
func (in installation) block(ctx context.Context, entry dataset.BlockEntry) error {
	path := "/api/blocked-hosts"
	request := map[string]string{"host": entry.Host}
	if entry.Path != "" {
		path = "/api/blocked-urls"
		request = map[string]string{"url": entry.URL()}
	}
	return in[0].CallJSON(ctx, http.MethodPost, path, request, new(struct{}))
}

func (in installation) watchers() []*watcher {
	watchers := make([]*watcher, len(in))
	for i, node := range in {
		watchers[i] = &watcher{Node: node}
	}
	return watchers
}

// residentMiB returns the resident memory of each node, less its item of baseline if that is not nil.
func (in installation) residentMiB(baseline []float64) ([]float64, error) {
	amounts := make([]float64, len(in))
	for i, node := range in {
		resident, err := node.ResidentMiB()
		if err != nil {
			return nil, err
		}
		amounts[i] = resident
		if baseline != nil {
			amounts[i] -= baseline[i]
		}
	}
	return amounts, nil
}
