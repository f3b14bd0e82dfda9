package gctune

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func awaitPercent(t *testing.T, what string, isRight func(percent uint64) bool) {
	t.Helper()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); {
		runtime.GC()
		metrics.Read(percent)
		if isRight(percent[0].Value.Uint64()) {
			return
		}
	}
	t.Fatalf("GOGC is %d with %s", percent[0].Value.Uint64(), what)
}

func TestOnlyASmallHeapGetsMoreHeadroom(t *testing.T) {
	t.Setenv("GOGC", "")
	// The runtime has already read the variable.
	defer debug.SetGCPercent(debug.SetGCPercent(defaultPercent))
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- Run(ctx) }()
	defer func() {
		cancel()
		<-stopped
	}()

	awaitPercent(t, "a small heap", func(percent uint64) bool { return percent > defaultPercent })
	large := make([]byte, minHeadroom)
	awaitPercent(t, "a large heap", func(percent uint64) bool { return percent == defaultPercent })
	runtime.KeepAlive(large)
}
