package ratelimit

import (
	"testing"
	"time"
)

func TestChargeBeyondAnEmptyBucketIsPaidOffFirst(t *testing.T) {
	buckets := NewBuckets(Rate{N: 2, Per: 2 * time.Minute}, 10)
	now := time.Now()
	for range 5 {
		buckets.Charge("ana", now)
	}
	if wait := buckets.Wait("ana", now); wait != 4*time.Minute {
		t.Errorf("the next token comes in %v; want 4m, for a debt of three", wait)
	}
}
