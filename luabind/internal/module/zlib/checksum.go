package zlib

import (
	"hash/adler32"
	"hash/crc32"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/codec"
	"luanet/luabind/internal/lua/vm"
)

type checksum struct {
	initial uint32
	update  func(sum uint32, data []byte) uint32
	// join gives the sum of two texts in a row from the sum of each, and the size of the second.
	join func(first, second uint32, size uint64) uint32
}

var (
	adler = checksum{1, func(sum uint32, data []byte) uint32 { return joinAdler(sum, adler32.Checksum(data), uint64(len(data))) }, joinAdler}
	crc   = checksum{0, func(sum uint32, data []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, data) }, joinCRC}
)

// open returns a function that keeps a running sum. Given a sum and a text, it returns the next sum instead.
func (c checksum) open(L *lua.LState) int {
	sum, size := c.initial, uint64(0)
	if L.GetTop() > 0 {
		if vm.TypeOf(vm.Arg(L, 1)) != lua.LTFunction {
			sum = uint32(vm.CheckInteger(L, 1))
		}
		return vm.Return(L, lua.LNumber(c.update(sum, codec.CheckBytes(L, 2))))
	}
	return vm.Return(L, vm.Function("zlib.checksum", func(L *lua.LState) int {
		if other := vm.Arg(L, 1); vm.TypeOf(other) == lua.LTFunction {
			vm.Call(L, vm.Return(L, other)-1, 2)
			otherSum, isSum := vm.ToInteger(L.Get(-2))
			otherSize, isSize := vm.ToInteger(L.Get(-1))
			if !isSum || !isSize {
				vm.ArgError(L, 1, "expected function to return two numbers")
			}
			sum, size = c.join(sum, uint32(otherSum), uint64(otherSize)), size+uint64(otherSize)
		} else if L.GetTop() > 0 {
			data := codec.CheckBytes(L, 1)
			sum, size = c.update(sum, data), size+uint64(len(data))
		}
		return vm.Return(L, lua.LNumber(sum), lua.LNumber(size))
	}))
}

// joinAdler: the first text raises each running total of the second by the sum of its bytes.
func joinAdler(first, second uint32, size uint64) uint32 {
	const modulus = 65521
	lead := uint64(first&0xffff) + modulus - 1
	low := (lead + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + size%modulus*lead) % modulus
	return uint32(high<<16 | low)
}

// joinCRC multiplies the first sum by x^8 for each byte of the second text, by repeated squaring.
func joinCRC(first, second uint32, size uint64) uint32 {
	for power := uint32(1) << (31 - 8); size > 0; size, power = size>>1, multiply(power, power) {
		if size&1 == 1 {
			first = multiply(first, power)
		}
	}
	return first ^ second
}

// multiply works modulo the CRC's polynomial, with x^0 in the top bit.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^b&1*crc32.IEEE {
		product ^= a >> 31 * b
	}
	return product
}
