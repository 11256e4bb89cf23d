package compiler_test

import "testing"

// BenchmarkOperators times a thousand passes of a loop around one statement.
func BenchmarkOperators(b *testing.B) {
	for _, bench := range [][2]string{
		{"empty", ""},
		{"add", "x = x + i"},
		{"wrap", "x = (x + 7) % 1000"},
		{"modulo", "x = (i + 1000000) % 7"},
		{"bits", "x = x >> 3 & 0xFF | i"},
		{"generator", "x = (x * 1103515245 + 12345) % 2147483648"},
		{"length", "x = #list"},
		{"concat", "x = 'item' .. i"},
		{"record", "x = { id = i, name = 'n', hp = 1 }"},
		{"loop", "for _ = i, i do end"},
	} {
		proto := compile(b, "local x, list = 1, { 1, 2, 3 } for i = 1, 1000 do "+bench[1]+" end")
		b.Run(bench[0], func(b *testing.B) {
			for b.Loop() {
				call(b, proto)
			}
		})
	}
}
