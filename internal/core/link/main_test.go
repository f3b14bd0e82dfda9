package link

import (
	"flag"
	"log"
	"testing"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
