package stats

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
)

func TestBucketsStartWhereTheZoneSays(t *testing.T) {
	tests := []struct {
		name  string
		query Query
		want  string // the starts of the buckets
	}{
		{
			name:  "hour that is skipped",
			query: newQuery("2027-03-14T01:00:00-05:00", "2027-03-14T04:00:00-04:00", "hour", "America/New_York"),
			want:  "2027-03-14T01:00-05:00 2027-03-14T03:00-04:00",
		},
		{
			name:  "hour that comes twice",
			query: newQuery("2027-11-07T01:30:00-04:00", "2027-11-07T02:15:00-05:00", "hour", "America/New_York"),
			want:  "2027-11-07T01:00-04:00 2027-11-07T01:00-05:00 2027-11-07T02:00-05:00",
		},
		{
			name:  "day without a midnight",
			query: newQuery("2018-11-03", "2018-11-05", "day", "America/Sao_Paulo"),
			want:  "2018-11-03T00:00-03:00 2018-11-04T01:00-02:00 2018-11-05T00:00-02:00",
		},
		{
			name:  "day whose last hour comes twice",
			query: newQuery("2018-02-17", "2018-02-18", "day", "America/Sao_Paulo"),
			want:  "2018-02-17T00:00-02:00 2018-02-18T00:00-03:00",
		},
		{
			name:  "day with two midnights",
			query: newQuery("2023-11-05T00:30:00-05:00", "2023-11-06", "day", "America/Havana"),
			want:  "2023-11-05T00:00-04:00 2023-11-06T00:00-05:00",
		},
		{
			name:  "month with two first midnights",
			query: newQuery("2020-10-15", "2020-12-01", "month", "America/Havana"),
			want:  "2020-10-01T00:00-04:00 2020-11-01T00:00-04:00 2020-12-01T00:00-05:00",
		},
		{
			name:  "half an hour forward",
			query: newQuery("2023-10-01T01:00:00+10:30", "2023-10-01T05:00:00+11:00", "hour", "Australia/Lord_Howe"),
			want:  "2023-10-01T01:00+10:30 2023-10-01T03:00+11:00 2023-10-01T04:00+11:00",
		},
		{
			name:  "half an hour back",
			query: newQuery("2023-04-02T01:45:00+10:30", "2023-04-02T03:00:00+10:30", "hour", "Australia/Lord_Howe"),
			want:  "2023-04-02T01:00+11:00 2023-04-02T02:00+10:30",
		},
		{
			name:  "day that is skipped",
			query: newQuery("2011-12-29", "2012-01-01", "day", "Pacific/Apia"),
			want:  "2011-12-29T00:00-10:00 2011-12-31T00:00+14:00 2012-01-01T00:00+14:00",
		},
		{
			name:  "week of six days",
			query: newQuery("2011-12-31", "2012-01-02", "week", "Pacific/Apia"),
			want:  "2011-12-26T00:00-10:00 2012-01-02T00:00+14:00",
		},
		{
			name:  "hours in a zone with a 45-minute offset",
			query: newQuery("2027-03-01T00:00:00Z", "2027-03-01T01:00:00Z", "hour", "Asia/Kathmandu"),
			want:  "2027-03-01T05:00+05:45 2027-03-01T06:00+05:45",
		},
		{
			name:  "days in a zone with a 45-minute offset",
			query: newQuery("2027-03-01T18:00:00Z", "2027-03-01T18:30:00Z", "day", "Asia/Kathmandu"),
			want:  "2027-03-01T00:00+05:45 2027-03-02T00:00+05:45",
		},
		{
			name:  "weeks from Monday",
			query: newQuery("2027-02-28", "2027-03-01", "week", ""),
			want:  "2027-02-22T00:00Z 2027-03-01T00:00Z",
		},
		{
			name:  "months from the 31st",
			query: newQuery("2028-01-31", "2028-03-01", "month", ""),
			want:  "2028-01-01T00:00Z 2028-02-01T00:00Z 2028-03-01T00:00Z",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			p, err := test.query.resolve(testNow)
			check(t, err)
			var got []string
			for _, start := range p.bucketStarts {
				got = append(got, start.Format("2006-01-02T15:04Z07:00"))
			}
			if !slices.Equal(got, strings.Fields(test.want)) {
				t.Errorf("the buckets start at %s; want %s", got, test.want)
			}
		})
	}
}

func TestRangeWidensToQuarterHours(t *testing.T) {
	tests := []struct {
		name  string
		query Query
		want  string
	}{
		{
			name: "default range",
			want: "2027-01-30T12:15:00Z 2027-03-01T12:15:00Z",
		},
		{
			name:  "just around a quarter-hour",
			query: Query{From: "2027-02-01T10:14:59Z", To: "2027-02-01T10:15:00.001Z"},
			want:  "2027-02-01T10:00:00Z 2027-02-01T10:30:00Z",
		},
		{
			name:  "plus sign that arrived as a space",
			query: Query{From: "2027-02-01T10:00:00 01:00", To: "2027-02-01T10:15:00Z"},
			want:  "2027-02-01T09:00:00Z 2027-02-01T10:15:00Z",
		},
		{
			name:  "day without a midnight",
			query: Query{From: "2018-11-04", To: "2018-11-04", Zone: "America/Sao_Paulo"},
			want:  "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			p, err := test.query.resolve(testNow)
			check(t, err)
			got := p.from.Format(time.RFC3339) + " " + p.to.Format(time.RFC3339)
			if got != test.want {
				t.Errorf("the range is %s; want %s", got, test.want)
			}
		})
	}
}

func TestDefaultRangeIncludesThePresentSecond(t *testing.T) {
	now := testNow.Truncate(quarterHour)
	p, err := Query{}.resolve(now)
	check(t, err)
	if !p.to.After(now) {
		t.Errorf("at %v the range ends at %v", now, p.to)
	}
}

func TestErrorOfAnInvalidQueryNamesTheField(t *testing.T) {
	for query, want := range map[*Query]string{
		{Zone: "Mars/Olympus"}:                 "tz",
		{Zone: "Local"}:                        "tz",
		{Zone: "../UTC"}:                       "tz",
		{Zone: "Europe"}:                       "tz",
		{Interval: "year"}:                     "interval",
		{From: "2020-01-01", Interval: "hour"}: "interval",
		{From: "1970-01-01", To: "8999-01-01"}: "interval",
		{From: "yesterday"}:                    "from",
		{From: "2027-02-01T10:00:00"}:          "from",
		{From: "0001-01-01"}:                   "from",
		{From: "2030-01-01"}:                   "from",
		{From: "2027-02-02", To: "2027-02-01"}: "from",
		{To: "2027-02-30"}:                     "to",
		{To: "9999-12-31"}:                     "to",
	} {
		_, err := query.resolve(testNow)
		invalid, ok := errors.AsType[*errs.Error](err)
		if !ok || invalid.Kind != errs.KindInvalid || invalid.Field != want {
			t.Errorf("%+v: %v; want %s to be invalid", query, err, want)
		}
	}
}

func newQuery(from, to, interval, zone string) Query {
	return Query{From: from, To: to, Interval: interval, Zone: zone}
}
