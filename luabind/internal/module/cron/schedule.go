package cron

import "time"

const (
	day = 24 * time.Hour
	// searchYears is the longest wait for a 29 February on a given weekday.
	searchYears = 40
)

type schedule struct {
	seconds, minutes, hours, days, months, weekdays set
	// eitherDay is cron's rule for a spec that has both days and weekdays.
	eitherDay bool
	zone      *time.Location
}

// namesHours tells a time of day, which must come just once, from a rhythm, which goes on through a change of the clocks.
func (s *schedule) namesHours() bool { return s.hours != allHours }

// next returns the first moment of the schedule after another. It walks the periods in which the zone has one offset.
func (s *schedule) next(after int64) int64 {
	for from := after + 1; ; {
		offset := s.offsetAt(from)
		start, end := time.Unix(from, 0).In(s.zone).ZoneBounds()
		if s.namesHours() && !start.IsZero() {
			repeated := s.offsetAt(start.Unix()-1) - offset
			from = max(from, start.Unix()+repeated)
		}
		reading := s.nextReading(time.Unix(from+offset, 0).UTC()).Unix()
		// For the last day of a leap year, Go can give an end that has passed.
		change := max(end.Unix(), from+1)
		if end.Unix() <= from && s.offsetAt(from+3600) == offset {
			change = from + 3600
		}
		switch {
		case end.IsZero() || reading-offset < change:
			return reading - offset
		case s.namesHours() && reading < change+s.offsetAt(change):
			return change // the clocks skip that reading
		}
		from = change
	}
}

func (s *schedule) offsetAt(moment int64) int64 {
	_, offset := time.Unix(moment, 0).In(s.zone).Zone()
	return int64(offset)
}

// nextReading returns the first date and time from t on that fits, or zero. Both are what a clock shows, held as UTC.
func (s *schedule) nextReading(t time.Time) time.Time {
	for end := t.AddDate(searchYears, 0, 1); t.Before(end); {
		var unit time.Duration
		switch {
		case !s.hasDate(t):
			unit = day
		case !s.hours.has(t.Hour()):
			unit = time.Hour
		case !s.minutes.has(t.Minute()):
			unit = time.Minute
		case !s.seconds.has(t.Second()):
			unit = time.Second
		default:
			return t
		}
		t = t.Truncate(unit).Add(unit)
	}
	return time.Time{}
}

func (s *schedule) hasDate(t time.Time) bool {
	byDay := s.days.has(t.Day()) || s.days.has(lastDay) && t.Add(day).Day() == 1
	byWeekday := s.weekdays.has(int(t.Weekday()))
	return s.months.has(int(t.Month())) && (byDay && byWeekday || s.eitherDay && (byDay || byWeekday))
}
