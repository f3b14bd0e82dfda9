//go:build linux

package harness

import (
	"context"
	_ "embed" // for nginx.conf
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"atajo/bench/dataset"
)

//go:embed nginx.conf
var nginxConf string

// Nginx is the baseline for redirects: an nginx that serves links from a map, and writes an access log.
type Nginx struct {
	Server
	dir string
}

// StartNginx starts an nginx that redirects the links, and waits until it accepts connections.
func (h *Harness) StartNginx(ctx context.Context, links []dataset.Link) (*Nginx, error) {
	return h.startNginx(ctx, links, "")
}

// startNginx is like StartNginx, and adds directives to the server block.
func (h *Harness) startNginx(ctx context.Context, links []dataset.Link, directives string) (*Nginx, error) {
	dir, err := h.TempDir("nginx")
	if err != nil {
		return nil, err
	}
	addrs, err := freeAddrs(1)
	if err != nil {
		return nil, err
	}

	n := &Nginx{Server: newServer(addrs[0]), dir: dir}
	configFiles := map[string]string{
		"nginx.conf":  nginxConf,
		"listen.conf": "listen " + n.Addr + " backlog=4096;\n" + directives,
		"links.conf":  nginxMap(links),
	}
	for name, content := range configFiles {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	n.Process, err = h.startProcess(ctx, "nginx", dir, "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	if err != nil {
		return nil, err
	}
	return n, n.WaitUntil(ctx, func() error {
		conn, err := net.Dial("tcp", n.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// TruncateAccessLog empties the access log. Call it after each of nginx's turns, or the kernel will write the log to
// disk during Atajo's turn.
func (n *Nginx) TruncateAccessLog() error {
	return os.Truncate(filepath.Join(n.dir, "access.log"), 0)
}

// nginxMap returns the entries of an nginx map from each link's path to its URL.
//
// nginx compares plain keys case-insensitively, and rejects duplicates. About one set of 100,000 codes in ten has two
// codes that differ only in case. Those become regular expressions, which are case-sensitive, and which nginx tries
// only when its hash table has no match.
func nginxMap(links []dataset.Link) string {
	countByLowerCase := make(map[string]int, len(links))
	for _, link := range links {
		countByLowerCase[strings.ToLower(link.Code)]++
	}
	var entries strings.Builder
	for _, link := range links {
		key := "/" + link.Code
		if countByLowerCase[strings.ToLower(link.Code)] > 1 {
			key = "~^" + key + "$"
		}
		fmt.Fprintf(&entries, "%s %q;\n", key, link.URL)
	}
	return entries.String()
}
