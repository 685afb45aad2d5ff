package account

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
)

// A key is "bk_", its account's id, "_" and 130 random bits. Naming the account lets
// one round trip fetch both the key and the account.
const (
	keyPrefix     = "bk_"
	accountPrefix = "acct"
)

// Key is what is stored of an API key: its hash, never the key.
type Key struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Scopes is nil for a key that has all of its role's, those of later releases too.
	Scopes []string `json:"scopes"`
	// Exact is false for a key from before tenants:write. If that lists all the scopes that there were, it has this one too.
	Exact     bool       `json:"exact,omitempty"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	Last4     string     `json:"last4"`
	Hash      string     `json:"hash"`
}

// Permissions returns all that the key may do.
func (k Key) Permissions() Permission {
	p := grants[k.Role] | AnyKey
	if k.Scopes != nil {
		narrowed, _ := parseScopes(k.Scopes) // A name that is not known here grants nothing.
		if !k.Exact && narrowed|TenantsWrite == allScopes {
			return p
		}
		p &= narrowed | ^allScopes
	}
	return p
}

var keyKind = resource.Kind[Key]{Name: "key", Prefix: "key", NotFound: fault.KeyNotFound}

// KeyRequest asks for a key.
type KeyRequest struct {
	Name      string     `json:"name" minLength:"1" maxLength:"100"`
	Role      Role       `json:"role" enum:"owner,admin,member,approver,viewer"`
	Scopes    []string   `json:"scopes,omitempty" doc:"Narrows the role."`
	Tenant    *string    `json:"tenant_external_id,omitempty" doc:"Holds the key to one tenant."`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
}

// Issued is a new key, the one time that its value is known.
type Issued struct {
	resource.Entry[Key]
	Secret secret.Secret
}

// Issue makes a key that is no stronger, and lasts no longer, than the caller's own.
func (s Store) Issue(ctx context.Context, c Caller, req KeyRequest) (Issued, error) {
	tenant, err := c.Scope.Place(req.Tenant)
	if err != nil {
		return Issued{}, err
	}
	asked, err := parseScopes(req.Scopes)
	if err != nil {
		return Issued{}, err
	}
	key := Key{Name: req.Name, Role: req.Role, ExpiresAt: req.ExpiresAt}
	if req.Scopes != nil {
		key.Scopes, key.Exact = asked.Scopes(), true
	} else if tenant != scope.AccountWide && key.Role == Member {
		key.Scopes = (AgentsRead | AgentsQuery).Scopes()
	}
	if key.ExpiresAt == nil {
		key.ExpiresAt = c.Key.ExpiresAt
	}
	switch beyond := asked &^ grants[key.Role]; {
	case tenant != scope.AccountWide && grants[key.Role]&Administer != 0:
		return Issued{}, fault.ValidationFailed.Field("role", "a tenant's key cannot be %s", key.Role)
	case beyond != 0:
		return Issued{}, fault.ValidationFailed.Field("scopes", "the role %s does not have %s", key.Role, strings.Join(beyond.Scopes(), ", "))
	case key.ExpiresAt != nil && !key.ExpiresAt.After(time.Now()):
		return Issued{}, fault.ValidationFailed.Field("expires_at", "must be in the future")
	case c.Key.ExpiresAt != nil && key.ExpiresAt.After(*c.Key.ExpiresAt):
		return Issued{}, fault.PermissionDenied.Field("expires_at", "a key cannot make one that outlasts it")
	case c.weakerThan(key):
		return Issued{}, fault.PermissionDenied.New("a key cannot make one with a higher role, or with scopes that it lacks")
	}
	return s.issue(ctx, c.Scope, tenant, key)
}

// IssueOwner makes an owner key for the operator, for an account that lost its own.
func (s Store) IssueOwner(ctx context.Context, by scope.Actor, id scope.AccountID, name string) (Issued, error) {
	if _, err := s.Get(ctx, id); err != nil {
		return Issued{}, err
	}
	return s.issue(ctx, scope.Account(id).By(by), scope.AccountWide, Key{Name: name, Role: Owner})
}

func (s Store) issue(ctx context.Context, sc scope.Scope, tenant scope.TenantID, key Key, also ...store.Op) (Issued, error) {
	value := keyPrefix + strings.TrimPrefix(string(sc.AccountID()), accountPrefix+"_") + "_" + rand.Text()
	key.Hash, key.Last4 = hash(value), value[len(value)-4:]
	e := s.keys.New(ids.Spent(ctx), tenant, key)
	e, err := s.keys.Create(ctx, sc, e, append(also, store.Put(hashKey(key.Hash), grant{sc.AccountID(), e}))...)
	return Issued{e, secret.New(value)}, err
}

// Keys returns a page of an account's keys, newest first.
func (s Store) Keys(ctx context.Context, sc scope.Scope, f resource.Filter) (resource.List[resource.Entry[Key]], error) {
	return s.keys.List(ctx, sc, f, resource.Listing[Key]{Size: resource.Medium, Descending: true})
}

// Revoke deletes a key that is no stronger than the caller's. Its next request is refused.
func (s Store) Revoke(ctx context.Context, c Caller, id string) error {
	_, err := s.keys.Delete(ctx, c.Scope, id, "", func(e *resource.Entry[Key]) ([]store.Op, error) {
		if e.Value.Role == Owner && c.Key.Role != Owner {
			return nil, fault.PermissionDenied.New("only an owner can revoke an owner's key")
		}
		return []store.Op{store.Delete(hashKey(e.Value.Hash))}, nil
	})
	return err
}

// grant is the copy of a key that is found by its hash. Keys never change, so it cannot go stale.
type grant struct {
	Account scope.AccountID     `json:"account"`
	Key     resource.Entry[Key] `json:"key"`
}

// hash needs no salt or stretching: a key is random, not chosen.
func hash(key string) string { return ids.Digest(key, 32) }

func hashKey(hash string) store.Key {
	return store.Key{Table: store.Resources, Partition: scope.Join("key", hash), Sort: "key"}
}
