package tool

import (
	"cmp"
	"context"
	"slices"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool/selection"
)

// maxStoredBytes keeps a tool well inside one record, so that a dry run can promise that it fits.
const maxStoredBytes = 256 << 10

// anyHost stands for the base_url that each connection will give, where only a tool's syntax matters.
const anyHost = "connection.invalid"

// review is a tool or an endpoint that has passed the rules which need no storage.
type review struct {
	tool   Stored
	tenant scope.TenantID
	// own is the request as written, and host is where it will go.
	own  Request
	host string
	// tenantOnly is for a connection, which cannot use account-wide secrets.
	tenantOnly bool
	// authKept makes a missing secret in auth a warning, since this write did not name it.
	authKept bool
	warnings []fault.Warning
}

// vet applies every rule to a new tool.
func (st *Store) vet(ctx context.Context, s scope.Scope, parent *IntegrationEntry, d Definition) (review, error) {
	r, err := st.review(s, parent, d, new(SchemaBudget))
	if err == nil {
		err = st.checkSecrets(ctx, s, &r)
	}
	return r, err
}

func (st *Store) review(s scope.Scope, parent *IntegrationEntry, d Definition, schemas *SchemaBudget) (r review, err error) {
	if err := CheckName(d.Name); err != nil {
		return r, err
	}
	if parent != nil {
		s = s.Under(parent.Tenant)
	}
	if r.tenant, err = s.Place(d.TenantExternalID); err != nil {
		return r, err
	}
	d = d.withDefaults()
	d.TenantExternalID = nil
	r.tool, r.own = Stored{Definition: d}, d.Request

	whole := d.Request
	if parent != nil {
		r.tool.ProjectID, r.tool.IntegrationID = parent.Value.ProjectID, parent.ID
		endpoint := parent.Value.Endpoint
		if parent.Value.PerTenant {
			endpoint.BaseURL = cmp.Or(endpoint.BaseURL, "https://"+anyHost)
			if !relative(d.URL) {
				r.warn("URL_ABSOLUTE", "url is absolute, so every tenant's calls go there, whatever its connection's base_url")
			}
		}
		if endpoint.BaseURL == "" && relative(d.URL) {
			return r, fault.ToolURLInvalid.Field("url", "is relative, and the integration has no base_url")
		}
		whole = endpoint.under(whole)
	}
	if err := cmp.Or(whole.Check(st.guard), schemas.Check(d.InputSchema), selection.Check(d.ResponseSelect), CheckTimeout(d.Timeout(), d.Callback, st.maxHold)); err != nil {
		return r, err
	}
	if stored, err := shape.Marshal(r.tool); err != nil || len(stored) > maxStoredBytes {
		return r, fault.PayloadTooLarge.New("the tool takes %d KiB, over the limit of %d KiB", len(stored)>>10, maxStoredBytes>>10).Because(err)
	}
	r.host = Hostname(whole.URL)
	r.warnings = append(r.warnings, whole.Warnings(d.InputSchema)...)
	return r, nil
}

func (r *review) warn(code, format string, args ...any) {
	r.warnings = append(r.warnings, fault.Warn(code, format, args...))
}

func (r *review) refs() []vault.Ref {
	var refs []vault.Ref
	for _, name := range r.own.Secrets() {
		refs = append(refs, vault.Ref{Name: name, Tenant: r.tenant, TenantOnly: r.tenantOnly})
	}
	return refs
}

func (st *Store) checkSecrets(ctx context.Context, s scope.Scope, r *review) error {
	known, err := st.vault.Probe(ctx, s, r.refs()...)
	if err != nil {
		return err
	}
	return r.checkSecrets(known)
}

// checkSecrets refuses an auth that names a missing secret. In a template that is only a
// warning: callers may make the tool first and its secret second.
func (r *review) checkSecrets(known map[vault.Ref]vault.Presence) error {
	reach := "account-wide secret"
	if r.tenantOnly {
		reach = "secret of this tenant"
	} else if r.tenant != scope.AccountWide {
		reach = "secret, of this tenant or account-wide,"
	}
	for _, ref := range r.refs() {
		inAuth := r.own.Auth != nil && r.own.Auth.Secret == ref.Name
		hosts := []string{r.host}
		if inAuth && r.own.Auth.Type == OAuth2 {
			hosts = append(hosts, Hostname(r.own.Auth.TokenURL))
		}
		barred := slices.IndexFunc(hosts, func(host string) bool { return host != anyHost && !known[ref].Allows(host) })
		switch {
		case inAuth && !vault.ValidName(ref.Name):
			// It is not repeated: it may be the credential itself.
			return fault.SecretMissing.Field("auth.secret", "must be just the name of a secret, such as SHOP_TOKEN")
		case inAuth && !known[ref].Exists && !r.authKept:
			return fault.SecretMissing.Field("auth.secret", "there is no %s with that name; store it first with PUT /v1/tool-secrets", reach)
		case !known[ref].Exists && slices.Contains(r.own.OptionalSecrets, ref.Name):
			r.warn("SECRET_NOT_FOUND", "there is no %s named %s; until there is, the call is made without it", reach, ref.Name)
		case !known[ref].Exists:
			r.warn("SECRET_NOT_FOUND", "there is no %s named %s; until there is, it is sent as an empty string", reach, ref.Name)
		case barred >= 0:
			r.warn("SECRET_HOST_NOT_ALLOWED", "the allowed_hosts of %s leave out %s, so it does not resolve here", ref.Name, hosts[barred])
		}
	}
	return nil
}
