package vault

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/secret"
)

// Source says whose key a provider is called with. Replies show it as key_source.
type Source string

// The sources of a provider's key.
const (
	FromVault    Source = "vault"
	FromPlatform Source = "platform"
)

// KeyName asks for a provider's key.
type KeyName struct {
	// Name is the key's variable, such as OPENAI_API_KEY.
	Name string
	// Host is the provider's, without a port, for a secret that has allowed_hosts.
	Host string
}

// ProviderKey is a provider's key. Source is empty when there is none.
type ProviderKey struct {
	Value  secret.Secret
	Source Source
	// Fingerprint names this version of this key, and is safe to store. Accounts share
	// a fingerprint only when they share the platform's key.
	Fingerprint string
	// Version changes with the key too, and can be known without reading it.
	Version string
}

// ProviderKeys returns one key for each name: the one in the vault that s can see, else
// the platform's. It takes one round trip to the store.
func (v *Vault) ProviderKeys(ctx context.Context, s scope.Scope, names ...KeyName) ([]ProviderKey, error) {
	own, err := v.Open(ctx, s, keyRefs(s, names)...)
	if err != nil {
		return nil, err
	}
	keys := make([]ProviderKey, len(names))
	var group errgroup.Group
	for i, n := range names {
		if value := own[i].For(n.Host); !value.Empty() {
			keys[i] = ProviderKey{value, FromVault, own[i].Version, own[i].Version}
		} else if n.Name != "" {
			group.Go(func() (err error) {
				keys[i], err = v.platformKey(ctx, n.Name)
				return err
			})
		}
	}
	err = group.Wait()
	return keys, err
}

// ProbeProviderKeys is ProviderKeys for a function that may read no value. It fills only Source and Version.
func (v *Vault) ProbeProviderKeys(ctx context.Context, s scope.Scope, names ...KeyName) ([]ProviderKey, error) {
	own, err := v.entries(ctx, s, keyRefs(s, names))
	if err != nil {
		return nil, err
	}
	keys := make([]ProviderKey, len(names))
	var group errgroup.Group
	for i, n := range names {
		if own[i].Slot != "" && hostAllowed(own[i].hosts, n.Host) {
			keys[i] = ProviderKey{Source: FromVault, Version: own[i].Slot}
			continue
		}
		group.Go(func() error {
			version, err := v.platform.Version(ctx, n.Name)
			if version != "" {
				keys[i] = ProviderKey{Source: FromPlatform, Version: version}
			}
			return err
		})
	}
	err = group.Wait()
	return keys, err
}

func keyRefs(s scope.Scope, names []KeyName) []Ref {
	tenant, _ := s.Confined()
	refs := make([]Ref, len(names))
	for i, n := range names {
		refs[i] = Ref{Name: n.Name, Tenant: tenant}
	}
	return refs
}

func (v *Vault) platformKey(ctx context.Context, name string) (ProviderKey, error) {
	value, version, err := v.platform.Key(ctx, name)
	if err != nil {
		return ProviderKey{}, fmt.Errorf("read the platform's %s: %w", name, err)
	}
	if value.Empty() {
		return ProviderKey{}, nil
	}
	return ProviderKey{value, FromPlatform, ids.Digest(name+"\x00"+value.Reveal(), 8), version}, nil
}
