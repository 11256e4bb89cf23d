package socket

// HeldBytes makes a buffer vm.Sized.
func (b *buffer) HeldBytes() int { return b.backing }

// HeldBytes makes a packetQueue vm.Sized.
func (q *packetQueue) HeldBytes() int {
	const packetBytes, partialBytes = 24, 96
	bytes := packetBytes * cap(q.whole)
	for _, p := range q.whole {
		bytes += len(p.text)
	}
	for _, input := range q.partial {
		bytes += partialBytes + input.backing
	}
	return bytes
}
