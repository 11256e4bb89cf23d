package compiler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is what the generator knows of a value. Typing the programs keeps most of them running to their end.
type kind int

const (
	small    kind = iota // an integer below 2^21 in size
	wide                 // any 64-bit integer
	text                 // a short string
	anything             // one of the above, a boolean or nil
	record               // a table whose fields x, y and items 1 to 3 are small
	callable             // takes two smalls and more, and returns one to three smalls
	number               // an integer or a float of any size
	kinds
)

type variable struct {
	name     string
	kind     kind
	readOnly bool
}

// generator writes a random program that ends and prints what it computes.
type generator struct {
	*rand.Rand
	scope    []variable
	names    int
	budget   int // statements left
	mayBreak bool
	inVararg bool
	labels   []string // that a goto may jump forward to
}

// prelude is shared by all programs.
const prelude = `
function show(...)
	local parts = table.pack(...)
	for i = 1, parts.n do parts[i] = tostring(parts[i]) end
	print(table.concat(parts, " "))
	return ...
end
function spent() fuel = fuel - 1 return fuel < 0 end
function guard(name) return setmetatable({}, { __close = function(_, err) show("close", name, err) end }) end
function upto(n, closing)
	return function(limit, i) if i < limit then return i + 1, i * 2 end end, n, 0, closing
end
function digest(t)
	local parts = {}
	for k, v in pairs(t) do parts[#parts + 1] = k .. "=" .. tostring(v) end
	table.sort(parts)
	return table.concat(parts, ",")
end
function passes(first, last, step)
	local seen = {}
	for n = first, last, step ~= 0 and step or 1 do
		if #seen == 3 then break end
		seen[#seen + 1] = n
	end
	return table.concat(seen, ",")
end
-- The lengths of tables with holes: filled key by key, a list with a far key, and constructors.
function lengths(a, b, c)
	local seats, list = {}, { 1, 2, 3 }
	for i, key in ipairs { a, b, c, a * b, b * c, a + c } do seats[key % 9 + 1] = i end
	for _ = 1, a % 6 do list[#list + 1] = 0 end
	for _ = 1, b % 4 do table.remove(list) end
	list[20 + c % 50] = 0
	local function maybe(n) return n % 2 == 0 or nil end
	return #seats + 10 * #list + 1000 * #{ maybe(a), maybe(b), maybe(c), maybe(a // 2), maybe(b // 2) } +
		10000 * #table.pack(maybe(a), maybe(c), maybe(b // 2))
end
methods = { mix = function(self, n) self.x = (self.x + n) % 1000 return self.y, n end }
methods.__index = methods
function run(source)
	fuel, g1, g2, gw, gs, ga = 200, 1, 2, 3, "s", nil
	gx = 2 ^ 53
	gr, gf = setmetatable({ 1, 2, 3, x = 4, y = 5 }, methods), function(a, b) return b, a end
	show("end", pcall(assert(load(source, "=program"))))
end
`

func generate(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), budget: 60, inVararg: true, scope: []variable{
		{name: "g1"}, {name: "g2"}, {name: "gw", kind: wide}, {name: "gs", kind: text},
		{name: "ga", kind: anything}, {name: "gr", kind: record}, {name: "gf", kind: callable}, {name: "gx", kind: number},
	}}
	return g.statements(20, 4) + g.showAll()
}

func (g *generator) choose(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) variable(k kind, toAssign bool) string {
	for {
		// Lean towards the innermost variables.
		v := g.scope[max(g.IntN(len(g.scope)), g.IntN(len(g.scope)))]
		if v.kind == k && (!toAssign || !v.readOnly) {
			return v.name
		}
	}
}

// expand fills in a template: $i, $w, $s, $a, $r, $f and $x are expressions of the kinds, $I, $R and
// $F variables, $c a comparison operator, $n a small positive literal and $m a list of values.
func (g *generator) expand(depth int, templates ...string) string {
	pieces := strings.Split(g.choose(templates...), "$")
	for i, piece := range pieces[1:] {
		var filled string
		switch code := piece[:1]; code {
		case "c":
			filled = g.choose("<", "<=", ">", ">=", "==", "~=")
		case "n":
			filled = fmt.Sprint(1 + g.IntN(9))
		case "m":
			filled = g.values(depth - 1)
		case "I", "R", "F":
			filled = g.variable(kind(strings.Index("IWSARF", code)), false)
		default:
			filled = g.expression(kind(strings.Index("iwsarfx", code)), depth-1)
		}
		pieces[i+1] = filled + piece[1:]
	}
	return strings.Join(pieces, "")
}

