// Package secret owns the type that carries a credential, and the ports through
// which credentials are kept. Read [Secret] first.
package secret

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
)

// Secret is a credential that cannot be printed, logged or marshalled.
// It hides its value in a closure because fmt walks unexported fields.
type Secret struct{ open func() *held }

type held struct {
	value string
	// The forms that a [Scrubber] looks for are worked out once, since a kept secret is scrubbed on every call.
	once         sync.Once
	exact, loose []string
}

// New wraps a value.
func New(v string) Secret {
	h := &held{value: v}
	return Secret{func() *held { return h }}
}

// Reveal returns the value. Call it only where the value is sent or sealed.
func (s Secret) Reveal() string {
	if s.open == nil {
		return ""
	}
	return s.open().value
}

// Bytes is about how much memory s takes once it has been scrubbed.
func (s Secret) Bytes() int { return 512 + 32*len(s.Reveal()) }

// Empty reports whether there is no value.
func (s Secret) Empty() bool { return s.Reveal() == "" }

func (Secret) String() string { return "[secret]" }

// MarshalText hides the value from JSON and from logs.
func (Secret) MarshalText() ([]byte, error) { return []byte("[secret]"), nil }

// ErrNotFound means that there is no such value, or that it cannot be deciphered.
var ErrNotFound = errors.New("secret value not found")

// Values is the port that keeps accounts' secret values, under names that the vault
// makes up from ASCII letters, digits and "/_". A passing failure is fault.ServiceUnavailable.
type Values interface {
	// Put adds a version to name, which it creates if need be. Earlier versions stay readable.
	Put(ctx context.Context, name string, value Secret) (version string, err error)
	// Get returns one version, or ErrNotFound.
	Get(ctx context.Context, name, version string) (Secret, error)
	// Delete removes every version. Deleting nothing is not an error.
	Delete(ctx context.Context, name string) error
}

// NewVersion returns a version in the form that Secrets Manager demands, so that a value can move there with it.
func NewVersion() string { return (rand.Text() + rand.Text())[:32] }

// Platform is the port that reads the operator's credentials, by variable name.
type Platform interface {
	// Key returns a key and its version, both empty when the operator has not set that one.
	// The version changes with the value, and is safe to store.
	Key(ctx context.Context, name string) (value Secret, version string, err error)
	// Version returns what Key would, and needs no permission to read the value.
	Version(ctx context.Context, name string) (string, error)
}
