package cron

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a container or Windows may have no zones of its own
	"unicode"
)

// A set has a bit for each value of a field.
type set uint64

func (s set) has(value int) bool { return s&(1<<value) != 0 }

const (
	allHours set = 1<<24 - 1
	// lastDay is the value of L, among the days of the month.
	lastDay = 32
)

type field struct {
	name        string
	least, most int
	words       []string // from least up
}

var weekdays = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")

var fields = [...]field{
	{"second", 0, 59, nil}, {"minute", 0, 59, nil}, {"hour", 0, 23, nil}, {"day", 1, 31, nil},
	{"month", 1, 12, strings.Fields("january february march april may june july august september october november december")},
	{"weekday", 0, 7, weekdays},
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

func parse(spec string) (*schedule, error) {
	words, zoneName := cutZone(strings.Fields(spec))
	zone, err := loadZone(zoneName)
	if err != nil {
		return nil, err
	}
	if len(words) == 1 && shorthands[strings.ToLower(words[0])] != "" {
		words = strings.Fields(shorthands[strings.ToLower(words[0])])
	}
	if len(words) == len(fields)-1 {
		words = slices.Insert(words, 0, "0")
	} else if len(words) != len(fields) {
		return nil, errors.New(`write minute, hour, day, month, weekday and zone, as in "0 5 * * * Asia/Shanghai"`)
	}
	s := &schedule{zone: zone}
	for i, into := range []*set{&s.seconds, &s.minutes, &s.hours, &s.days, &s.months, &s.weekdays} {
		for item := range strings.SplitSeq(strings.ToLower(words[i]), ",") {
			values, err := fields[i].parse(item)
			if err != nil {
				return nil, err
			}
			*into |= values
		}
	}
	s.weekdays |= s.weekdays >> 7 // Sunday has two numbers
	s.eitherDay = !strings.ContainsAny(words[3][:1]+words[5][:1], "*?")
	if s.nextReading(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("no such date ever comes")
	}
	return s, nil
}

func cutZone(words []string) (rest []string, zone string) {
	isZone := func(word string) bool {
		isWeekday := func(day string) bool { return strings.HasPrefix(strings.ToLower(word), day[:3]) }
		return unicode.IsLetter(rune(word[0])) && !slices.ContainsFunc(weekdays, isWeekday)
	}
	switch last := len(words) - 1; {
	case last < 1:
	case isZone(words[0]):
		return words[1:], strings.TrimPrefix(strings.TrimPrefix(words[0], "CRON_"), "TZ=")
	case last != len(fields)-2 && isZone(words[last]):
		return words[:last], words[last]
	}
	return words, "Local"
}

// zones spares each of many services a copy of its zone.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, known := zones.Load(name); known {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("there is no time zone %q: write a name such as Europe/Berlin or UTC, in that letter case", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// parse reads one item of a list.
func (f field) parse(item string) (values set, err error) {
	if f.name == "day" && item == "l" {
		return 1 << lastDay, nil
	}
	span, stepText, stepped := strings.Cut(item, "/")
	first, last, step := f.least, f.most, 1
	if stepped {
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > f.most {
			return 0, fmt.Errorf("the step of the %s must be from 1 to %d, not %q", f.name, f.most, stepText)
		}
	}
	if span != "*" && span != "?" {
		from, to, ranged := strings.Cut(span, "-")
		var lastErr error
		if first, err = f.value(from); ranged {
			last, lastErr = f.value(to)
		} else if !stepped {
			last = first
		}
		if err = cmp.Or(err, lastErr); err != nil {
			return 0, err
		}
	}
	if f.name == "weekday" && last == 0 && first > 0 {
		last = 7 // as in fri-sun
	} else if last < first {
		return 0, fmt.Errorf("the range %s of the %s runs backward: write two, with a comma between", span, f.name)
	}
	for value := first; value <= last; value += step {
		values |= 1 << value
	}
	return values, nil
}

func (f field) value(text string) (int, error) {
	if i := slices.IndexFunc(f.words, func(word string) bool { return len(text) >= 3 && strings.HasPrefix(word, text) }); i >= 0 {
		return f.least + i, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < f.least || value > f.most {
		return 0, fmt.Errorf("the %s must be from %d to %d, not %q", f.name, f.least, f.most, text)
	}
	return value, nil
}
