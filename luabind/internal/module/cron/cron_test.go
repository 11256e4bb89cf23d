package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheTimesOfASpec(t *testing.T) {
	// Each list begins with the moment to start from.
	for spec, moments := range map[string]string{
		"0 5 * * * Asia/Shanghai":          "2030-01-01T05:00:00+08:00 2030-01-02T05:00:00+08:00",
		"CRON_TZ=Europe/Berlin 30 2 * * *": "2030-03-30T12:00:00+01:00 2030-03-31T03:00:00+02:00 2030-04-01T02:30:00+02:00",
		"TZ=Europe/Berlin 30 2 * * *":      "2030-10-26T12:00:00+02:00 2030-10-27T02:30:00+02:00 2030-10-28T02:30:00+01:00",
		"30 * * * * Europe/Berlin":         "2030-10-27T01:45:00+02:00 2030-10-27T02:30:00+02:00 2030-10-27T02:30:00+01:00 2030-10-27T03:30:00+01:00",
		"Europe/Berlin 30 * * * *":         "2030-03-31T01:45:00+01:00 2030-03-31T03:30:00+02:00",
		"@Daily America/Santiago":          "2024-09-07T12:00:00-04:00 2024-09-08T01:00:00-03:00 2024-09-09T00:00:00-03:00",
		"0 12 * * * Pacific/Apia":          "2011-12-29T13:00:00-10:00 2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00",
		"0 0 1 1 * America/New_York":       "2040-06-01T00:00:00-04:00 2041-01-01T00:00:00-05:00",
		"0 0 29 feb * UTC":                 "2096-03-01T00:00:00Z 2104-02-29T00:00:00Z",
		" 0  0 L * * UTC\r\n":              "2032-01-31T00:00:00Z 2032-02-29T00:00:00Z 2032-03-31T00:00:00Z",
		"0 0 13 * FRI UTC":                 "2030-01-10T00:00:00Z 2030-01-11T00:00:00Z 2030-01-13T00:00:00Z 2030-01-18T00:00:00Z",
		"0 20 * * sat-sun UTC":             "2030-01-01T00:00:00Z 2030-01-05T20:00:00Z 2030-01-06T20:00:00Z 2030-01-12T20:00:00Z",
		"0 0 * * 7 UTC":                    "2030-01-01T00:00:00Z 2030-01-06T00:00:00Z",
		"10/25 0,1 9-17/8 ? * tuesday UTC": "2030-01-01T09:01:00Z 2030-01-01T09:01:10Z 2030-01-01T09:01:35Z 2030-01-01T17:00:10Z",
	} {
		s, err := parse(spec)
		require.NoError(t, err, spec)
		want := strings.Fields(moments)
		at, err := time.Parse(time.RFC3339, want[0])
		require.NoError(t, err)
		for _, moment := range want[1:] {
			at = time.Unix(s.next(at.Unix()), 0).In(s.zone)
			assert.Equal(t, moment, at.Format(time.RFC3339), spec)
		}
	}
}

func TestATimeOfDayComesOnceEachDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/London", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu"} {
		for _, clock := range []string{"0 0", "30 0", "0 1", "45 1", "0 2", "15 2", "0 3"} {
			s, err := parse(clock + " * * * " + zone)
			require.NoError(t, err)
			at := s.next(time.Date(2039, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
			for range 800 {
				next := s.next(at)
				require.Equal(t, (at+s.offsetAt(at))/86400+1, (next+s.offsetAt(next))/86400, "%s %s after %d", clock, zone, at)
				require.Equal(t, next, s.next(at+random.Int64N(next-at)))
				at = next
			}
		}
	}
}

func TestABadSpecSaysWhy(t *testing.T) {
	for spec, want := range map[string]string{
		"": "write minute", "0 5 * *": "write minute", "60 * * * *": `the minute must be from 0 to 59, not "60"`, "0 0 30 2 *": "no such date",
		"0 5 * * * Asia/Shangai": `no time zone "Asia/Shangai"`, "TZ= 0 5 * * *": "no time zone", "*/0 * * * *": "step", "0 22-2 * * *": "backward",
		"0 0 * * fry": `the weekday must be from 0 to 7, not "fry"`, "0, * * * *": `not ""`,
	} {
		_, err := parse(spec)
		assert.ErrorContains(t, err, want, spec)
	}
}
