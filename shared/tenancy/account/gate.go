package account

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"strings"
	"time"

	"bancada/shared/base/cache"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/rate"
	"bancada/shared/tenancy/tenant"
)

// Caller is who is asking. On a route that needs the operator or no key, only the
// Scope's actor is set, and the Scope reaches nothing.
type Caller struct {
	Scope   scope.Scope
	Account Account
	KeyID   string
	Key     Key
	// Token is set if the caller has a user token. KeyID then names the key that made it, and Key is zero.
	Token *Token
	// Metering is set by the gate, for a key or a token of an account.
	Metering *Metering
	may      Permission
	// known is the tenant that the gate read: the credential's own, or else the one that it expected.
	known tenant.Tenant
}

// Can reports whether the caller has any of the permissions in p.
func (c Caller) Can(p Permission) bool { return c.may&p != 0 }

// Authorize is the one check of a permission: it fails unless the caller has any of p.
func (c Caller) Authorize(p Permission) error {
	switch {
	case c.Can(p):
		return nil
	case c.Token != nil:
		return fault.PermissionDenied.New("a user token cannot do this; it needs a key")
	case p&allScopes != 0:
		return fault.InvalidScope.New("this needs a key with the scope %s", strings.Join(p.Scopes(), " or "))
	case p == Operator:
		return fault.PermissionDenied.New("this needs the operator's key")
	default:
		return fault.PermissionDenied.New("this needs a key with the role owner or admin")
	}
}

func (c Caller) weakerThan(k Key) bool {
	return k.Permissions()&^c.may != 0 || k.Role == Owner && c.Key.Role != Owner
}

// Gate admits callers. It reads the store on every request, so a revoked key stops at once.
type Gate struct {
	store       store.Store
	operatorKey func(context.Context) ([sha256.Size]byte, error)
	grants      store.Decoder[grant]
	accounts    store.Decoder[Account]
	tenants     tenant.Store
	rates       rate.Counter
	// keyTenants remembers whose each key is, by its hash, so that its tenant joins the one batch.
	keyTenants *cache.Cache[string, scope.TenantID]
	expected   scope.TenantID
}

// NewGate does no I/O. operatorKey returns the SHA-256 of the operator's key.
func NewGate(db store.Store, operatorKey func(context.Context) ([sha256.Size]byte, error)) Gate {
	return Gate{
		db, operatorKey, store.NewDecoder[grant](), store.NewDecoder[Account](),
		tenant.NewStore(db), rate.NewCounter(db), cache.New[string, scope.TenantID](1 << 20), scope.AccountWide,
	}
}

// Expecting returns a gate that also reads the tenant that a request names, for [Store.TenantFor].
func (g Gate) Expecting(named string) Gate {
	g.expected, _ = scope.ParseTenant(&named) // The handler refuses a bad one.
	return g
}

// Admit returns the caller behind a key, if it has any of the permissions in need.
// With a 403 the caller is returned too, for the log.
func (g Gate) Admit(ctx context.Context, key secret.Secret, requestID string, need Permission) (Caller, error) {
	if need == NoKey {
		return Caller{Scope: scope.Scope{}.By(scope.Actor{RequestID: requestID})}, nil
	}
	if key.Empty() {
		return Caller{}, fault.InvalidAPIKey.New("no API key: send one as \"Authorization: Bearer KEY\" or \"X-API-Key: KEY\"")
	}
	if need == Operator {
		want, err := g.operatorKey(ctx)
		if err != nil {
			return Caller{}, fmt.Errorf("read the operator's key: %w", err)
		}
		if got := sha256.Sum256([]byte(key.Reveal())); subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return Caller{Scope: scope.Scope{}.By(scope.Actor{KeyID: "operator", RequestID: requestID}), may: Operator}, nil
		}
	}
	identify := g.identify
	if IsToken(key) {
		identify = g.identifyToken
	}
	c, err := identify(ctx, key.Reveal(), requestID)
	if err != nil {
		return Caller{}, err
	}
	c.Metering = &Metering{Meter: g.rates.Meter()}
	return c, cmp.Or(c.Tenant().CheckActive(), c.Authorize(need))
}

func (g Gate) identify(ctx context.Context, key, requestID string) (Caller, error) {
	rest, ours := strings.CutPrefix(key, keyPrefix)
	if !ours {
		return Caller{}, fault.InvalidAPIKey.New("the API key is not valid: an account's key starts with %s", keyPrefix)
	}
	suffix, _, _ := strings.Cut(rest, "_")
	id, hashed := scope.AccountID(accountPrefix+"_"+suffix), hash(key)
	remembered, _ := g.keyTenants.Get(hashed)
	byHash, named, guess := hashKey(hashed), accountKey(id), cmp.Or(remembered, g.expected)
	items, err := g.store.BatchGet(ctx, append(g.tenants.Keys(id, guess), byHash, named)...)
	if err != nil {
		return Caller{}, err
	}
	if items[byHash].Rev == "" || items[named].Rev == "" {
		return Caller{}, fault.InvalidAPIKey.New("the API key is not valid, or was revoked")
	}
	found, err := g.grants.Decode(items[byHash])
	if err != nil {
		return Caller{}, err
	}
	account, err := g.accounts.Decode(items[named])
	if err != nil {
		return Caller{}, err
	}
	e := found.Value.Key
	if at := e.Value.ExpiresAt; at != nil && !at.After(time.Now()) {
		return Caller{}, fault.InvalidAPIKey.New("the API key expired at %s", at.UTC().Format(time.RFC3339))
	}
	reach := scope.Account(found.Value.Account).Under(e.Tenant)
	known, err := g.tenants.Open(items, id, guess)
	if e.Tenant != remembered {
		g.keyTenants.Put(hashed, e.Tenant, len(hashed)+len(e.Tenant))
		known, err = g.tenants.Read(ctx, id, e.Tenant)
	}
	actor := scope.Actor{KeyID: e.ID, KeyName: e.Value.Name, RequestID: requestID}
	return Caller{Scope: reach.By(actor), Account: account.Value, KeyID: e.ID, Key: e.Value, may: e.Value.Permissions(), known: known}, err
}
