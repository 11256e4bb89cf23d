package sproto

import (
	"fmt"
	"math/bits"
)

// Packing works on groups of 8 bytes. A group becomes a bit mask and its bytes that are
// not zero. The mask 0xff instead opens a run: a count less one, then groups as they are.
const (
	groupSize = 8
	runMask   = 0xff
	maxRun    = 256
	// A group with this many bytes that are not zero continues a run, though it would not open one.
	denseEnough = 6
)

func zeroPack(data string) []byte {
	out := make([]byte, 0, len(data)+len(data)/(maxRun*groupSize)*2+groupSize+2)
	countAt := 0 // where the open run keeps its count, or 0
	for len(data) > 0 {
		var group [groupSize]byte
		data = data[copy(group[:], data):]
		var mask byte
		for i, b := range group {
			if b != 0 {
				mask |= 1 << i
			}
		}
		switch {
		case countAt > 0 && out[countAt] < maxRun-1 && bits.OnesCount8(mask) >= denseEnough:
			out[countAt]++
			out = append(out, group[:]...)
		case mask == runMask:
			countAt = len(out) + 1
			out = append(append(out, runMask, 0), group[:]...)
		default:
			countAt = 0
			for out = append(out, mask); mask != 0; mask &= mask - 1 {
				out = append(out, group[bits.TrailingZeros8(mask)])
			}
		}
	}
	return out
}

func zeroUnpack(data string) ([]byte, error) {
	in, out := span{data: data}, make([]byte, 0, min(2*len(data)+groupSize, maxMessage))
	for len(in.data) > 0 {
		mask := in.data[0]
		in = span{in.data[1:], in.offset + 1}
		size := bits.OnesCount8(mask)
		if mask == runMask {
			count, err := in.take(1, "a run's length")
			if err != nil {
				return nil, err
			}
			size = (int(count.data[0]) + 1) * groupSize
		}
		stored, err := in.take(uint64(size), "a group")
		if err != nil {
			return nil, err
		}
		if mask == runMask {
			out = append(out, stored.data...)
		} else {
			var group [groupSize]byte
			for i := 0; mask != 0; i, mask = i+1, mask&(mask-1) {
				group[bits.TrailingZeros8(mask)] = stored.data[i]
			}
			out = append(out, group[:]...)
		}
		if len(out) > maxMessage {
			return nil, fmt.Errorf("at byte %d, %w", in.offset, errTooLarge)
		}
	}
	return out, nil
}
