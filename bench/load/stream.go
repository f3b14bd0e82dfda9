package load

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
)

// catchUpTimeout is how long after its scheduled end a Stream may still be working through a backlog.
const catchUpTimeout = 20 * time.Second

// Stream is an open-loop load: its requests fall due at a fixed rate, however slow the responses are.
type Stream struct {
	// Requests is the sequence to send. The stream wraps around at its end.
	Requests []Column
	// Rate is the number of requests that fall due each second.
	Rate int
	// Connections is the number of keep-alive connections, and so the most requests in flight.
	Connections int
	// WantStatus is the status of a successful response.
	WantStatus int
	// LateAfter is the latency from which a response counts in Result.Late.
	LateAfter time.Duration
}

// Send sends the requests that fall due within duration to addr, and returns when each has a response or has failed.
// offset is where in the sequence to begin, as a fraction of its length.
//
// Latency is measured from when a request was due, not from when it was sent, so a stall shows in every request that
// it held back.
func (s Stream) Send(ctx context.Context, addr string, duration time.Duration, offset float64) (Result, error) {
	transport, err := dialRawTransport(addr, s.Connections, time.Now().Add(duration+catchUpTimeout))
	if err != nil {
		return Result{}, err
	}
	defer transport.close()

	pacer := &fixedPacer{rate: s.Rate, total: uint64(duration.Seconds() * float64(s.Rate))}
	attacker := vegeta.NewAttacker(
		vegeta.Client(&http.Client{Transport: transport}),
		vegeta.MaxBody(0),
		vegeta.Workers(uint64(s.Connections)),
		vegeta.MaxWorkers(uint64(s.Connections)),
	)
	stopWatching := context.AfterFunc(ctx, func() { attacker.Stop() })
	defer stopWatching()

	var result Result
	latencies := make(Latencies, 0, pacer.total)
	for response := range attacker.Attack(s.targeter(addr, offset), pacer, 0, "") {
		receivedAt := response.End().Sub(pacer.start)
		result.Elapsed = max(result.Elapsed, receivedAt)
		if response.Code == 0 {
			result.SocketErrors++
			continue
		}
		result.Responses++
		if int(response.Code) != s.WantStatus {
			result.BadStatuses++
		}
		latency := receivedAt - pacer.dueAt(response.Seq)
		if latency >= s.LateAfter {
			result.Late++
		}
		latencies = append(latencies, latency)
	}

	if len(latencies) == 0 {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		return result, errNoResponses
	}
	result.P50 = latencies.Percentile(50)
	result.P99 = latencies.Percentile(99)
	result.Slowest = latencies.Percentile(100)
	return result, ctx.Err()
}

// targeter returns a function that gives vegeta the stream's requests in order. It puts the whole raw request in the
// target's body, which is all that rawTransport sends. The method and the URL are placeholders.
func (s Stream) targeter(addr string, offset float64) vegeta.Targeter {
	const typicalRequestBytes = 1024
	url := "http://" + addr
	count := len(s.Requests[0].Order)
	var position atomic.Int64
	position.Store(int64(offset * float64(count)))

	return func(target *vegeta.Target) error {
		i := int(position.Add(1)) % count
		raw := make([]byte, 0, typicalRequestBytes)
		for _, column := range s.Requests {
			raw = append(raw, column.Parts[column.Order[i]]...)
		}
		target.Method = http.MethodPost
		target.URL = url
		target.Body = raw
		return nil
	}
}

// fixedPacer is a vegeta.Pacer that sends a fixed number of requests at a fixed rate. It skips none of them, however
// far behind schedule it is.
type fixedPacer struct {
	rate  int       // requests a second
	total uint64    // requests to send
	start time.Time // set by the first call of Pace
}

// dueAt returns how long after the start the request with this sequence number is due.
func (p *fixedPacer) dueAt(seq uint64) time.Duration {
	return time.Duration(seq) * time.Second / time.Duration(p.rate)
}

// Pace implements vegeta.Pacer.
func (p *fixedPacer) Pace(elapsed time.Duration, sent uint64) (wait time.Duration, stop bool) {
	if sent == 0 {
		p.start = time.Now().Add(-elapsed)
	}
	return p.dueAt(sent) - elapsed, sent == p.total
}

// Rate implements vegeta.Pacer.
func (p *fixedPacer) Rate(time.Duration) float64 {
	return float64(p.rate)
}
