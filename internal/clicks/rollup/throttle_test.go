package rollup

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestThrottledJobPauses(t *testing.T) {
	const stepDuration = time.Second
	tests := []struct {
		name        string
		steps       int
		err         error
		minDuration time.Duration
		want        time.Duration
	}{
		{
			name:  "in proportion to its steps",
			steps: 3,
			want:  3 * (1 + pauseFactor) * stepDuration,
		},
		{
			name:        "for the rest of its minimum duration",
			steps:       1,
			minDuration: time.Minute,
			want:        time.Minute,
		},
		{
			name:        "after a failure too",
			steps:       3,
			err:         errors.New("the database is down"),
			minDuration: time.Minute,
			want:        time.Minute,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				stepsLeft := test.steps
				err := runThrottled(t.Context(), test.minDuration, func(context.Context) (bool, error) {
					time.Sleep(stepDuration) // This advances synctest's fake clock.
					stepsLeft--
					return stepsLeft > 0, test.err
				})
				took := time.Since(start)
				if took != test.want || !errors.Is(err, test.err) {
					t.Errorf("took %v, %v; want %v, %v", took, err, test.want, test.err)
				}
			})
		})
	}
}
