package engine

// Awaited runs fn, and makes Block wait for it unless Block has returned. It is
// for a callback within Request or Cancel, which the stream's end may overtake.
func (s *Scope) Awaited[_ lazy](fn func()) {
	if s.waiter.tryHold() {
		defer s.waiter.release()
	}
	fn()
}
