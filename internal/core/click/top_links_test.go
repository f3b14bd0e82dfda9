package click

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestLinkBoundsHoldHoweverTalliesAreMerged(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.01, 200, 50*MaxLinks)
	truth, total := map[int64]int64{}, int64(0)
	var rows [4][]byte
	for range 40 {
		part := map[int64]int64{}
		const clicks = 2 * MaxLinks
		for range clicks {
			id := 1 + int64(zipf.Uint64())
			part[id]++
			truth[id]++
		}
		total += clicks
		var heaps []heap
		for id, n := range part {
			heaps = append(heaps, heap{link: id, clicks: int32(n)})
		}
		encoded := new(summer).appendTopLinks(Quarter{Start: noon, Clicks: clicks}.append(nil), heaps)

		var sum Aggregate
		row := &rows[random.IntN(len(rows))]
		for _, tally := range [][]byte{*row, encoded} {
			if err := sum.Add(tally); err != nil {
				t.Fatal(err)
			}
		}
		*row = sum.Append(nil)
	}

	var sum Aggregate
	for _, row := range rows {
		if err := sum.Add(row); err != nil {
			t.Fatal(err)
		}
	}
	if sum.links.unlisted == 0 || sum.links.unlisted > total/MaxLinks {
		t.Errorf("an unlisted link may have %d of %d clicks", sum.links.unlisted, total)
	}
	for _, count := range sum.Links() {
		if clicks := truth[count.ID]; clicks < count.Min || clicks > count.Max {
			t.Fatalf("a link with %d clicks has the bounds %+v", clicks, count)
		}
		delete(truth, count.ID)
	}
	for id, clicks := range truth {
		if clicks > sum.links.unlisted {
			t.Fatalf("link %d has %d clicks, and is not listed", id, clicks)
		}
	}
}

func TestFullListOfFormatOneIsNotTakenForExact(t *testing.T) {
	for links, exact := range map[int]bool{MaxNames - 1: true, MaxNames: false} {
		encoded := Quarter{Start: noon, Clicks: 1000}.append(nil)
		for i := range links {
			encoded = appendBytes(encoded, tallyLinks, appendInt(appendString(nil, countName, strconv.Itoa(i+1)), countClicks, 5))
		}
		var sum Aggregate
		if err := sum.Add(encoded); err != nil {
			t.Fatal(err)
		}
		if first := sum.Links()[0]; first.Min != 5 || (first.Max == 5) != exact {
			t.Errorf("of %d links, the first has the bounds %+v", links, first)
		}
	}
}
