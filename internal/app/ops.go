package app

import (
	"context"
	"errors"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// newMetricsRegistry returns a registry with the metrics of the Go runtime and the process.
func newMetricsRegistry(config ProcessConfig) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "atajo_build_info",
		Help:        "Always 1. Its label is the version of Atajo.",
		ConstLabels: prometheus.Labels{"version": config.Version},
	}).Set(1)
	if config.DroppedLogLines != nil {
		factory.NewCounterFunc(prometheus.CounterOpts{
			Name: "atajo_log_lines_dropped_total",
			Help: "Log lines that were dropped because standard error was too slow.",
		}, func() float64 { return float64(config.DroppedLogLines()) })
	}
	return registry
}

// startOpsServer serves metrics, profiles and a liveness check on the private port, if one is configured, and sets
// p.opsAddress.
func (p *process) startOpsServer() error {
	if p.config.OpsListen == "" {
		return nil
	}
	listener, err := listen("--ops-listen", p.config.OpsListen)
	if err != nil {
		return err
	}
	p.opsAddress = listener.Addr()

	server := &http.Server{
		Handler:      newOpsHandler(p.metrics),
		ReadTimeout:  opsReadTimeout,
		WriteTimeout: opsWriteTimeout,
		IdleTimeout:  opsIdleTimeout,
	}
	p.lifecycle.start(func(ctx context.Context) error {
		cancelClose := context.AfterFunc(ctx, func() { _ = server.Close() })
		defer cancelClose()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return nil
}

func newOpsHandler(metrics prometheus.Gatherer) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.Handle("GET /-/healthy", textHandler(http.StatusOK, "healthy\n"))
	// pprof.Cmdline is left out, because the command line may hold secrets.
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
