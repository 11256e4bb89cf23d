package stopping

// Fail is for a Flusher that has lost data. It makes the exit status 1, unless that is higher.
func (q *Sequence) Fail() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.status = max(q.status, 1)
}
