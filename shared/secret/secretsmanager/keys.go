package secretsmanager

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"bancada/shared/fault"
	"bancada/shared/secret"
)

// keysFresh is how long a change by the operator can go unseen. These secrets have no
// version in the store to be cached by.
const keysFresh = time.Minute

// Keys implements secret.Platform. It is safe for concurrent use.
type Keys struct {
	client Client
	prefix string
	known  sync.Map // name → reading
}

type reading struct {
	value secret.Secret
	at    time.Time
}

// Keys returns the secrets that the operator sets, whose names all start with prefix.
func (c Client) Keys(prefix string) *Keys { return &Keys{client: c, prefix: prefix} }

// Key implements secret.Platform. While the service is out of reach, the last reading serves.
func (k *Keys) Key(ctx context.Context, name string) (secret.Secret, error) {
	stored, _ := k.known.Load(name)
	last, known := stored.(reading)
	if known && time.Since(last.at) < keysFresh {
		return last.value, nil
	}
	value, err := k.client.read(ctx, k.prefix+name, nil)
	switch {
	case known && errors.Is(err, fault.ServiceUnavailable):
		value = last.value
	case err != nil && !errors.Is(err, secret.ErrNotFound):
		return secret.Secret{}, err
	}
	// A key that was stored from a file ends in a line break, which no header may hold.
	value = secret.New(strings.TrimSpace(value.Reveal()))
	// Only the wall clock is sure to run while a Lambda is frozen.
	k.known.Store(name, reading{value, time.Now().Round(0)})
	return value, nil
}
