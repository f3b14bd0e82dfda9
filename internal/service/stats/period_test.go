package stats

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
)

var now = time.Date(2027, 3, 1, 12, 7, 0, 0, time.UTC)

func TestBucketsStartWhereTheZoneSays(t *testing.T) {
	tests := []struct {
		name  string
		query Query
		want  string
	}{
		{"hour that is skipped", Query{"2027-03-14T01:00:00-05:00", "2027-03-14T04:00:00-04:00", "hour", "America/New_York"},
			"2027-03-14T01:00-05:00 2027-03-14T03:00-04:00"},
		{"hour that comes twice", Query{"2027-11-07T01:30:00-04:00", "2027-11-07T02:15:00-05:00", "hour", "America/New_York"},
			"2027-11-07T01:00-04:00 2027-11-07T01:00-05:00 2027-11-07T02:00-05:00"},
		{"day without a midnight", Query{"2018-11-03", "2018-11-05", "day", "America/Sao_Paulo"},
			"2018-11-03T00:00-03:00 2018-11-04T01:00-02:00 2018-11-05T00:00-02:00"},
		{"day whose last hour comes twice", Query{"2018-02-17", "2018-02-18", "day", "America/Sao_Paulo"},
			"2018-02-17T00:00-02:00 2018-02-18T00:00-03:00"},
		{"day with two midnights", Query{"2023-11-05T00:30:00-05:00", "2023-11-06", "day", "America/Havana"},
			"2023-11-05T00:00-04:00 2023-11-06T00:00-05:00"},
		{"month with two first midnights", Query{"2020-10-15", "2020-12-01", "month", "America/Havana"},
			"2020-10-01T00:00-04:00 2020-11-01T00:00-04:00 2020-12-01T00:00-05:00"},
		{"half an hour forward", Query{"2023-10-01T01:00:00+10:30", "2023-10-01T05:00:00+11:00", "hour", "Australia/Lord_Howe"},
			"2023-10-01T01:00+10:30 2023-10-01T03:00+11:00 2023-10-01T04:00+11:00"},
		{"half an hour back", Query{"2023-04-02T01:45:00+10:30", "2023-04-02T03:00:00+10:30", "hour", "Australia/Lord_Howe"},
			"2023-04-02T01:00+11:00 2023-04-02T02:00+10:30"},
		{"day that never was", Query{"2011-12-29", "2012-01-01", "day", "Pacific/Apia"},
			"2011-12-29T00:00-10:00 2011-12-31T00:00+14:00 2012-01-01T00:00+14:00"},
		{"week of six days", Query{"2011-12-31", "2012-01-02", "week", "Pacific/Apia"},
			"2011-12-26T00:00-10:00 2012-01-02T00:00+14:00"},
		{"hours at a quarter to", Query{"2027-03-01T00:00:00Z", "2027-03-01T01:00:00Z", "hour", "Asia/Kathmandu"},
			"2027-03-01T05:00+05:45 2027-03-01T06:00+05:45"},
		{"days at a quarter to", Query{"2027-03-01T18:00:00Z", "2027-03-01T18:30:00Z", "day", "Asia/Kathmandu"},
			"2027-03-01T00:00+05:45 2027-03-02T00:00+05:45"},
		{"weeks from Monday", Query{"2027-02-28", "2027-03-01", "week", ""},
			"2027-02-22T00:00Z 2027-03-01T00:00Z"},
		{"months from the 31st", Query{"2028-01-31", "2028-03-01", "month", ""},
			"2028-01-01T00:00Z 2028-02-01T00:00Z 2028-03-01T00:00Z"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			p, err := test.query.period(now)
			var got []string
			for _, start := range p.starts {
				got = append(got, start.Format("2006-01-02T15:04Z07:00"))
			}
			if err != nil || !slices.Equal(got, strings.Fields(test.want)) {
				t.Errorf("starts = %s, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestRangeWidensToQuarterHours(t *testing.T) {
	for query, want := range map[Query]string{
		{}: "2027-01-30T12:15:00Z 2027-03-01T12:15:00Z",
		{From: "2027-02-01T10:14:59Z", To: "2027-02-01T10:15:00.001Z"}:    "2027-02-01T10:00:00Z 2027-02-01T10:30:00Z",
		{From: "2027-02-01T10:00:00 01:00", To: "2027-02-01T10:15:00Z"}:   "2027-02-01T09:00:00Z 2027-02-01T10:15:00Z",
		{From: "2018-11-04", To: "2018-11-04", Zone: "America/Sao_Paulo"}: "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00",
	} {
		p, err := query.period(now)
		if got := p.from.Format(time.RFC3339) + " " + p.to.Format(time.RFC3339); err != nil || got != want {
			t.Errorf("%+v covers %s, %v; want %s", query, got, err, want)
		}
	}
}

func TestDefaultRangeHoldsThePresentSecond(t *testing.T) {
	onTheQuarter := now.Truncate(quarter)
	if p, err := (Query{}).period(onTheQuarter); err != nil || !p.to.After(onTheQuarter) {
		t.Errorf("at %v the range ends at %v, %v", onTheQuarter, p.to, err)
	}
}

func TestBadQueryNamesItsField(t *testing.T) {
	for query, want := range map[Query]string{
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
		_, err := query.period(now)
		if e, ok := errors.AsType[*errs.Error](err); !ok || e.Kind != errs.KindInvalid || e.Field != want {
			t.Errorf("%+v: %v; want %s to be invalid", query, err, want)
		}
	}
}