func (g *generator) expression(k kind, depth int) string {
	if depth <= 0 || g.IntN(5) == 0 {
		return g.leaf(k)
	}
	switch k {
	case small:
		return g.expand(depth, "(($i + $i) % 9973)", "(($i - $i * $i) % -8191)", "($i // $n)", "($i % ($i | 1))",
			"($i // ($i | 1))", "(- $i)", "($i & $i & 0xFFFFF)", "(~$i % 1000)", "($w >> 50)", "($w % 1000003)",
			"($a and $i or $i)", "($i or $a)", "($i $c $i and $i or $i)", "#$s", "$R.x", "$R[$i % 3 + 1]", "($r).y",
			"($F($i, $i))", "($F($i, $i, $m))", "($R:mix($i))", "select('#', $m)", "(show($i))", "#{ $i, $s, $F($i, $i) }",
			"math.floor($i / 4 + 0.5)", "math.max($i, math.abs($i))", "math.min($i, $i)", "(($i * $n + $i) % 65536)")
	case wide:
		return g.expand(depth, "($w & $w)", "($w | $i)", "($w ~ $w)", "(~$w)", "($w << $i % 70)", "($w >> $i % 70 - 3)",
			"($w * 0x100000001B3)", "($w * $w | 0)", "(($w * $i + $w) ~ 1)", "($w // ($i | 1))", "($w % ($w | 1))",
			"(($w * $w - $w) % ($w | 1))", "($a and $w or $i)")
	case text:
		return g.expand(depth, "($s .. $i .. $s):sub(-9)", "($w .. $s):sub(1, 24)", "($a and $s or $s)", "tostring($a)",
			"type($a)", "digest{ $a, k = $a, [$n + 1] = $a, $m }:sub(1, 60)", "(($s .. $n) .. $s):sub(3, 12)")
	case anything:
		return g.expand(depth, "$i", "$s", "$w", "($a and $a)", "($a or $a)", "(not $a)", "($a and $a or $a)",
			"($a or $a and $a)", "(not ($a or $a) and $a)", "($i $c $i)", "($s $c $s)", "($w $c $w)", "($i $c $w)",
			"($x $c $x)", "math.type($x)", "($x .. '')", "('%q'):format($x)", "select(2, pcall(function(n) return n | 0 end, $x))",
			"({ [1 << 53] = 1, [3] = 2, [0.5] = 3, [0] = 4 })[$x]", "passes($x, $x, $x)", "select(2, pcall(math.floor, $x))", "($a == $a)", "($a ~= nil)", "(show($m))", "({ $m })[$n // 4]", "(select(2, $a, $m))")
	case number:
		return g.expand(depth, "$i", "$w", "($x + $x)", "($x - $x)", "($x * $x)", "($x / $x)", "(- $x)", "($x ^ $n)", "($n ^ ($i / 64))",
			"($x // ($i | 1))", "($x % ($i | 1))", "($x // ($x + 0.0))", "($x % ($x + 0.0))", "math.max($x, $x)", "math.abs($x)",
			"(math.tointeger($x) or 0.5)", "(tonumber(tostring($x)) or 1)", "(('' .. $i) * $x)", "lengths($i, $i, $i)")
	case record:
		return g.expand(depth, "setmetatable({ $i, $i, x = $i, $i, y = $i }, methods)", "($a and $R or $R)",
			"setmetatable({ y = $i, ['x'] = $i; $i, $i, $F($i, $i) }, methods)")
	}
	return "function" + g.function(depth-1)
}

