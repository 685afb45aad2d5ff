// Package ahead overlaps a read with other work, which on AWS saves a round trip.
package ahead

// Start begins a read, and returns the function that waits for its result. That may be called
// many times. It waits on a channel, since a wait for a lock would stop the tests' fake clock.
func Start[T any](read func() (T, error)) func() (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = read()
	}()
	return func() (T, error) {
		<-done
		return value, err
	}
}
