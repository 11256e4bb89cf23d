package pattern

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s *byteSet) addRange(first, last byte) {
	for c := int(first); c <= int(last); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
}

func (s *byteSet) addAll(other *byteSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *byteSet) overlaps(other *byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

func (s *byteSet) inverse() *byteSet { return &byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func setOf(members string) *byteSet {
	set := &byteSet{}
	for _, c := range []byte(members) {
		set.addRange(c, c)
	}
	return set
}

var (
	everyByte   = *new(byteSet).inverse()
	specials    = setOf("^$*+?.([%-")
	quantifiers = setOf("?*+-")
)

// classes has the set for each letter that may follow %, in the C locale.
var classes = func() (sets [256]*byteSet) {
	for letter, ranges := range map[byte]string{
		'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'g': "!~", 'l': "az", 'p': "!/:@[`{~",
		's': "\t\r  ", 'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
	} {
		set := &byteSet{}
		for ; ranges != ""; ranges = ranges[2:] {
			set.addRange(ranges[0], ranges[1])
		}
		sets[letter], sets[letter-'a'+'A'] = set, set.inverse()
	}
	return sets
}()

// parseBracket reads the [set] that source starts with. The set is nil if it is never closed.
func parseBracket(source string) (set *byteSet, size int) {
	start := 1
	if len(source) > 1 && source[1] == '^' {
		start = 2
	}
	end := start
	for ; end < len(source) && (source[end] != ']' || end == start); end++ {
		if source[end] == '%' {
			end++
		}
	}
	if end >= len(source) {
		return nil, 0
	}
	set = &byteSet{}
	for at := start; at < end; at++ {
		switch c := source[at]; {
		case c == '%':
			if at++; classes[source[at]] != nil {
				set.addAll(classes[source[at]])
			} else {
				set.addRange(source[at], source[at])
			}
		case at+2 < end && source[at+1] == '-':
			at += 2
			set.addRange(c, source[at])
		default:
			set.addRange(c, c)
		}
	}
	if start == 2 {
		set = set.inverse()
	}
	return set, end + 1
}