func (g *generator) leaf(k kind) string {
	if g.IntN(3) > 0 || k == record || k == callable {
		if k == anything {
			k = kind(g.IntN(int(record)))
		}
		return g.variable(k, false)
	}
	switch k {
	case small:
		return fmt.Sprintf("(%d)", g.IntN(300)-100)
	case wide:
		return fmt.Sprintf("0x%x", g.Uint64()>>g.IntN(24))
	case number:
		return g.choose("0.0", "(-0.0)", "3", "3.0", "0.5", "(-7.25)", "1e15", "1e100", "(1 << 53)", "(2 ^ 53)", "((1 << 53) + 1)", "(2 ^ 53 + 2)",
			"math.maxinteger", "math.mininteger", "(2 ^ 63)", "(-2 ^ 63)", "(math.maxinteger - 1)", "math.huge", "(0 / 0)")
	case text:
		return g.choose(`("")`, `('a')`, `("\x62\99")`, "([[d]])")
	}
	if g.inVararg && g.IntN(4) == 0 {
		return "(...)"
	}
	return g.choose("nil", "false", "true")
}

// values returns a list whose last expression may have any number of values.
func (g *generator) values(depth int) string {
	if g.inVararg && g.IntN(4) == 0 {
		return g.expand(depth, "...", "$a, ...", "..., $a")
	}
	return g.expand(depth, "$a", "$a, $a", "$F($i, $i)", "$F($i, $i), $a", "$a, $R:mix($i)", "show()", "nil, show($a, $a)")
}

func (g *generator) function(depth int) string {
	outer := *g
	first, second := g.newName("p"), g.newName("p")
	g.scope = append(slices.Clip(g.scope), variable{name: first}, variable{name: second})
	g.mayBreak, g.inVararg, g.labels = false, g.IntN(2) == 0, nil
	params := first + ", " + second
	if g.inVararg {
		params += ", ..."
	}
	body := g.statements(g.IntN(4), depth) + g.expand(2, "return $i", "return $i, $i, $I", "return $F($i, $i, $m)", "return $I")
	g.scope, g.mayBreak, g.inVararg, g.labels = outer.scope, outer.mayBreak, outer.inVararg, outer.labels
	return fmt.Sprintf("(%s)\nif spent() then return 0 end\n%s\nend", params, body)
}

func (g *generator) showAll() string {
	var shown []string
	for _, v := range g.scope[max(len(g.scope)-40, 0):] {
		switch v.kind {
		case record:
			shown = append(shown, "digest("+v.name+")")
		case callable:
			shown = append(shown, v.name+"(1, 2)")
		default:
			shown = append(shown, v.name)
		}
	}
	return "show(" + strings.Join(shown, ", ") + ")\n"
}

func (g *generator) statements(count, depth int) string {
	var lines strings.Builder
	for ; count > 0 && g.budget > 0; count-- {
		g.budget--
		if depth > 0 && g.IntN(3) == 0 {
			lines.WriteString(g.compound(depth - 1))
		} else {
			lines.WriteString(g.simple(depth))
		}
		lines.WriteString(";\n")
	}
	return lines.String()
}

func (g *generator) block(depth int, declared ...variable) string {
	outer := g.scope
	g.scope = append(slices.Clip(outer), declared...)
	body := g.statements(1+g.IntN(4), depth)
	if g.IntN(3) == 0 { // let a closure outlive the block
		body += g.variable(callable, true) + " = function" + g.function(0) + "\n"
	}
	g.scope = outer
	return "\n" + body
}

func (g *generator) loopBody(depth int, declared ...variable) string {
	return g.body(true, depth, declared...)
}

func (g *generator) body(mayLeave bool, depth int, declared ...variable) string {
	outer, next := *g, g.newName("next")
	if !mayLeave {
		g.labels = nil
	}
	g.mayBreak, g.labels = mayLeave, append(slices.Clip(g.labels), next)
	body := g.block(depth, declared...)
	g.mayBreak, g.labels = outer.mayBreak, outer.labels
	return body + "::" + next + "::\n"
}

