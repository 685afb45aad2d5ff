package asset

import (
	"context"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/resource"
)

// Erasure declares assets. Their export is an [Asset], to which the caller adds a link.
func (st *Store) Erasure() erasure.Kind {
	find := func(ctx context.Context, s erasure.Subject, cursor string) (erasure.Page, error) {
		if s.RunID != "" {
			return erasure.Page{}, nil
		}
		// Only the account's scope can list by group. With the tenant's, finding one user's assets would read them all.
		reader, f := scope.Account(s.Account), resource.Filter{Paging: erasure.Paging(cursor)}
		l := resource.Listing[File]{Size: resource.Short, Match: func(a Asset) bool { return a.Tenant == s.Tenant }}
		if s.IsTenant() {
			f.Tenant = s.Tenant.Ptr()
		} else {
			l.Group = string(OfUser(s.UserID))
		}
		page, err := st.assets.List(ctx, reader, f, l)
		return resource.Map(page, func(a Asset) erasure.Record {
			return erasure.Record{
				ID:     a.ID,
				Export: func(context.Context) (any, error) { return a, nil },
				Erase: func(ctx context.Context) error {
					return erasure.Gone(st.Delete(ctx, s.Scope(), a.ID), fault.AssetNotFound)
				},
			}
		}), err
	}
	return erasure.Kind{Name: "attachments", Places: []string{kind.Name, "assets", "images"}, Find: find}
}

// DeleteIf removes an asset, if it exists and is accepted. It adds nothing to the audit trail.
func (st *Store) DeleteIf(ctx context.Context, s scope.Scope, id string, accept func(File) bool) error {
	a, err := st.owned(ctx, s, id)
	if err == nil && accept(a.Value) {
		err = st.Delete(ctx, s.By(scope.Actor{}), id)
	}
	return erasure.Gone(err, fault.AssetNotFound)
}
