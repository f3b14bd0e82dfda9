//go:build unix

package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

// clickHouseVariable names the environment variable that may hold the URL of a real ClickHouse server, whose user may
// create and drop databases.
const clickHouseVariable = "ATAJO_TEST_CLICKHOUSE"

// A ClickHouseServer is ClickHouse's engine behind scripts/servers/clickhouse_server.py.
type ClickHouseServer struct {
	*Server
	// URL includes the password, and names a database that does not exist yet.
	URL string
}

// StartClickHouse starts a server.
func StartClickHouse(ctx context.Context) (*ClickHouseServer, error) {
	s, err := newServer("clickhouse", 1)
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	u := url.URL{Scheme: "http", User: url.UserPassword("atajo", password), Host: s.Addr, Path: "/atajo"}
	s.env = []string{"CLICKHOUSE_PASSWORD=" + password}
	s.ping = func(ctx context.Context) error {
		_, err := queryClickHouse(ctx, u.String(), "SELECT 1")
		return err
	}
	if err := s.startOrClose(ctx); err != nil {
		return nil, err
	}
	return &ClickHouseServer{Server: s, URL: u.String()}, nil
}

// OwnClickHouse calls [StartClickHouse], and closes the server when the test ends.
func OwnClickHouse(t testing.TB) *ClickHouseServer {
	t.Helper()
	return own(t, postgresVariable, func() (*ClickHouseServer, error) { return StartClickHouse(t.Context()) })
}

// ClickHouse returns a URL for --clickhouse, whose database does not exist yet and is gone when the test ends. It is on
// the server that ATAJO_TEST_CLICKHOUSE names, or else on one from [OwnClickHouse].
func ClickHouse(t testing.TB) string {
	t.Helper()
	serverURL := os.Getenv(clickHouseVariable)
	if serverURL == "" {
		return OwnClickHouse(t).URL
	}
	u, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(clickHouseVariable + " is not a URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	u.Path = "/" + name
	u.RawQuery = ""
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
		defer cancel()
		if _, err := queryClickHouse(ctx, serverURL, "DROP DATABASE IF EXISTS "+name); err != nil {
			t.Error(err)
		}
	})
	return u.String()
}

// QueryClickHouse runs a statement on the server of a URL, and returns its result without the last line end. In the
// statement, $db stands for the URL's database.
func QueryClickHouse(t testing.TB, databaseURL, statement string) string {
	t.Helper()
	result, err := queryClickHouse(t.Context(), databaseURL, statement)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func queryClickHouse(ctx context.Context, databaseURL, statement string) (string, error) {
	u, err := url.Parse(databaseURL)
	if err != nil {
		return "", err
	}
	statement = strings.ReplaceAll(statement, "$db", strings.TrimPrefix(u.Path, "/"))
	u.Path = "/"
	u.RawQuery = ""
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), strings.NewReader(statement))
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", statement, body)
	}
	return strings.TrimSuffix(string(body), "\n"), err
}
