package tenant

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"bancada/shared/base/ahead"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/usage"
)

// Record is what is stored of a tenant, in the tenant's own partition.
type Record struct {
	ID scope.TenantID `json:"tenant_external_id"`
	Profile
}

// Entry is a stored tenant.
type Entry = resource.Entry[Record]

var kind = resource.Kind[Record]{
	Name: "tenant", Prefix: "tnt", NotFound: fault.TenantNotFound,
	NameOf: func(r Record) string { return string(r.ID) },
	// Another request has just made the record, so the write is tried again.
	Conflict: func(Record) *fault.Error {
		return fault.ServiceUnavailable.New("the tenant is being created; try again").Because(store.ErrConflict)
	},
}

// Store keeps tenants. It is safe for concurrent use.
type Store struct {
	records  resource.Collection[Record]
	decoder  store.Decoder[Entry]
	defaults store.Decoder[Defaults]
}

// NewStore returns the tenants in db.
func NewStore(db store.Store) Store {
	return Store{kind.In(db), store.NewDecoder[Entry](), store.NewDecoder[Defaults]()}
}

// Keys returns what [Store.Open] needs, so that it can join a wider BatchGet.
func (st Store) Keys(account scope.AccountID, id scope.TenantID) []store.Key {
	if id == scope.AccountWide {
		return nil
	}
	return []store.Key{st.records.SlotKey(scope.Account(account), id, string(id)), defaultsKey(account)}
}

// Open returns a tenant from the items that its [Store.Keys] found.
func (st Store) Open(items map[store.Key]store.Item, account scope.AccountID, id scope.TenantID) (Tenant, error) {
	t, keys := Tenant{ID: id}, st.Keys(account, id)
	if keys == nil {
		return t, nil
	}
	if item, ok := items[keys[0]]; ok {
		own, err := st.decoder.Decode(item)
		if err != nil {
			return t, err
		}
		t.Profile, t.recorded = own.Value.Value.Profile, true
	}
	item, ok := items[keys[1]]
	if !ok || t.Limits != (Quota{}) {
		return t, nil
	}
	defaults, err := st.defaults.Decode(item)
	t.Limits = defaults.Value.Limits
	return t, err
}

// Read returns what holds for a tenant, set up or not, in at most one round trip.
func (st Store) Read(ctx context.Context, account scope.AccountID, id scope.TenantID) (Tenant, error) {
	if id == scope.AccountWide {
		return Tenant{}, nil
	}
	items, err := st.records.Store.BatchGet(ctx, st.Keys(account, id)...)
	if err != nil {
		return Tenant{}, fmt.Errorf("read the tenant: %w", err)
	}
	return st.Open(items, account, id)
}

// ReadAhead starts a [Store.Read], and returns the function that waits for it.
func (st Store) ReadAhead(ctx context.Context, account scope.AccountID, id scope.TenantID) func() (Tenant, error) {
	return ahead.Start(func() (Tenant, error) { return st.Read(ctx, account, id) })
}

// Note lists a tenant that has run. Only its first run writes anything.
func (st Store) Note(ctx context.Context, account scope.AccountID, t Tenant) error {
	if t.recorded || t.ID == scope.AccountWide {
		return nil
	}
	_, err := st.records.Create(ctx, scope.Account(account), st.records.New(ids.Spent(ctx), t.ID, Record{ID: t.ID}))
	return erasure.Gone(err, store.ErrConflict)
}

// Get returns a tenant that s owns, and that was set up or has run. Any other is TenantNotFound.
func (st Store) Get(ctx context.Context, s scope.Scope, id scope.TenantID) (Entry, error) {
	if err := st.catchUp(ctx, s.AccountID()); err != nil {
		return Entry{}, err
	}
	return st.records.Named(ctx, s, string(id))
}

// List returns a page of the tenants that s owns, by id.
func (st Store) List(ctx context.Context, s scope.Scope, p resource.Paging, match func(Entry) bool) (resource.List[Entry], error) {
	if err := st.catchUp(ctx, s.AccountID()); err != nil {
		return resource.List[Entry]{}, err
	}
	return st.records.List(ctx, s, resource.Filter{Paging: p}, resource.Listing[Record]{Size: resource.Medium, Match: match})
}

// Source yields the tenants that s owns, by id.
func (st Store) Source(ctx context.Context, s scope.Scope) resource.Source[Entry] {
	return st.records.Source(ctx, s, scope.AccountWide, resource.Listing[Record]{})
}

// Save changes a tenant's profile, which is blank if the tenant is new. ifMatch is an If-Match header.
func (st Store) Save(ctx context.Context, s scope.Scope, id scope.TenantID, ifMatch string, change func(Profile) (Profile, error)) (e Entry, err error) {
	edit := func(e *Entry) (_ []store.Op, err error) {
		if e.Value.Profile, err = change(e.Value.Profile); e.Value.Status == Active {
			e.Value.Status = "" // One spelling, so that a repeat changes nothing.
		}
		return nil, cmp.Or(err, e.Value.Check())
	}
	err = store.Retry(ctx, func() error {
		switch e, err = st.Get(ctx, s, id); {
		case err == nil:
			e, err = st.records.Update(ctx, s, e.ID, ifMatch, edit)
		case errors.Is(err, fault.TenantNotFound) && ifMatch != "":
			err = fault.PreconditionFailed.New("the tenant does not exist, so it cannot match If-Match")
		case errors.Is(err, fault.TenantNotFound):
			e = st.records.New(ctx, id, Record{ID: id})
			if _, err = edit(&e); err == nil {
				e, err = st.records.Create(ctx, s, e)
			}
		}
		return err
	})
	return e, err
}

// catchUp lists the tenants that ran under format 1, which kept no list. It works once for an account.
func (st Store) catchUp(ctx context.Context, account scope.AccountID) error {
	db, done := st.records.Store, accountItem(account, "listed")
	if _, err := db.Get(ctx, done); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	err := usage.CarryOver(ctx, db, account, func(ctx context.Context, id scope.TenantID) error { return st.Note(ctx, account, Tenant{ID: id}) })
	if err != nil {
		return fmt.Errorf("list the tenants of format 1: %w", err)
	}
	return db.Write(ctx, store.Put(done, true))
}

// Erasure returns how a tenant's record is erased. It belongs last, since a suspension ends with it.
func (st Store) Erasure() erasure.Kind {
	// "tenants" has the account's defaults.
	k := erasure.OfTenant("tenants", st.records, nil, "tenants", "slots")
	k.Sweep = func(ctx context.Context, s erasure.Subject) error {
		if !s.IsTenant() {
			return nil
		}
		return journal.Journal{Store: st.records.Store}.Clear(ctx, store.Query{Table: store.Activity, Partition: s.Scope().Partition(s.Tenant, "slots")}, nil)
	}
	find := k.Find
	k.Find = func(ctx context.Context, s erasure.Subject, cursor string) (erasure.Page, error) {
		// Usage stays, so catching up later would list the tenant again.
		if err := st.catchUp(ctx, s.Account); err != nil {
			return erasure.Page{}, err
		}
		return find(ctx, s, cursor)
	}
	return k
}
