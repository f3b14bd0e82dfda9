package certificates

import (
	"crypto/x509"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// expiryCollector reports the time left of each certificate that a Manager serves. It reads only memory.
type expiryCollector struct {
	manager *Manager
	desc    *prometheus.Desc
}

func newExpiryCollector(m *Manager) expiryCollector {
	return expiryCollector{manager: m, desc: prometheus.NewDesc("atajo_certificate_expiry_seconds",
		"Time left of the certificate that this node serves for a host name.", []string{"name"}, nil)}
}

// Describe is part of prometheus.Collector.
func (c expiryCollector) Describe(descs chan<- *prometheus.Desc) { descs <- c.desc }

// Collect is part of prometheus.Collector.
func (c expiryCollector) Collect(metrics chan<- prometheus.Metric) {
	m := c.manager
	served := map[string]*x509.Certificate{}
	for name, pair := range m.snapshot.Load().pairs {
		if pair != nil && m.isManaged(name) {
			served[name] = pair.Leaf
		}
	}
	sources := m.sources()
	for host := range m.service.domainHosts() {
		if sources.usesFile(host) {
			served[host] = sources.file
		}
	}
	for name, leaf := range served {
		left := time.Until(leaf.NotAfter)
		metrics <- prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, left.Seconds(), name)
	}
}
