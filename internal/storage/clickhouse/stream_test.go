package clickhouse_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/storage/clickhouse"
)

// editResults returns the URL of a proxy that changes the body of each response, and frames the result as a whole one.
func editResults(t *testing.T, databaseURL string, edit func(body []byte) []byte) string {
	t.Helper()
	u, err := url.Parse(databaseURL)
	check(t, err)
	server := &url.URL{Scheme: u.Scheme, Host: u.Host}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) },
		ModifyResponse: func(response *http.Response) error {
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(edit(body)))
			response.Header.Del("Content-Length")
			return err
		},
	})
	t.Cleanup(proxy.Close)
	u.Scheme = "http"
	u.Host = proxy.Listener.Addr().String()
	return u.String()
}

func testDamagedResults(t *testing.T, databaseURL string) {
	createTable(t, databaseURL, "damaged", 3, func(int, *click.Event) {})
	const timeout = "Code: 159. DB::Exception: Timeout exceeded. (TIMEOUT_EXCEEDED)\n"
	for name, test := range map[string]struct {
		// drop is how many bytes are taken from the end, before suffix is added.
		drop   int
		suffix string
		want   error
	}{
		"cut after a row":            {drop: len("end\n"), want: clickhouse.ErrDown},
		"cut within a row":           {drop: 6, want: clickhouse.ErrDown},
		"exception after a row":      {drop: len("end\n"), suffix: timeout, want: clickhouse.ErrTooSlow},
		"exception within a row":     {drop: 6, suffix: timeout, want: clickhouse.ErrTooSlow},
		"exception after the marker": {suffix: timeout, want: clickhouse.ErrTooSlow},
		"exception with a tag": {
			drop: len("end\n"), suffix: "\r\n__exception__\r\ntag\r\n" + timeout, want: clickhouse.ErrTooSlow,
		},
	} {
		proxyURL := editResults(t, databaseURL, func(body []byte) []byte {
			return append(body[:max(len(body)-test.drop, 0)], test.suffix...)
		})
		table := openTable(t, proxyURL, "damaged")
		if _, err := table.Summarize(t.Context(), everything()); !errors.Is(err, test.want) {
			t.Errorf("%s: the error of a summary is %v; want %v", name, err, test.want)
		}
	}

	failsLate := editResults(t, databaseURL, func(body []byte) []byte { return append(body, timeout...) })
	var rows clickhouse.Rows
	rows.Add(new(click.Event), 1)
	if err := openTable(t, failsLate, "damaged").Insert(t.Context(), &rows); err == nil {
		t.Error("an insert that fails after the status 200 has no error")
	}
}

func testResumedExport(t *testing.T, databaseURL string) {
	const clicks = 5000
	// Some clicks share a microsecond, so that a cut may fall between them.
	createTable(t, databaseURL, "resumed", clicks, func(i int, e *click.Event) {
		e.ID = click.EventID{Micros: 1e15 + int64(i/7)*1e9, Nonce: uint64(i)}
	})
	export := func(edit func([]byte) []byte) (nonces []int, err error) {
		table := openTable(t, editResults(t, databaseURL, edit), "resumed")
		err = table.Export(t.Context(), everything(), func(page []*click.Event) error {
			for _, e := range page {
				nonces = append(nonces, int(e.ID.Nonce))
			}
			return nil
		})
		return nonces, err
	}

	nonces, err := export(func(body []byte) []byte { return body[:min(len(body), 80_000)] })
	check(t, err)
	slices.Reverse(nonces)
	if len(nonces) != clicks || !slices.IsSorted(nonces) || len(slices.Compact(nonces)) != clicks {
		t.Errorf("the export has %d clicks; want each of %d once, in order", len(nonces), clicks)
	}

	cutAtOnce := func(body []byte) []byte {
		if len(body) > 80_000 {
			return nil
		}
		return body
	}
	if _, err := export(cutAtOnce); !errors.Is(err, clickhouse.ErrDown) {
		t.Errorf("the error of an export that gets nowhere is %v", err)
	}
}
