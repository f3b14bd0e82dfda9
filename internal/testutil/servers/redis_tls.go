//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A TLSRedis is a cluster or a Sentinel setup in the manner of hosted ones. Its
// servers announce IP addresses, have a certificate only for the name in the URL,
// and demand a client certificate.
type TLSRedis struct {
	group
	URL string
	// CertificateFile holds a certificate and its key. Clients must both trust and present it.
	CertificateFile string
	Master          *RedisServer
}

// OwnTLSRedisCluster starts a cluster of one shard, and closes it when the test ends.
func OwnTLSRedisCluster(t testing.TB) *TLSRedis {
	t.Helper()
	return ownTLSRedis(t, (*TLSRedis).formCluster)
}

// OwnTLSRedisSentinel starts a master and a Sentinel, and closes them when the test ends.
func OwnTLSRedisSentinel(t testing.TB) *TLSRedis {
	t.Helper()
	return ownTLSRedis(t, (*TLSRedis).formSentinel)
}

func ownTLSRedis(t testing.TB, form func(*TLSRedis, context.Context) error) *TLSRedis {
	t.Helper()
	return own(t, redisVariable, func() (*TLSRedis, error) {
		s := &TLSRedis{}
		if err := form(s, t.Context()); err != nil {
			return nil, errors.Join(fmt.Errorf("set up Redis with TLS: %w", err), s.Close())
		}
		return s, nil
	})
}

// These are the indexes of a server's ports.
const (
	redisTLSPort = 1
	redisBusPort = 2
)

func (s *TLSRedis) formCluster(ctx context.Context) error {
	var err error
	s.Master, err = s.add("redis")
	if err != nil {
		return err
	}
	s.Master.args = append(s.Master.args, "--cluster-enabled", "yes", "--tls-cluster", "yes",
		"--cluster-port", s.Master.ports[redisBusPort].number(), "--cluster-announce-ip", "127.0.0.1")
	if err := s.Master.Start(ctx); err != nil {
		return err
	}
	if _, err := s.Master.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", 0, clusterSlots-1); err != nil {
		return err
	}
	s.URL = "rediss://localhost:" + s.Master.ports[redisTLSPort].number() + "?cluster=true"
	return s.Master.await(ctx, s.Master.replyHas("cluster_state:ok", "CLUSTER", "INFO"))
}

func (s *TLSRedis) formSentinel(ctx context.Context) error {
	var err error
	s.Master, err = s.add("redis")
	if err != nil {
		return err
	}
	if err := s.Master.Start(ctx); err != nil {
		return err
	}
	sentinel, err := s.add("sentinel", SentinelMasterName, s.Master.ports[redisTLSPort].number())
	if err != nil {
		return err
	}
	sentinel.args = append(sentinel.args, "--tls-replication", "yes")
	s.URL = "rediss://localhost:" + sentinel.ports[redisTLSPort].number() + "?master_name=" + SentinelMasterName
	return sentinel.Start(ctx)
}

// add returns a server with a TLS port, which has not started.
func (s *TLSRedis) add(kind string, args ...string) (*RedisServer, error) {
	r, err := newRedis(kind, redisBusPort+1)
	if err != nil {
		return nil, err
	}
	s.group = append(s.group, r.Server)
	if s.CertificateFile == "" {
		s.CertificateFile = filepath.Join(r.dir, "certificate.pem")
		if err := writeCertificateWithKey(s.CertificateFile); err != nil {
			return nil, err
		}
	}
	r.args = args
	r.args = append(r.args, "--tls-port", r.ports[redisTLSPort].number(), "--tls-cert-file", s.CertificateFile,
		"--tls-key-file", s.CertificateFile, "--tls-ca-cert-file", s.CertificateFile)
	return r, nil
}

// writeCertificateWithKey writes a certificate for localhost alone, and its key, to one file.
func writeCertificateWithKey(file string) error {
	keyFile := file + ".key"
	if err := writeCertificateFor(nil, file, keyFile); err != nil {
		return err
	}
	certificate, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return err
	}
	return os.WriteFile(file, slices.Concat(certificate, key), 0o600)
}
