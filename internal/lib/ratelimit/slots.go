package ratelimit

import (
	"context"
	"sync"
)

// Slots is a semaphore for each key. It limits how much of a shared resource one user or address holds at once. In
// front of a shared queue it makes the keys take turns, however many requests each has. A key takes memory only while
// it is in use. Slots is safe for concurrent use.
type Slots struct {
	perKey     int
	maxWaiters int

	mu   sync.Mutex
	keys map[string]*keySlots
}

type keySlots struct {
	held  chan struct{} // has a value for each slot that is held
	users int           // the callers that hold a slot or wait for one; guarded by Slots.mu
}

// NewSlots returns Slots that give each key perKey slots, for which up to maxWaiters more callers may wait.
func NewSlots(perKey, maxWaiters int) *Slots {
	return &Slots{perKey: perKey, maxWaiters: maxWaiters, keys: map[string]*keySlots{}}
}

// Acquire waits for one of the key's slots, which the caller must Release. It returns false if too many callers wait
// already, or if ctx ends while it waits.
func (s *Slots) Acquire(ctx context.Context, key string) bool {
	slots := s.join(key)
	if slots == nil {
		return false
	}
	// A free slot is taken even if ctx has ended. This also spares a context the allocation of its Done channel.
	select {
	case slots.held <- struct{}{}:
		return true
	default:
	}
	select {
	case slots.held <- struct{}{}:
		return true
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.leave(key, slots)
		return false
	}
}

// Release frees a slot that Acquire has given.
func (s *Slots) Release(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	slots := s.keys[key]
	<-slots.held
	s.leave(key, slots)
}

// join counts one more user of a key. It returns nil if the key has too many.
func (s *Slots) join(key string) *keySlots {
	s.mu.Lock()
	defer s.mu.Unlock()
	slots := s.keys[key]
	if slots == nil {
		slots = &keySlots{held: make(chan struct{}, s.perKey)}
		s.keys[key] = slots
	}
	if slots.users-s.perKey >= s.maxWaiters {
		return nil
	}
	slots.users++
	return slots
}

// leave undoes join. The caller must hold s.mu.
func (s *Slots) leave(key string, slots *keySlots) {
	slots.users--
	if slots.users == 0 {
		delete(s.keys, key)
	}
}
