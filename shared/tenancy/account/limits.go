package account

import (
	"cmp"
	"context"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/rate"
	"bancada/shared/tenancy/tenant"
	"bancada/shared/tenancy/usage"
)

// tokenRate is a user token's requests a minute, where the tenant sets no limit for users.
const tokenRate = 60

// Budget returns what limits the spending of a tenant's work, which is nil if nothing does.
func (a Account) Budget(db store.Store, t tenant.Tenant) *usage.Budget {
	return usage.NewBudget(db, a.ID, a.Limits.MonthlyBudgetUSD, t.ID, t.Limits.MonthlyBudgetUSD)
}

// TenantFor returns the tenant that find names. A tenant that the request names, or that the agent
// is remembered to have, is read while find reads the agent, so that it costs no round trip.
func (s Store) TenantFor(ctx context.Context, c Caller, agentID string, named *string, find func() (agents, requests scope.TenantID, err error)) (tenant.Tenant, error) {
	remembered, _ := s.agentTenants.Get(agentID)
	guess, read := s.LikelyTenant(c, agentID, named), func() (tenant.Tenant, error) { return c.known, nil }
	if guess == scope.AccountWide {
		guess = c.known.ID
	} else if guess != c.known.ID {
		read = s.Tenants.ReadAhead(ctx, c.Account.ID, guess)
	}
	agents, id, err := find()
	t, readErr := read()
	if agents != remembered && err == nil {
		s.agentTenants.Put(agentID, agents, len(agentID)+len(agents))
	}
	if err != nil || id == guess {
		return t, cmp.Or(err, readErr)
	}
	return s.Tenants.Read(ctx, c.Account.ID, id)
}

// LikelyTenant returns the tenant that a request will most likely turn out to be for. It does no I/O.
func (s Store) LikelyTenant(c Caller, agentID string, named *string) scope.TenantID {
	own, _ := c.Scope.Confined()
	asked, _ := scope.ParseTenant(named) // Finding the agent refuses a bad one.
	remembered, _ := s.agentTenants.Get(agentID)
	return cmp.Or(own, asked, remembered)
}

// Metering counts one request against the rates that apply to it.
type Metering struct {
	*rate.Meter
	// Account has the account's rate, if that applies to the request.
	Account []rate.Limit
	// Reads says that the request changes nothing.
	Reads bool
	// Settled says that the request has been admitted or refused.
	Settled bool
}

// Admit lets the caller do work for a tenant and a user, either of which may be zero. It refuses a
// suspended tenant, counts the user's and the tenant's rates, and asks also, which may be nil.
// The account's rate comes last, so that a tenant's refused requests use none of it.
func (c Caller) Admit(ctx context.Context, t tenant.Tenant, userID string, also func() error) error {
	c.Metering.Settled = true
	if err := t.CheckActive(); err != nil {
		return err
	}
	if err := c.Metering.Count(ctx, c.rates(t, userID)...); err != nil {
		return err
	}
	if also != nil {
		if err := also(); err != nil {
			return err
		}
	}
	return c.Metering.Count(ctx, c.Metering.Account...)
}

// AdmitAsItself is [Caller.Admit] for the tenant and the user of the caller's own credential.
func (c Caller) AdmitAsItself(ctx context.Context) error { return c.Admit(ctx, c.Tenant(), "", nil) }

// CheckRates refuses, with no I/O, a caller that this process knows to be over a rate.
func (c Caller) CheckRates() error {
	return c.Metering.Check(append(c.rates(c.Tenant(), ""), c.Metering.Account...)...)
}

// Tenant returns the tenant of the caller's key or token, as the gate read it.
func (c Caller) Tenant() tenant.Tenant {
	if own, _ := c.Scope.Confined(); own == c.known.ID {
		return c.known
	}
	return tenant.Tenant{}
}

// rates returns the user's and the tenant's, the narrowest first.
func (c Caller) rates(t tenant.Tenant, userID string) (rates []rate.Limit) {
	perUser, counts := *cmp.Or(t.Limits.UserRequestsPerMinute, new(int64)), "requests"
	if c.Token != nil {
		if userID, perUser = c.Token.UserID, cmp.Or(perUser, tokenRate); c.Metering.Reads {
			// A page that polls for answers must not use up the messages that its user may send.
			perUser, counts = max(perUser, tokenRate), "reads"
		}
	}
	if perUser > 0 && userID != "" {
		rates = append(rates, rate.Limit{Of: "user", Partition: c.Scope.Partition(t.ID, "rate", counts, userDigest(userID)), PerMinute: perUser})
	}
	if n := t.Limits.RequestsPerMinute; n != nil {
		rates = append(rates, rate.Limit{Of: "tenant", Partition: c.Scope.Partition(t.ID, "rate"), PerMinute: *n})
	}
	return rates
}

// Metered returns the caller, with a meter if it came through no gate, as a channel's message does.
func (s Store) Metered(c Caller) Caller {
	if c.Metering == nil {
		c.Metering = &Metering{Meter: s.rates.Meter()}
	}
	return c
}
