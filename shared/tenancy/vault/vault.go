// Package vault owns accounts' credentials. Tables hold a [Ref] or a pointer to a value,
// and the value itself is behind the secret.Values port. Read [Vault.Open] first.
//
// Every value is written once, under a name of its own. A rotation is therefore a new
// value and a moved pointer: cached values cannot be stale, and Secrets Manager's limit
// of 100 versions to a name is never approached.
package vault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/cache"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
)

// MaxValueBytes limits a value.
const MaxValueBytes = 16 << 10

// Vault reads and writes credentials. It is safe for concurrent use, and holds a cache: keep one.
type Vault struct {
	store    store.Store
	values   secret.Values
	platform secret.Platform
	root     secret.Root
	workflow workflow.Workflow
	named    resource.Collection[named]
	decoder  store.Decoder[resource.Entry[named]]
	cache    *cache.Cache[string, secret.Secret]
}

// New does no I/O.
func New(db store.Store, values secret.Values, operators secret.Platform, root secret.Root, jobs workflow.Workflow) *Vault {
	return &Vault{
		store: db, values: values, platform: operators, root: root, workflow: jobs, named: namedKind.In(db),
		decoder: store.NewDecoder[resource.Entry[named]](), cache: cache.New[string, secret.Secret](16 << 20),
	}
}

// Ref points to a credential, and is safe to store. It has a Name or an ID.
type Ref struct {
	// Name is a secret of Tenant's, or an account-wide one.
	Name string `json:"name,omitempty"`
	// ID is an unnamed value of Tenant's, from [Vault.Keep].
	ID     string         `json:"id,omitempty"`
	Tenant scope.TenantID `json:"tenant,omitempty"`
	// TenantOnly keeps Name from resolving to an account-wide secret.
	TenantOnly bool `json:"tenant_only,omitempty"`
}

// Value is what a [Ref] pointed to. The zero Value is one that did not resolve.
type Value struct {
	// Version changes whenever the value does, and reveals nothing of it.
	Version string
	secret  secret.Secret
	hosts   []string
}

// Found reports whether there is such a credential, whichever hosts it may go to.
func (v Value) Found() bool { return v.Version != "" }

// For returns the credential if it may go to host, which has no port; else an empty one.
func (v Value) For(host string) secret.Secret {
	if !hostAllowed(v.hosts, host) {
		return secret.Secret{}
	}
	return v.secret
}

func hostAllowed(patterns []string, host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool {
		if suffix, ok := strings.CutPrefix(p, "*"); ok {
			return strings.HasSuffix(host, suffix)
		}
		return host == p
	})
}

// pointer says where a value is.
type pointer struct {
	Slot    string `json:"slot"`
	Version string `json:"version"`
	// Digest tells a repeated value from a new one, for a function that may not read values.
	Digest string `json:"digest"`
}

// entry is what the table knows of a credential.
type entry struct {
	pointer
	hosts []string
}

// Open returns one Value for each ref, in one round trip to the store. A credential that
// is missing or beyond the scope is the zero Value, not an error.
func (v *Vault) Open(ctx context.Context, s scope.Scope, refs ...Ref) ([]Value, error) {
	entries, err := v.entries(ctx, s, refs)
	if err != nil {
		return nil, err
	}
	values := make([]Value, len(refs))
	var group errgroup.Group
	group.SetLimit(8)
	for i, e := range entries {
		if e.Slot == "" {
			continue
		}
		if cached, ok := v.cache.Get(e.Slot); ok {
			values[i] = Value{e.Slot, cached, e.hosts}
			continue
		}
		group.Go(func() error {
			value, err := v.read(ctx, s, e.pointer)
			if !value.Empty() {
				values[i] = Value{e.Slot, value, e.hosts}
			}
			return err
		})
	}
	err = group.Wait()
	return values, err
}

// read fails for a value that the table points to and that cannot be had, so that nothing goes out with an empty one.
func (v *Vault) read(ctx context.Context, s scope.Scope, p pointer) (secret.Secret, error) {
	value, err := v.values.Get(ctx, valueName(s.AccountID(), p.Slot), p.Version)
	if errors.Is(err, secret.ErrNotFound) {
		return secret.Secret{}, fault.ServiceUnavailable.New("a credential's value cannot be read; try again, or store it again").Because(err)
	}
	if err != nil {
		return secret.Secret{}, fmt.Errorf("read a secret's value: %w", err)
	}
	v.cache.Put(p.Slot, value, value.Bytes())
	return value, nil
}

func valueName(account scope.AccountID, slot string) string { return string(account) + "/" + slot }

// entries returns the zero entry for a ref that points at nothing.
func (v *Vault) entries(ctx context.Context, s scope.Scope, refs []Ref) ([]entry, error) {
	entries := make([]entry, len(refs))
	places := make([][]store.Key, len(refs))
	for i, ref := range refs {
		places[i] = v.places(s, ref)
	}
	keys := slices.Concat(places...)
	if len(keys) == 0 {
		return entries, nil
	}
	items, err := v.store.BatchGet(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("look secrets up: %w", err)
	}
	for i, ref := range refs {
		for _, key := range places[i] {
			if item, ok := items[key]; ok {
				if entries[i], err = v.decodeEntry(ref, item); err != nil {
					return nil, err
				}
			}
		}
	}
	return entries, nil
}

// places returns where ref could be. Names are unique in an account, so at most one holds it.
func (v *Vault) places(s scope.Scope, ref Ref) []store.Key {
	switch {
	case !s.Reads(ref.Tenant) || ref.ID == "" && ref.Name == "":
		return nil
	case ref.ID != "":
		return []store.Key{unnamedKey(s, ref)}
	case ref.TenantOnly || ref.Tenant == scope.AccountWide:
		return []store.Key{v.named.SlotKey(s, ref.Tenant, ref.Name)}
	}
	return []store.Key{v.named.SlotKey(s, ref.Tenant, ref.Name), v.named.SlotKey(s, scope.AccountWide, ref.Name)}
}

func (v *Vault) decodeEntry(ref Ref, item store.Item) (entry, error) {
	if ref.ID != "" {
		r, err := store.Decode[pointer](item)
		return entry{pointer: r.Value}, err
	}
	r, err := v.decoder.Decode(item)
	return entry{r.Value.Value.Value, r.Value.Value.AllowedHosts}, err
}

// Presence is what can be known of a credential without reading it.
type Presence struct {
	Exists bool
	hosts  []string
}

// Allows reports whether the credential may go to host, which has no port.
func (p Presence) Allows(host string) bool { return hostAllowed(p.hosts, host) }

// Probe reports on each ref in one round trip, and reads no value.
func (v *Vault) Probe(ctx context.Context, s scope.Scope, refs ...Ref) (map[Ref]Presence, error) {
	entries, err := v.entries(ctx, s, refs)
	found := make(map[Ref]Presence, len(entries))
	for i, e := range entries {
		found[refs[i]] = Presence{e.Slot != "", e.hosts}
	}
	return found, err
}
