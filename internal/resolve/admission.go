package resolve

// This file keeps a scan of random codes from overloading the database, and from crowding out visitors.
//
// Whether a code is unknown shows only after its look-up. So a look-up takes a token before it starts, and gives it
// back if it finds a link. Visits to real links therefore use up nothing, and the tokens bound the rate of the others.
// When none is left, look-ups wait in lanes, by how much they resemble a scan. They wait rather than fail, because a
// scanner that is rejected only asks again sooner, and a visitor who looks like one must still get through.

import (
	"container/list"
	"context"
	"math"
	"sync"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
)

// ErrShed means that a look-up was not made, because too many others were waiting.
var ErrShed = errs.Unavailable("too many look-ups are waiting")

// Hints say how likely a visit is to be part of a scan. They decide only when its look-up starts, never its result.
type Hints struct {
	// Issued is the result of Resolver.IsIssued for the code. The look-up of such a code never waits for a token.
	Issued bool
	// ConnectionMissed and AddressMissed say that the visit's connection, or its client's address, has just asked
	// for an unknown code.
	ConnectionMissed bool
	AddressMissed    bool
}

const (
	// maxAdmitted is how many look-ups may hold a token at once. It leaves half of maxPrimaryLookups to issued codes.
	maxAdmitted = maxPrimaryLookups / 2
	// maxAdmittedInScan takes its place while most look-ups find nothing. That is about one query, so a database that
	// is too slow for the rate of the tokens has no queue in which issued codes would wait.
	maxAdmittedInScan = maxBatchKeys / 2
	// missShareWindow is roughly how many of the latest look-ups decide whether most find nothing.
	missShareWindow = 64

	// There are two lanes for each number of suspicious hints, from none to two: one for codes of the form that
	// Atajo generates, which is what most scans try, and one for all others.
	laneCount = 6
	// laneRatio is how many look-ups start from a lane for each one from a lane with one more suspicious hint.
	laneRatio = 8
)

// laneFor returns the index of the lane in which a look-up waits.
func laneFor(hints Hints, looksGenerated bool) int {
	index := 0
	if looksGenerated {
		index++
	}
	if hints.ConnectionMissed {
		index += 2
	}
	if hints.AddressMissed {
		index += 2
	}
	return index
}

// admission is a token bucket whose waiters are served by weighted fair queueing. No lane starves, because behind a
// proxy a visitor may get a connection that a scanner has just used.
type admission struct {
	perSecond float64
	burst     float64 // infinite if there is no limit
	// contended has a value if a look-up has had to wait.
	contended chan struct{}

	mu          sync.Mutex
	tokens      float64
	refilledAt  time.Time
	running     int
	missShare   float64 // the moving average of the look-ups that found nothing, from 0 to 1
	lanes       [laneCount]lane
	waiting     int   // in all lanes
	virtualTime int64 // the turn of the look-up that left its lane last
	timerIsSet  bool
}

type lane struct {
	waiters  list.List // of chan struct{}, which is closed when the look-up may start
	nextTurn int64     // in virtual time
	stride   int64     // the virtual time between two turns
}

func newAdmission(rate ratelimit.Rate) *admission {
	a := &admission{burst: math.Inf(1), contended: make(chan struct{}, 1), refilledAt: time.Now()}
	if !rate.Off() {
		a.burst = float64(rate.N)
		a.perSecond = a.burst / rate.Per.Seconds()
	}
	a.tokens = a.burst
	for i := range a.lanes {
		a.lanes[i].stride = int64(math.Pow(laneRatio, float64(i/2)))
	}
	return a
}

// acquire waits until a look-up may start, after which the caller must call release. It returns ErrShed if that takes
// longer than admissionTimeout, or if ctx ends.
func (a *admission) acquire(ctx context.Context, laneIndex int) error {
	l := &a.lanes[laneIndex]
	ready, waiter := a.startOrEnqueue(l)
	if waiter == nil {
		return nil
	}
	select {
	case <-ready:
		return nil
	case <-time.After(admissionTimeout):
	case <-ctx.Done():
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-ready: // Its turn came at the last moment.
		return nil
	default:
		l.waiters.Remove(waiter)
		a.waiting--
		return ErrShed
	}
}

// startOrEnqueue takes a token and returns nil, or else adds a waiter to a lane.
func (a *admission) startOrEnqueue(l *lane) (ready chan struct{}, waiter *list.Element) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting == 0 {
		a.refill()
		if a.tryStart() {
			return nil, nil
		}
	}

	if l.waiters.Len() == 0 {
		l.nextTurn = max(l.nextTurn, a.virtualTime) // A lane saves up no turns while it is empty.
	}
	ready = make(chan struct{})
	waiter = l.waiters.PushBack(ready)
	a.waiting++
	a.setTimer()
	select {
	case a.contended <- struct{}{}:
	default:
	}
	return ready, waiter
}

// release ends a look-up. It keeps the token if the look-up asked the database and found nothing.
func (a *admission) release(missed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running--
	a.missShare -= a.missShare / missShareWindow
	if missed {
		a.missShare += 1.0 / missShareWindow
	} else {
		a.tokens = min(a.tokens+1, a.burst)
	}
	a.startWaiters()
}

// charge takes further tokens for a look-up that was as much work as several. It may leave a debt.
func (a *admission) charge(tokens int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tokens -= float64(tokens)
}

// onTimer adds the tokens for which look-ups wait. They come in steps, so that the look-ups share a query.
func (a *admission) onTimer() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timerIsSet = false
	a.refill()
	a.startWaiters()
	if a.waiting > 0 {
		a.setTimer()
	}
}

// The methods below need a.mu.

func (a *admission) setTimer() {
	if !a.timerIsSet {
		a.timerIsSet = true
		time.AfterFunc(refillInterval, a.onTimer)
	}
}

func (a *admission) refill() {
	now := time.Now()
	a.tokens = min(a.tokens+now.Sub(a.refilledAt).Seconds()*a.perSecond, a.burst)
	a.refilledAt = now
}

func (a *admission) tryStart() bool {
	limit := maxAdmitted
	if a.missShare > 0.5 {
		limit = maxAdmittedInScan
	}
	if a.tokens < 1 || a.running >= limit {
		return false
	}
	a.tokens--
	a.running++
	return true
}

func (a *admission) startWaiters() {
	for a.waiting > 0 && a.tryStart() {
		l := a.nextLane()
		a.virtualTime = l.nextTurn
		l.nextTurn += l.stride
		close(l.waiters.Remove(l.waiters.Front()).(chan struct{}))
		a.waiting--
	}
}

// nextLane returns the lane with the earliest turn among those that have a waiter.
func (a *admission) nextLane() *lane {
	var next *lane
	for i := range a.lanes {
		l := &a.lanes[i]
		if l.waiters.Len() > 0 && (next == nil || l.nextTurn < next.nextTurn) {
			next = l
		}
	}
	return next
}
