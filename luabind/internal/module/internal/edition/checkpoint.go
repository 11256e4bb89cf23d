package edition

// Checkpoint returns a function that gives the shelf the values that it has now, and no others.
func (s *Shelf[T]) Checkpoint() (restore func()) {
	kept := map[any]any{}
	for name, value := range s.Range {
		kept[name] = value
	}
	return func() {
		s.Clear()
		for name, value := range kept {
			s.Store(name, value)
		}
	}
}