func (g *generator) compound(depth int) string {
	name, other := g.newName("n"), g.newName("n")
	counter := variable{name: name, readOnly: true}
	switch g.IntN(9) {
	case 0:
		return g.expand(3, "if $a then") + g.block(depth) + "end"
	case 1:
		return g.expand(3, "if $a then") + g.block(depth) + g.expand(3, "elseif $a then") + g.block(depth) + "else" + g.block(depth) + "end"
	case 2:
		limits := g.expand(2, "1, 3", "$i % 3, $i % 4", "3, $i % 4, -1", "$i % 5, 2, $i % 3 - 1 | 1", "1, 2.5")
		return "for " + name + " = " + limits + " do" + g.loopBody(depth, variable{name: name}) + "end"
	case 3:
		values := g.expand(2, "upto($i % 4)", "upto(2, guard($s))", "ipairs{ $i, $i }")
		// Lua 5.4.4 itself may miss the closing value on a break, and 5.4.8 still does on a goto.
		mayLeave := !strings.Contains(values, "guard")
		return "for " + name + ", " + other + " in " + values + " do" + g.body(mayLeave, depth, counter, variable{name: other}) + "end"
	case 4:
		return fmt.Sprintf("local %s = 0 while %[1]s < 3 and %s do %[1]s = %[1]s + 1%[3]send", name, g.expression(anything, 2), g.loopBody(depth, counter))
	case 5:
		return fmt.Sprintf("local %s = 0 repeat local %s = %[1]s %[1]s = %[1]s + 1 do%[3]send until %[2]s > 1 or %[4]s",
			name, other, g.loopBody(depth, variable{name: other, readOnly: true}), g.expression(anything, 2))
	case 6:
		return fmt.Sprintf("local %s = 0 ::%s:: %[1]s = %[1]s + 1 do%[3]sif %[1]s < 3 then goto %[2]s end end", name, other, g.block(depth, counter))
	case 7:
		return "show(pcall(function" + strings.Replace(g.function(depth), "\nreturn", "\nif ga then error(gs) end return", 1) + ", 1, 2))"
	}
	g.scope = append(slices.Clip(g.scope), variable{name: name, kind: callable})
	return "local function " + name + g.function(depth)
}

func (g *generator) simple(depth int) string {
	switch g.IntN(12) {
	case 0, 1, 2:
		return g.declaration(depth)
	case 3, 4, 5, 6:
		return g.assignment(depth)
	case 7:
		return g.expand(1, "local _ <close> = guard($s)", "local _ <close> = nil", "do local _ENV = { g1 = $n } g2 = g1 end")
	case 8:
		jumps := []string{"return $i", "return $F($i, $i)"}
		if g.mayBreak {
			jumps = append(jumps, "break", "break")
		}
		if len(g.labels) > 0 {
			jumps = append(jumps, "goto "+g.choose(g.labels...), "goto "+g.choose(g.labels...))
		} else if g.IntN(3) > 0 {
			break
		}
		return g.expand(2, "if $i % 3 == 0 and $a then "+g.choose(jumps...)+" end")
	}
	return g.expand(4, "show($m)", "show($i, $w, $s)", "$F($i, $i)")
}

func (g *generator) declaration(depth int) string {
	var declared []variable
	var names, values []string
	for range 1 + g.IntN(3) {
		v := variable{name: g.newName("v"), kind: kind(g.IntN(int(kinds))), readOnly: g.IntN(6) == 0}
		attribute := ""
		if v.readOnly {
			attribute = " <const>"
		} else if g.IntN(6) == 0 {
			v.name = g.variable(v.kind, true) // shadows it
		}
		declared, names = append(declared, v), append(names, v.name+attribute)
		values = append(values, g.expression(v.kind, min(depth+1, g.IntN(4))))
	}
	if g.IntN(3) == 0 {
		for range 1 + g.IntN(3) {
			name := g.newName("v")
			declared, names = append(declared, variable{name: name, kind: anything}), append(names, name)
		}
		values = append(values, g.values(2))
	}
	g.scope = append(slices.Clip(g.scope), declared...)
	return "local " + strings.Join(names, ", ") + " = " + strings.Join(values, ", ")
}

func (g *generator) assignment(depth int) string {
	var targets, values []string
	for range 1 + g.IntN(2)*g.IntN(4) {
		k := kind(g.IntN(int(kinds)))
		target := g.variable(k, true)
		if g.IntN(4) == 0 {
			k, target = small, g.expand(2, "$R.x", "$R.y", "$R[$i % 3 + 1]", "$R[$n % 3 + 1]")
		}
		targets, values = append(targets, target), append(values, g.expression(k, min(depth+1, g.IntN(4))))
	}
	if g.IntN(4) == 0 {
		for range g.IntN(3) {
			targets = append(targets, g.variable(anything, true))
		}
		values = append(values, g.values(2))
	}
	return strings.Join(targets, ", ") + " = " + strings.Join(values, ", ")
}
