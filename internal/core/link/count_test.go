package link

import "testing"

func TestCountNeverPassesOffALowerBoundAsExact(t *testing.T) {
	for _, c := range []struct {
		count          Count
		total, resumed string
	}{
		{Count{}, "no links", ""},
		{Count{Partial: true}, "an unknown number of links", ""},
		{Count{Total: 1, Active: 1}, "1 link", "1 link works again."},
		{Count{Total: 3, Active: 2}, "3 links", "2 links work again. 1 link stays inactive for another reason."},
		{Count{Total: 1200, Active: 1200, Partial: true}, "at least 1,200 links", "At least 1,200 links work again."},
	} {
		if c.count.String() != c.total || c.count.DescribeResumed() != c.resumed {
			t.Errorf("got %q and %q, want %q and %q", c.count, c.count.DescribeResumed(), c.total, c.resumed)
		}
	}
}
