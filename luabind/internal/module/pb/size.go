package pb

// HeldBytes makes a buffer vm.Sized.
func (b *buffer) HeldBytes() int { return cap(b.data) }

// HeldBytes makes a slice vm.Sized. Its views share their bytes.
func (s *slice) HeldBytes() int { return cap(s.data) }

// loadedBytesPerByte is roughly how much larger a schema is once loaded.
const loadedBytesPerByte = 10

// HeldBytes makes a state vm.Sized. A schema that the node shares is left out.
func (s *state) HeldBytes() (bytes int) {
	for _, set := range s.own.sets {
		bytes += len(set) * loadedBytesPerByte
	}
	return bytes
}
