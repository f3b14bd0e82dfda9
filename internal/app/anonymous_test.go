package app

import (
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/core/visitor"
	"atajo/internal/testutil/servicetest"
)

func TestAnonymousServerWarnsUnlessItsProxiesAreNamed(t *testing.T) {
	t.Parallel()
	for _, proxies := range []visitor.Proxies{nil, {netip.MustParsePrefix("127.0.0.1/32")}} {
		file, err := os.Create(filepath.Join(t.TempDir(), "log"))
		servicetest.Check(t, err)
		config := newConfig(t)
		config.Log = slog.New(slog.NewTextHandler(file, nil))
		config.AllowAnonymous = true
		config.TrustedProxies = proxies
		startServer(t, config).stop()
		servicetest.Check(t, file.Close())

		log, err := os.ReadFile(file.Name())
		servicetest.Check(t, err)
		if warned := strings.Contains(string(log), "without --trusted-proxies"); warned != (proxies == nil) {
			t.Errorf("with the proxies %v, the log is:\n%s", proxies, log)
		}
	}
}
