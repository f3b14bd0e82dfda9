//go:build linux

package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"atajo/bench/dataset"
	"atajo/internal/testutil/servers"
)

// WaitForClickLog waits until none of the recorded clicks is waiting to be compacted or shipped.
func (a *Atajo) WaitForClickLog(ctx context.Context) error {
	// The gauge is read from the database about once a second, so at first it may be out of date.
	const gaugeDelay = 2 * time.Second
	time.Sleep(gaugeDelay)
	return a.WaitUntil(ctx, func() error {
		metrics, err := a.ReadMetrics(ctx, MetricClickLogPending)
		if seconds := metrics[MetricClickLogPending]; err == nil && seconds > 0 {
			return fmt.Errorf("clicks have been pending for %.0f s", seconds)
		}
		return err
	})
}

// Download copies the response to a GET with the API key to w. It may take any time.
func (a *Atajo) Download(ctx context.Context, path string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+a.Addr+path, nil)
	if err != nil {
		return err
	}
	req.Host = a.Host
	req.Header.Set("Authorization", "Bearer "+a.APIKey)
	resp, err := a.Client.Transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

// CopyDatabase copies a database on SQLite, on which no server may be running.
func (h *Harness) CopyDatabase(db *dataset.Database) (*dataset.Database, error) {
	dataDir, err := h.TempDir("dataset")
	if err != nil {
		return nil, err
	}
	return &dataset.Database{DataDir: dataDir}, os.CopyFS(dataDir, os.DirFS(db.DataDir))
}

// CopyToPostgres copies a database on SQLite to a new database on a PostgreSQL server.
func (h *Harness) CopyToPostgres(
	ctx context.Context, db *dataset.Database, serverURL string,
) (*dataset.Database, error) {
	dataDir, err := h.TempDir("dataset")
	if err != nil {
		return nil, err
	}
	url, err := servers.CreateDatabase(ctx, serverURL)
	if err != nil {
		return nil, err
	}
	target := &dataset.Database{DataDir: dataDir, PostgresURL: url}
	return target, db.CopyTo(ctx, target)
}
