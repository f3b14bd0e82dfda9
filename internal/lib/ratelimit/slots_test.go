package ratelimit

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestSlotsLimitEachKeyAndForgetItAfterwards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := NewSlots(1, 2)
		if !slots.Acquire(t.Context(), "ana") || !slots.Acquire(t.Context(), "ben") {
			t.Fatal("a key did not get its first slot")
		}
		results := make(chan bool)
		waitCtx, cancel := context.WithCancel(t.Context())
		go func() { results <- slots.Acquire(waitCtx, "ana") }()
		go func() { results <- slots.Acquire(t.Context(), "ana") }()
		synctest.Wait()
		if slots.Acquire(t.Context(), "ana") {
			t.Error("a third waiter got a slot")
		}

		cancel()
		if <-results {
			t.Error("a waiter whose context ended got a slot")
		}
		slots.Release("ana")
		if !<-results {
			t.Error("a waiter did not get the slot that was released")
		}
		slots.Release("ana")
		slots.Release("ben")
		if len(slots.keys) > 0 {
			t.Errorf("%d keys are still in memory", len(slots.keys))
		}
	})
}
