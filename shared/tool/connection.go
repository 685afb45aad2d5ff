package tool

import (
	"context"
	"errors"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// Connection points a per-tenant integration at one tenant's own system.
type Connection struct {
	IntegrationID string         `json:"integration_id"`
	Tenant        scope.TenantID `json:"tenant"`
	Endpoint
}

// ConnectionEntry is a stored connection.
type ConnectionEntry = resource.Entry[Connection]

var connectionKind = resource.Kind[Connection]{
	Name: "connection", Prefix: "conn", NotFound: fault.ConnectionNotFound,
	NameOf: func(c Connection) string { return connectionName(c.IntegrationID, c.Tenant) },
	Groups: func(c Connection) []string { return []string{c.IntegrationID} },
	Conflict: func(Connection) *fault.Error {
		// Connect starts again on a conflict, so no caller sees this.
		return fault.ServiceUnavailable.New("the connection is being created").Because(store.ErrConflict)
	},
}

func connectionName(integrationID string, tenant scope.TenantID) string {
	return integrationID + "/" + string(tenant)
}

// moves reports whether the connection sends calls elsewhere than its integration would.
func (c Connection) moves(from Integration) bool {
	return c.BaseURL != "" && strings.TrimRight(c.BaseURL, "/") != strings.TrimRight(from.BaseURL, "/")
}

// Connection returns a tenant's connection, or fault.ConnectionNotFound.
func (st *Store) Connection(ctx context.Context, s scope.Scope, integrationID string, tenant scope.TenantID) (ConnectionEntry, error) {
	e, err := st.connections.Named(ctx, s.Narrow(tenant), connectionName(integrationID, tenant))
	if errors.Is(err, fault.ConnectionNotFound) {
		err = noConnection(tenant)
	}
	return e, err
}

func noConnection(tenant scope.TenantID) error {
	return fault.ConnectionNotFound.New("the tenant %q has no connection to this integration", tenant)
}

// Connections returns a page of an integration's connections, or with no id of every integration's, by tenant.
func (st *Store) Connections(ctx context.Context, s scope.Scope, integrationID string, f resource.Filter) (resource.List[ConnectionView], error) {
	page, err := st.connections.List(ctx, s, f, resource.Listing[Connection]{Size: resource.Medium, Group: integrationID})
	return resource.Map(page, ConnectionViewOf), err
}

// Connect creates or replaces a tenant's connection.
func (st *Store) Connect(ctx context.Context, s scope.Scope, parent IntegrationEntry, tenant scope.TenantID, ifMatch string, endpoint Endpoint) (ConnectionView, error) {
	c := Connection{parent.ID, tenant, endpoint}
	switch {
	case parent.Value.Deleting:
		return ConnectionView{}, checkOpen(&parent)
	case !parent.Value.PerTenant:
		return ConnectionView{}, fault.ValidationFailed.New(`only an account-wide integration with "per_tenant": true has connections`)
	case parent.Value.BaseURL == "" && c.BaseURL == "":
		if err := st.checkNoRelative(ctx, s, parent.ID); err != nil {
			return ConnectionView{}, err
		}
	}
	warnings, err := st.vetEndpoint(ctx, s, endpoint, review{tenant: tenant, tenantOnly: true, host: Hostname(parent.Value.BaseURL)})
	if err != nil {
		return ConnectionView{}, err
	}
	if c.moves(parent.Value) && c.Auth == nil && len(c.Headers) == 0 && (parent.Value.Auth != nil || len(parent.Value.Headers) > 0) {
		warnings = append(warnings, fault.Warn("NOTHING_INHERITED", "a connection that changes base_url inherits no header or auth, and this one sets none"))
	}
	var e ConnectionEntry
	err = store.Retry(ctx, func() (err error) {
		e, err = st.putConnection(ctx, s, c, ifMatch)
		return err
	})
	if err == nil {
		err = st.removeIfOrphaned(ctx, s, parent.ID)
	}
	view := ConnectionViewOf(e)
	view.Warnings = warnings
	return view, err
}

func (st *Store) putConnection(ctx context.Context, s scope.Scope, c Connection, ifMatch string) (ConnectionEntry, error) {
	e, err := st.Connection(ctx, s, c.IntegrationID, c.Tenant)
	switch {
	case errors.Is(err, fault.ConnectionNotFound) && ifMatch != "":
		return e, fault.PreconditionFailed.New("there is no connection for If-Match to match")
	case errors.Is(err, fault.ConnectionNotFound):
		return st.connections.Create(ctx, s, st.connections.New(ctx, c.Tenant, c))
	case err != nil:
		return e, err
	}
	e, err = st.connections.Update(ctx, s, e.ID, ifMatch, func(e *ConnectionEntry) ([]store.Op, error) {
		e.Value = c
		return nil, nil
	})
	if errors.Is(err, fault.ConnectionNotFound) {
		return e, store.ErrConflict // It was deleted meanwhile.
	}
	return e, err
}

// Disconnect removes a tenant's connection, and with it the tenant's use of the tools.
func (st *Store) Disconnect(ctx context.Context, s scope.Scope, integrationID string, tenant scope.TenantID, ifMatch string) error {
	e, err := st.Connection(ctx, s, integrationID, tenant)
	if err == nil {
		_, err = st.connections.Delete(ctx, s, e.ID, ifMatch, nil)
	}
	return err
}
