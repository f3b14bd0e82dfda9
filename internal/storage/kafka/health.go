package kafka

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// conditions is a set of the things that must hold for a Consumer to be up.
type conditions uint8

const (
	inGroup conditions = 1 << iota
	canFetch
	canCommit
	brokersAnswer

	allConditions = inGroup | canFetch | canCommit | brokersAnswer
)

// health is the state behind a Consumer's metrics. It is safe for concurrent use.
type health struct {
	mu        sync.Mutex
	holding   conditions
	downSince time.Time // zero while all conditions hold
	lag       lag
}

func newHealth(registerer prometheus.Registerer) *health {
	h := &health{holding: canFetch | canCommit, downSince: time.Now()}
	factory := promauto.With(registerer)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_kafka_consumer_up",
		Help: "1 while this process is a member of its consumer group and can fetch and commit, and otherwise 0.",
	}, h.up)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_kafka_lag_batches",
		Help: "Messages in the topic that the consumer group has not committed.",
	}, h.lagBatches)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_kafka_delay_seconds",
		Help: "How long this process has seen a batch wait in Kafka, or has been unable to consume; 0 while idle.",
	}, h.delaySeconds)
	return h
}

// set records whether a condition holds.
func (h *health) set(condition conditions, holds bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if holds {
		h.holding |= condition
	} else {
		h.holding &^= condition
	}
	switch {
	case h.holding == allConditions:
		h.downSince = time.Time{}
	case h.downSince.IsZero():
		h.downSince = time.Now()
	}
}

func (h *health) setLag(lag lag) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lag = lag
}

func (h *health) up() float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.holding == allConditions {
		return 1
	}
	return 0
}

func (h *health) lagBatches() float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return float64(h.lag.messages)
}

func (h *health) delaySeconds() float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(secondsSince(h.downSince), secondsSince(h.lag.since))
}

// secondsSince returns 0 for the zero time.
func secondsSince(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return time.Since(t).Seconds()
}
