// Package metrics is luanet.metrics: a program's own counters, gauges and histograms,
// which all services of a node share and the admin port serves.
package metrics

import (
	"math"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/lua/vm"
)

// Open pushes luanet.metrics.
var Open = host.Opener(&vm.Library{Name: "metrics", Functions: vm.Functions{
	"counter": declarer("counter", vm.Functions{"add": recorder("counter", prometheus.Counter.Add)}),
	"gauge": declarer("gauge", vm.Functions{
		"set": recorder("gauge", prometheus.Gauge.Set), "add": recorder("gauge", prometheus.Gauge.Add),
	}),
	"histogram": declarer("histogram", vm.Functions{"observe": recorder("histogram", prometheus.Histogram.Observe)}),
}})

// declarer makes a function of (name, help, labels), and for a histogram its buckets.
func declarer(kind string, methods vm.Functions) lua.LGFunction {
	class := &vm.Class{Name: "metrics." + kind, Methods: methods}
	return func(L *lua.LState) int {
		d := declaration{kind: kind, name: vm.CheckString(L, 1), labels: optList(L, 3, maxLabels, "label names", vm.ToString)}
		if kind == "histogram" {
			if d.buckets = optList(L, 4, maxBuckets, "finite numbers", toFinite); d.buckets == nil {
				d.buckets = prometheus.DefBuckets
			}
		}
		m, err := registries.Of(host.Of(L).Node()).declare(d, vm.Opt(L, 2, vm.CheckString, ""))
		if err != nil {
			vm.Raise(L, "cannot declare the metric %q: %v", d.name, err)
		}
		return vm.Return(L, class.New(L, m))
	}
}

func toFinite(value lua.LValue) (float64, bool) {
	number, ok := vm.ToFloat(value)
	return number, ok && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func optList[T any](L *lua.LState, n, most int, wanted string, convert func(lua.LValue) (T, bool)) (list []T) {
	table := vm.Opt(L, n, vm.CheckTable, nil)
	if table == nil {
		return nil
	}
	// Each key stands for one item, so a hole or a named field shows as a missing item.
	for key, _ := vm.Next(L, table, lua.LNil); key != lua.LNil; key, _ = vm.Next(L, table, key) {
		item, ok := convert(vm.GetInt(table, int64(len(list)+1)))
		if list = append(list, item); !ok || len(list) > most {
			vm.ArgError(L, n, "a list of at most %d %s expected", most, wanted)
		}
	}
	return list
}

// recorder makes a method of (amount, label values...).
func recorder[T any](kind string, record func(series T, amount float64)) lua.LGFunction {
	return func(L *lua.LState) int {
		m, _ := vm.ToObject[*metric](vm.Arg(L, 1))
		if m == nil || m.kind != kind {
			return vm.TypeError(L, 1, "metrics."+kind)
		}
		amount, finite := toFinite(vm.Arg(L, 2))
		if !finite {
			vm.ArgError(L, 2, "a finite number expected, got %v", vm.CheckFloat(L, 2))
		} else if kind == "counter" && amount < 0 {
			vm.ArgError(L, 2, "a counter only rises, got %v", amount)
		} else if given := L.GetTop() - 2; given != len(m.labels) {
			vm.Raise(L, "metric %s needs a value for each of the labels {%s}, got %d", m.name, strings.Join(m.labels, ", "), given)
		}
		values := make([]string, len(m.labels))
		for i := range values {
			if truth, isBoolean := vm.Arg(L, i+3).(lua.LBool); isBoolean {
				values[i] = truth.String()
			} else {
				values[i] = strings.ToValidUTF8(vm.CheckString(L, i+3), "\ufffd")
			}
		}
		record(m.seriesOf(values).(T), amount)
		return 0
	}
}
