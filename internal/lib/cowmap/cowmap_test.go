package cowmap

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryVersionKeepsItsOwnContents(t *testing.T) {
	const keys = 2000
	random := rand.New(rand.NewPCG(1, 2))
	type version struct {
		got  Map[int, int]
		want map[int]int
	}
	current := version{want: map[int]int{}}
	var versions []version
	for step := range 5000 {
		if step%250 == 0 {
			versions = append(versions, version{got: current.got, want: maps.Clone(current.want)})
		}
		key := random.IntN(keys)
		if random.IntN(3) == 0 {
			current.got = current.got.Without(key)
			delete(current.want, key)
		} else {
			current.got = current.got.With(key, step+1)
			current.want[key] = step + 1
		}
	}

	for i, v := range versions {
		values := slices.Sorted(v.got.Values())
		if v.got.Len() != len(v.want) || !slices.Equal(values, slices.Sorted(maps.Values(v.want))) {
			t.Fatalf("version %d has %d keys or other values; want %d keys", i, v.got.Len(), len(v.want))
		}
		for key := range keys {
			if got := v.got.Get(key); got != v.want[key] {
				t.Fatalf("version %d has %d for %d; want %d", i, got, key, v.want[key])
			}
		}
	}
}
