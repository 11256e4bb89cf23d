package mysql

import (
	"database/sql/driver"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

// A reply is all that the server answered to one command.
type reply struct {
	text     string // of the statements that ran
	outcomes []outcome
	sets     []rowSet // one for each outcome that hasRows
	err      error    // ends the statements
	binary   bool     // from a prepared statement

	statementID int64
	description [][]byte
}

type rowSet struct {
	columns []string
	cells   []lua.LValue // row after row
	bytes   int
}

func (r *reply) read(rows driver.Rows, err error) error {
	if err != nil {
		return err
	}
	for err == nil && len(rows.Columns()) > 0 {
		if err = r.readSet(rows); err == nil {
			err = rows.(driver.RowsNextResultSet).NextResultSet()
		}
	}
	if closing := rows.Close(); err == nil || errors.Is(err, io.EOF) {
		return closing
	}
	return err
}

func (r *reply) readSet(rows driver.Rows) error {
	set := rowSet{columns: rows.Columns()}
	types, row := make([]columnType, len(set.columns)), make([]driver.Value, len(set.columns))
	for i := range types {
		types[i].name = rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		_, types[i].decimals, _ = rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
	}
	for {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			r.sets = append(r.sets, set)
			return nil
		} else if err != nil {
			return err
		}
		for i, value := range row {
			cell := r.cell(value, types[i])
			text, _ := cell.(lua.LString)
			set.cells, set.bytes = append(set.cells, cell), set.bytes+len(text)
		}
	}
}

type columnType struct {
	name     string
	decimals int64
}

// writtenWhole reports whether the server wrote a float with no point or exponent, which skynet reads as an integer.
func (c columnType) writtenWhole(value float64) bool {
	const anyDecimals, firstWithExponent = 31, 1e15
	size := math.Abs(value)
	return c.decimals == 0 && size < 1<<63 || c.decimals >= anyDecimals && size < firstWithExponent && size == math.Trunc(size)
}

func (r *reply) float(value float64, column columnType) lua.LValue {
	if !r.binary && column.writtenWhole(value) {
		return vm.Integer(int64(value))
	}
	return lua.LNumber(value)
}

func (r *reply) cell(value driver.Value, column columnType) lua.LValue {
	switch value := value.(type) {
	case int64:
		return vm.Integer(value)
	case float64:
		return r.float(value, column)
	case float32:
		if r.binary {
			return lua.LNumber(value)
		}
		asWritten, _ := strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64)
		return r.float(asWritten, column)
	case []byte:
		text, wide := string(value), strings.HasSuffix(column.name, "BIGINT")
		if wide && r.binary {
			bits, _ := strconv.ParseUint(text, 10, 64)
			return vm.Integer(int64(bits))
		}
		if wide || strings.HasSuffix(column.name, "DECIMAL") {
			if number, ok := vm.ParseNumber(text); ok {
				return number
			}
		}
		return lua.LString(text)
	}
	return lua.LNil
}

func (set rowSet) table(L *lua.LState, compact bool) *lua.LTable {
	const cellBytes = 64
	vm.Charge(L, set.bytes+len(set.cells)*cellBytes)
	// Of two columns with one name, the later wins.
	var names []string
	fieldOf, slots := map[string]int{}, make([]int, len(set.columns))
	for i, name := range set.columns {
		if _, seen := fieldOf[name]; !seen {
			fieldOf[name], names = len(names), append(names, name)
		}
		slots[i] = fieldOf[name]
	}
	shape, fields, width := vm.NewShape(names...), make([]lua.LValue, len(names)), len(set.columns)
	rows, pacer := make([]lua.LValue, len(set.cells)/width), vm.Pacer{}
	for n := range rows {
		pacer.Step(L)
		cells := set.cells[n*width:][:width]
		if compact {
			row := vm.NewTable(width, 0)
			for i, cell := range cells {
				vm.SetInt(row, int64(i+1), cell)
			}
			rows[n] = row
			continue
		}
		for i, cell := range cells {
			fields[slots[i]] = cell
		}
		rows[n] = codec.Record(shape, fields)
	}
	return vm.NewList(rows)
}

var (
	statusShape    = vm.NewShape("affected_rows", "insert_id", "server_status", "warning_count", "message")
	statementShape = vm.NewShape("prepare_id", "field_count", "param_count", "warning_count", "params", "fields")
	columnShape    = vm.NewShape("name", "type", "is_signed")
)

func (s status) table() *lua.LTable {
	message := lua.LNil
	if s.message != "" {
		message = lua.LString(s.message)
	}
	return statusShape.New(vm.Integer(int64(s.affectedRows)), vm.Integer(int64(s.insertID)),
		vm.Integer(int64(s.flags)), vm.Integer(int64(s.warnings)), message)
}

// table gives the reply the shape that it has in skynet.
func (r *reply) table(L *lua.LState, compact bool) *lua.LTable {
	if r.statementID != 0 {
		return r.statementTable()
	}
	var results []lua.LValue
	sets := r.sets
	for _, ended := range r.outcomes {
		if !ended.hasRows {
			results = append(results, ended.table())
		} else if len(sets) > 0 {
			results, sets = append(results, sets[0].table(L, compact)), sets[1:]
		}
	}
	if len(results) == 1 && r.err == nil {
		return results[0].(*lua.LTable)
	}
	all := vm.NewList(results)
	if len(results) > 0 {
		vm.SetString(all, "multiresultset", lua.LTrue)
		if r.binary {
			vm.SetString(all, "mulitresultset", lua.LTrue) // skynet's spelling for a prepared statement
		}
	}
	if r.err != nil {
		addError(all, r.err)
	}
	return all
}

func addError(t *lua.LTable, err error) {
	vm.SetString(t, "badresult", lua.LTrue)
	var refusal *gomysql.MySQLError
	if !errors.As(err, &refusal) {
		vm.SetString(t, "err", lua.LString(err.Error()))
		return
	}
	vm.SetString(t, "err", lua.LString(refusal.Message))
	vm.SetString(t, "errno", vm.Integer(int64(refusal.Number)))
	vm.SetString(t, "sqlstate", lua.LString(refusal.SQLState[:]))
}

func (r *reply) statementTable() *lua.LTable {
	head := cursor(r.description[0])
	head.take(1 + 4) // the mark, and the server's id
	fields, params := head.fixed(2), head.fixed(2)
	head.take(1)
	lists := [2]*lua.LTable{vm.NewTable(0, 0), vm.NewTable(0, 0)}
	for i, packet := range r.description[1:] {
		if uint64(i) < params {
			vm.Append(lists[0], columnTable(packet))
		} else {
			vm.Append(lists[1], columnTable(packet))
		}
	}
	return statementShape.New(vm.Integer(r.statementID), vm.Integer(int64(fields)), vm.Integer(int64(params)),
		vm.Integer(int64(head.fixed(2))), lists[0], lists[1])
}

func columnTable(c cursor) *lua.LTable {
	const nameAt, flagUnsigned = 4, 0x20
	var texts [6]string
	for i := range texts {
		texts[i] = c.text()
	}
	c.take(1 + 2 + 4) // the size of the rest, the character set and the width
	kind, signed := c.fixed(1), lua.LValue(lua.LNil)
	if c.fixed(2)&flagUnsigned == 0 {
		signed = lua.LTrue
	}
	return columnShape.New(lua.LString(texts[nameAt]), vm.Integer(int64(kind)), signed)
}
