package http

// HeldBytes makes a reader vm.Sized.
func (r *reader) HeldBytes() int { return r.pending.Cap() }

// HeldBytes makes a decoder vm.Sized.
func (d *decoder) HeldBytes() int { return d.pending.Cap() + cap(d.fragments) }
