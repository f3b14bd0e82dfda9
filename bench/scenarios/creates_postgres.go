//go:build linux

package scenarios

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"atajo/bench/dataset"
	"atajo/bench/harness"
)

// runPostgresCreates compares the rate of POST /api/links on PostgreSQL with the rate of single-row commits over as
// many connections, which is the most that a server could reach with one INSERT for each link. Both begin empty.
func runPostgresCreates(ctx context.Context, r *Runner) error {
	services, err := r.SharedServices(ctx)
	if err != nil {
		return err
	}
	databaseURL, err := createDatabase(ctx, services.Postgres.URL, "creates")
	if err != nil {
		return err
	}
	node, err := r.StartNode(ctx, "creating", databaseURL, "")
	if err != nil {
		return err
	}
	defer node.Kill()
	links := r.linksToCreate()
	creates, err := r.createScript(node.Atajo, links)
	if err != nil {
		return err
	}
	baseline := postgresBaseline{url: databaseURL, core: r.ServerCore, links: links}
	if err := baseline.createTable(ctx); err != nil {
		return fmt.Errorf("set up the bare table: %w", err)
	}

	results, err := r.Compare(r.shortTurn(2),
		r.nodeSide(ctx, "Atajo", node, creates),
		baseline.side(ctx, "bare", r.Connections),
		baseline.side(ctx, "1 client", 1),
	)
	if err != nil {
		return err
	}
	atajo := results[0]
	bare := results[1]
	serial := results[2]

	stored, _, err := node.CountStored(ctx)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("Atajo", "bare", "1 client")
	report.Medians("durable rows a second", "%.0f", harness.Sample.Rate, atajo, bare, serial)
	printCostRows(report, atajo)
	report.BlankLine()
	report.CheckAtLeast("rate against bare commits", medianRatio(harness.Sample.Rate, atajo, bare), minCreateRatio)
	report.CheckNoFailures("Atajo's", atajo)
	report.CheckBetween("links stored", stored, node.Answered, node.Answered+node.Abandoned)
	return nil
}

// createDatabase adds an empty database to the PostgreSQL server at serverURL, and returns the new database's URL.
func createDatabase(ctx context.Context, serverURL, name string) (string, error) {
	databaseURL, err := url.Parse(serverURL)
	if err != nil {
		return "", err
	}
	databaseURL.Path = name
	return databaseURL.String(), execOnPostgres(ctx, serverURL, "CREATE DATABASE "+name)
}

// execOnPostgres runs one statement on a connection of its own.
func execOnPostgres(ctx context.Context, databaseURL, statement string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// postgresBaseline is the baseline for creates on PostgreSQL. Each of its connections commits one row at a time to the
// smallest table that can hold links, with the same driver, server and durability as Atajo.
type postgresBaseline struct {
	url   string
	core  int            // where the clients run
	links []dataset.Link // supply the URLs of the rows, in rotation
}

func (b postgresBaseline) createTable(ctx context.Context) error {
	return execOnPostgres(ctx, b.url, `
		CREATE TABLE bare_links (
			id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code text NOT NULL UNIQUE, url text NOT NULL
		)`)
}

// side returns a side that commits over the given number of connections. They are open only during its turns, so that
// they leave the server's connection slots to the other sides.
func (b postgresBaseline) side(ctx context.Context, name string, connections int) harness.Side {
	run := func(turn harness.Turn) (harness.Sample, error) {
		conns := make([]*pgx.Conn, connections)
		for i := range conns {
			conn, err := pgx.Connect(ctx, b.url)
			if err != nil {
				return harness.Sample{}, err
			}
			defer conn.Close(ctx)
			// The first commit prepares the statement and fills the caches of the new session, so it is not timed.
			if err := b.commit(conn, 0); err != nil {
				return harness.Sample{}, err
			}
			conns[i] = conn
		}
		return b.run(ctx, conns, turn.Length)
	}
	return harness.Side{Name: name, Run: run}
}

// run commits on all connections at once for the length of a turn. Each commit counts as a response in the sample.
func (b postgresBaseline) run(ctx context.Context, conns []*pgx.Conn, length time.Duration) (harness.Sample, error) {
	var sample harness.Sample
	err := harness.WithProcessPinned(b.core, func() error {
		var commits atomic.Int64
		clients, ctx := errgroup.WithContext(ctx)
		start := time.Now()
		for _, conn := range conns {
			clients.Go(func() error {
				for time.Since(start) < length && ctx.Err() == nil {
					if err := b.commit(conn, commits.Add(1)); err != nil {
						return err
					}
				}
				return ctx.Err()
			})
		}
		err := clients.Wait()
		sample.Elapsed = time.Since(start)
		sample.Responses = commits.Load()
		return err
	})
	return sample, err
}

// commit stores the nth row. The driver prepares the statement once for each connection.
func (b postgresBaseline) commit(conn *pgx.Conn, n int64) error {
	// Codes are random, as Atajo's are, and long enough never to repeat in practice.
	const codeLength = 12
	const insert = `INSERT INTO bare_links (code, url) VALUES ($1, $2)`

	link := b.links[n%int64(len(b.links))]
	// The context cannot be cancelled, because watching one that can would slow the baseline down.
	if _, err := conn.Exec(context.Background(), insert, rand.Text()[:codeLength], link.URL); err != nil {
		return fmt.Errorf("bare commit: %w", err)
	}
	return nil
}
