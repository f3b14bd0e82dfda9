package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
)

const (
	lagInterval = 2 * time.Second
	// quietFailures is how many measurements in a row may fail without a log line, as they do while a topic is new.
	quietFailures = 3
	// maxArrivals limits the memory for one partition's history during a long outage.
	maxArrivals = 1024
)

// lag describes the messages that a consumer group has not committed.
type lag struct {
	messages int64
	// since is when this process first saw the oldest of them, or zero if there is none. A message's own timestamp
	// would depend on the clock of another machine.
	since time.Time
}

// monitorLag measures the group's lag until ctx ends. It has a client of its own, so that it also works while the
// Consumer cannot join the group, or waits for its sink.
func (c *Consumer) monitorLag(ctx context.Context) {
	// The client ignores a request's context during a broker's handshake, but not its own.
	client, err := kgo.NewClient(c.config.clientOptions(kgo.WithContext(ctx))...)
	if err != nil {
		return // runClient reports the invalid Config
	}
	defer client.Close()
	monitor := &lagMonitor{
		admin:      kadm.NewClient(client),
		topic:      c.config.Topic,
		group:      c.group,
		partitions: map[int32]*partitionLag{},
	}

	retryLog := logutil.NewRetryLog(c.config.Log, "reading offsets from Kafka")
	failures := 0
	for ctx.Err() == nil {
		commitsErr := monitor.readCommits(ctx)
		rangesErr := monitor.readRanges(ctx)
		err := errors.Join(commitsErr, rangesErr)
		if err == nil {
			failures = 0
		} else {
			failures++
		}
		if ctx.Err() == nil && (err == nil || failures > quietFailures) {
			retryLog.Record(err)
		}

		current := monitor.lag()
		c.health.setLag(current)
		c.health.set(brokersAnswer, err == nil)
		if current.messages == 0 {
			c.health.set(canCommit, true) // another member has committed what this one could not
		}
		timeutil.Sleep(ctx, lagInterval)
	}
}

// lagMonitor follows the offsets of a topic and a group. An offset that cannot be read keeps its last known value.
type lagMonitor struct {
	admin      *kadm.Client
	topic      string
	group      string
	partitions map[int32]*partitionLag
}

func (m *lagMonitor) partition(id int32) *partitionLag {
	if m.partitions[id] == nil {
		m.partitions[id] = &partitionLag{}
	}
	return m.partitions[id]
}

// readCommits reads the offsets that the group has committed.
func (m *lagMonitor) readCommits(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	commits, err := m.admin.FetchOffsets(ctx, m.group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		err = nil // the group has no offsets yet
	}
	if err != nil {
		return err
	}
	if err := commits.Error(); err != nil {
		return err
	}
	for _, partition := range m.partitions {
		partition.committed = 0
	}
	for id, commit := range commits[m.topic] {
		m.partition(id).committed = commit.At
	}
	return nil
}

// readRanges reads the offsets at which the partitions start and end. One that is offline does not hide the others.
func (m *lagMonitor) readRanges(ctx context.Context) error {
	ends, endsErr := m.listOffsets(ctx, m.admin.ListEndOffsets)
	if len(ends) == 0 {
		return endsErr
	}
	now := time.Now()
	for id, end := range ends {
		m.partition(id).setEnd(end, now)
	}
	starts, startsErr := m.listOffsets(ctx, m.admin.ListStartOffsets)
	for id, start := range starts {
		m.partition(id).start = start
	}
	return errors.Join(endsErr, startsErr)
}

// listOffsets returns the offset of each partition for which list succeeds, even if it also returns an error.
func (m *lagMonitor) listOffsets(
	ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error),
) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	listed, err := list(ctx, m.topic)
	offsets := map[int32]int64{}
	for id, offset := range listed[m.topic] {
		if offset.Err == nil {
			offsets[id] = offset.Offset
		}
	}
	return offsets, errors.Join(err, listed.Error())
}

// lag returns the lag over all partitions.
func (m *lagMonitor) lag() lag {
	var total lag
	for _, partition := range m.partitions {
		l := partition.lag()
		total.messages += l.messages
		if l.messages > 0 && (total.since.IsZero() || l.since.Before(total.since)) {
			total.since = l.since
		}
	}
	return total
}

// partitionLag holds the last known offsets of one partition.
type partitionLag struct {
	start, end, committed int64
	arrivals              []arrival // in order of time and of offset
}

// arrival says that the messages from the previous arrival's end up to this one's were first seen at a time.
type arrival struct {
	end  int64
	seen time.Time
}

func (p *partitionLag) setEnd(end int64, now time.Time) {
	if end < p.end {
		p.arrivals = nil // the topic was created again
	}
	if end > p.end || len(p.arrivals) == 0 {
		p.arrivals = append(p.arrivals, arrival{end: end, seen: now})
	}
	p.end = end

	if len(p.arrivals) >= maxArrivals {
		// Merging each pair keeps the earlier time, so that a delay is never understated.
		for i := range maxArrivals / 2 {
			p.arrivals[i] = arrival{end: p.arrivals[2*i+1].end, seen: p.arrivals[2*i].seen}
		}
		p.arrivals = p.arrivals[:maxArrivals/2]
	}
}

// lag returns the partition's lag, and forgets the arrivals that are committed.
func (p *partitionLag) lag() lag {
	next := max(p.start, p.committed)
	p.arrivals = slices.DeleteFunc(p.arrivals, func(a arrival) bool { return a.end <= next })
	if len(p.arrivals) == 0 {
		return lag{}
	}
	return lag{messages: p.end - next, since: p.arrivals[0].seen}
}
