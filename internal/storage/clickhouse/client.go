package clickhouse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// defaultMaxQueryBytes is ClickHouse's default for max_query_size.
	defaultMaxQueryBytes = 256 << 10
	// maxErrorBytes is how much of a failed response is read.
	maxErrorBytes = 16 << 10
	// idleTimeout is shorter than the 3 seconds after which older servers close an idle connection.
	idleTimeout        = 2 * time.Second
	maxIdleConnections = 16
)

// Client sends statements to one database. It is safe for concurrent use.
type Client struct {
	url    URL
	http   *http.Client
	health health
}

// NewClient returns a Client, without connecting.
func NewClient(u URL) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	transport.IdleConnTimeout = idleTimeout
	transport.MaxIdleConnsPerHost = maxIdleConnections
	c := &Client{url: u, http: &http.Client{
		Transport: transport,
		// A redirect would turn a POST into a GET, whose success would pass for that of the statement.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	c.health.ping = c.ping
	return c
}

// statement is one request.
type statement struct {
	// sql has no SETTINGS clause and no FORMAT clause.
	sql string
	// parameters holds the text for each {name:Type} in sql.
	parameters map[string]string
	// settings are written as in a SETTINGS clause.
	settings []string
	// format is that of the result, or of data. It is empty if there is neither.
	format string
	// data holds the rows of an INSERT.
	data []byte
}

// encode returns the query string and the body of the statement's request.
func (s statement) encode() (url.Values, []byte) {
	fields := url.Values{}
	for name, value := range s.parameters {
		fields.Set("param_"+name, value)
	}
	settings := s.settings
	if len(s.sql) > defaultMaxQueryBytes/2 {
		// A server takes this setting only from the URL, and the embedded engine only from the clause.
		limit := strconv.Itoa(len(s.sql) + defaultMaxQueryBytes)
		fields.Set("max_query_size", limit)
		settings = append([]string{"max_query_size = " + limit}, settings...)
	}

	sql := s.sql
	if len(settings) > 0 {
		sql += " SETTINGS " + strings.Join(settings, ", ")
	}
	if s.format != "" {
		sql += " FORMAT " + s.format
	}
	if s.data == nil {
		return fields, []byte(sql)
	}
	fields.Set("query", sql)
	return fields, s.data
}

// send sends a statement, and returns the body of a response with the status 200. The statement may still fail, and
// ClickHouse then appends the exception to that body.
func (c *Client) send(ctx context.Context, s statement) (io.ReadCloser, error) {
	fields, body := s.encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.root(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = fields.Encode()
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	// Every statement may be repeated. This header is not sent, but lets net/http retry on a stale connection.
	request.Header["Idempotency-Key"] = nil
	if c.url.user != nil {
		password, _ := c.url.user.Password()
		request.SetBasicAuth(c.url.user.Username(), password)
	}

	response, err := c.do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status alone will do.
	if e := findException(text); e != nil {
		return nil, e
	}
	return nil, fmt.Errorf("%s answered with the status %d", c.url.root(), response.StatusCode)
}

// do sends a request. Its error leaves out the query string, which holds users' values.
func (c *Client) do(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("reach %s: %w", c.url.root(), failure.Err)
	}
	return response, err
}

// exec runs a statement that has no result.
func (c *Client) exec(ctx context.Context, s statement) error {
	body, err := c.send(ctx, s)
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxErrorBytes))
	if e := findException(text); e != nil {
		return e
	}
	if err == nil && len(bytes.TrimSpace(text)) > 0 {
		return fmt.Errorf("%s does not answer as ClickHouse does", c.url.root())
	}
	return err
}

// ping returns nil if the server answers at all. Unlike a query, it needs none of the server's slots.
func (c *Client) ping(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url.root()+"ping", nil)
	if err != nil {
		return err
	}
	response, err := c.do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, maxErrorBytes))
	return err
}
