package ltls

// HeldBytes makes a session vm.Sized.
func (s *session) HeldBytes() int {
	// What crypto/tls holds cannot be asked for, so these are estimates.
	const configBytes, connectionBytes = 512, 8 << 10
	bytes := configBytes + s.plain.Cap() + cap(s.wire.incoming) + cap(s.wire.outgoing)
	if s.conn != nil {
		bytes += connectionBytes
	}
	return bytes
}
