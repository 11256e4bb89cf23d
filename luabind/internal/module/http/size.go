package http

// HeldBytes makes a reader vm.Sized.
func (r *reader) HeldBytes() int { return max(len(r.pending), cap(r.joined)) }

// HeldBytes makes a decoder vm.Sized.
func (d *decoder) HeldBytes() int { return d.pending.Cap() + cap(d.fragments) }
