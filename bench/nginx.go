//go:build linux

package main

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

//go:embed nginx.conf
var nginxConf string

// An nginx is the yardstick for redirects: it serves links from a map.
type nginx struct {
	server
	dir string
}

func (l *lab) startNginx(ctx context.Context, links []link) (*nginx, error) {
	dir, err := l.mkdir("nginx")
	if err != nil {
		return nil, err
	}
	addrs, err := freeAddrs(1)
	if err != nil {
		return nil, err
	}

	n := &nginx{server: newServer(addrs[0]), dir: dir}
	for name, text := range map[string]string{
		"nginx.conf":  nginxConf,
		"listen.conf": "listen " + n.addr + " backlog=4096;\n",
		"links.conf":  nginxMap(links),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if n.process, err = l.start(ctx, "nginx", dir, "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr"); err != nil {
		return nil, err
	}
	return n, n.await(ctx, func() error {
		conn, err := net.Dial("tcp", n.addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// discardLog empties the access log, which the kernel would otherwise write to
// disk during Atajo's turn.
func (n *nginx) discardLog() error {
	return os.Truncate(filepath.Join(n.dir, "access.log"), 0)
}

// nginxMap returns the entries of a map from path to target.
//
// nginx compares plain keys without regard to case, and refuses duplicates.
// About one set of 100,000 codes in ten has two that differ only in case, so
// those become regular expressions, which are tried only when the hash misses.
func nginxMap(links []link) string {
	spellings := make(map[string]int, len(links))
	for _, l := range links {
		spellings[strings.ToLower(l.Code)]++
	}
	var b strings.Builder
	for _, l := range links {
		key := "/" + l.Code
		if spellings[strings.ToLower(l.Code)] > 1 {
			key = "~^" + key + "$"
		}
		fmt.Fprintf(&b, "%s %q;\n", key, l.URL)
	}
	return b.String()
}
