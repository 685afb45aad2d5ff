// Package ahead overlaps a read with other work, which on AWS saves a round trip.
package ahead

import "sync"

// Start begins a read, and returns the function that gives its result. If that is called before
// the read's goroutine has begun, the caller reads by itself, so a quick store adds no wait.
func Start[T any](read func() (T, error)) func() (T, error) {
	result := sync.OnceValues(read)
	go func() { _, _ = result() }() // The caller gets the same.
	return result
}
