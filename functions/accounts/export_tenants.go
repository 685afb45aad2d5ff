package accounts

import (
	"context"

	"bancada/shared/api/manifest"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/tenant"
)

func (x *exporter) tenantDefaults(ctx context.Context, after string, emit func(string, part) bool) error {
	defaults, err := x.parts.Accounts().Tenants.Defaults(ctx, x.scope.AccountID())
	if err == nil && after == "" && defaults.Value != (tenant.Defaults{}) {
		emit("defaults", part{Manifest: manifest.Manifest{TenantDefaults: &defaults.Value}})
	}
	return err
}

// tenants leaves out those that have only run.
func (x *exporter) tenants(ctx context.Context, after string, emit func(string, part) bool) error {
	for row, err := range x.parts.Accounts().Tenants.Source(ctx, x.scope)(after, resource.Long.Max) {
		if err != nil {
			return err
		}
		t := row.Value.Value
		if !t.Blank() && !emit(row.Position, part{Manifest: manifest.Manifest{Tenants: []manifest.TenantEntry{{ID: string(t.ID), Profile: t.Profile}}}}) {
			break
		}
	}
	return nil
}
