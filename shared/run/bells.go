package run

import "sync"

// topic is any change to a run, or only its end.
type topic struct {
	run string
	end bool
}

// bells tells goroutines at once of what this process did to a run. Everybody who listens
// also polls the store, so a change made elsewhere is merely noticed later. It is shared by
// every Engine because the routes and the worker of one process each build their own.
var bells = belfry{listeners: map[topic]map[chan struct{}]bool{}}

type belfry struct {
	mu        sync.Mutex
	listeners map[topic]map[chan struct{}]bool
}

func (b *belfry) listen(t topic) (rung <-chan struct{}, leave func()) {
	ch := make(chan struct{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners[t] == nil {
		b.listeners[t] = map[chan struct{}]bool{}
	}
	b.listeners[t][ch] = true
	return ch, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if delete(b.listeners[t], ch); len(b.listeners[t]) == 0 {
			delete(b.listeners, t)
		}
	}
}

func (b *belfry) ring(t topic) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for ch := range b.listeners[t] {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}
