package channel

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/config"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/vault"
)

// maxTemplate limits a template, in bytes of JSON.
const maxTemplate = 16 << 10

// Create checks a channel, tells its messenger where to deliver, and stores it.
func (sv *Service) Create(ctx context.Context, s scope.Scope, d Definition, publicURL string) (Channel, error) {
	tenant, err := sv.tenantOf(ctx, s, d)
	if err != nil {
		return Channel{}, err
	}
	d.Tenant = tenant.Ptr()
	c := sv.Channels.New(ctx, tenant, Stored{Definition: d, PublicURL: publicURL})
	if err := sv.prepare(ctx, s, &c); err != nil {
		return c, err
	}
	return sv.Channels.Create(ctx, s, c, routeOps(s, nil, &c)...)
}

// Update changes a channel's agent or config. Even an empty patch tells the messenger the address again.
func (sv *Service) Update(ctx context.Context, s scope.Scope, id, ifMatch string, patch shape.Patch[Definition], publicURL string) (Channel, error) {
	return sv.Channels.Update(ctx, s, id, ifMatch, func(c *Channel) ([]store.Op, error) {
		before := *c
		d, err := patch.Apply(c.Value.Definition)
		if err != nil {
			return nil, err
		}
		if d.Type != c.Value.Type {
			return nil, fault.ValidationFailed.Field("type", "cannot be changed; delete the channel and create it again")
		}
		if err := resource.CheckTenant(c.Tenant, d.Tenant); err != nil {
			return nil, err
		}
		if tenant, err := sv.tenantOf(ctx, s, d); err != nil {
			return nil, err
		} else if tenant != c.Tenant {
			return nil, fault.TenantMismatch.Field("agent_id", "the agent belongs to a tenant, and the channel does not")
		}
		c.Value.Definition, c.Value.PublicURL = d, publicURL
		if err := sv.prepare(ctx, s, c); err != nil {
			return nil, err
		}
		if c.Value.Address != before.Value.Address {
			sv.disconnect(ctx, s, before)
		}
		return routeOps(s, &before, c), nil
	})
}

// Delete removes a channel. Its conversations stay, and what is still to be sent in them fails.
func (sv *Service) Delete(ctx context.Context, s scope.Scope, id, ifMatch string) error {
	c, err := sv.Channels.Delete(ctx, s, id, ifMatch, func(c *Channel) ([]store.Op, error) { return routeOps(s, c, nil), nil })
	if err == nil {
		sv.disconnect(ctx, s, c)
	}
	return err
}

// disconnect may fail: a revoked token must not keep a channel from being deleted.
func (sv *Service) disconnect(ctx context.Context, s scope.Scope, c Channel) {
	ctx, cancel := context.WithTimeout(ctx, callTime/3)
	defer cancel()
	l, err := sv.link(ctx, s, c)
	if err == nil {
		// The secret may by now hold another bot's token, whose webhook must stay.
		if address, _ := vendors[c.Value.Type].address(c.Value.Config, secret.New(l.token())); address == c.Value.Address {
			err = vendors[c.Value.Type].connect(ctx, l, "", secret.Secret{})
		}
	}
	if err != nil {
		slog.WarnContext(ctx, "a messenger was not told that its channel is gone", "channel_id", c.ID, "error", err)
	}
}

func (sv *Service) tenantOf(ctx context.Context, s scope.Scope, d Definition) (scope.TenantID, error) {
	a, err := sv.Agents.Get(ctx, s, d.AgentID)
	if err != nil {
		return "", err
	}
	return s.Under(a.Tenant).Place(d.Tenant)
}

// prepare checks a channel, finds its address, and connects it.
func (sv *Service) prepare(ctx context.Context, s scope.Scope, c *Channel) error {
	v := vendors[c.Value.Type]
	if err := Check(c.Value.Type, c.Value.Config); err != nil {
		return err
	}
	if err := sv.checkSecrets(ctx, s, *c); err != nil {
		return err
	}
	l, err := sv.link(ctx, s, *c)
	if err != nil {
		return err
	}
	if c.Value.Address, err = v.address(c.Value.Config, secret.New(l.token())); err != nil {
		return fault.ValidationFailed.Field("config", "%v", err)
	}
	// Before connecting, which would take the deliveries of the channel that has this address.
	if holder, err := sv.Channels.Claimed(ctx, scope.Account(s.AccountID()), c.Value.claim()); err == nil && holder.ID != c.ID {
		refusal := c.Value.conflict()
		if s.Reads(holder.Tenant) {
			refusal.Extras.ID = holder.ID
		}
		return refusal
	} else if err != nil && !errors.Is(err, fault.ChannelNotFound) {
		return err
	}
	hash, err := sv.hasher(ctx, s.AccountID())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	err = v.connect(ctx, l, InboundURL(c.Value.PublicURL, s.AccountID(), *c), ownKey(hash, c.ID))
	if f, ok := errors.AsType[*failure](err); ok && f.Status == Failed {
		return fault.ChannelRejected.Field("config", "%s refused the webhook: %s", c.Value.Type, f.Reason)
	} else if ok {
		return fault.ServiceUnavailable.New("%s did not take the webhook: %s; try again", c.Value.Type, f.Reason)
	}
	return err
}

// ownKey is what a messenger that signs nothing sends with each delivery.
func ownKey(hash hasher, channelID string) secret.Secret { return secret.New(hash("key", channelID)) }

// Check refuses a config that does not suit its type. It needs no account.
func Check(t Type, c Config) error {
	about, given := vendors[t].describe(c, config.Channels{}), c.given()
	for _, field := range slices.Sorted(maps.Keys(given)) {
		switch required := slices.Contains(about.required, field); {
		case required && given[field] == "":
			return fault.ValidationFailed.Field("config."+field, "is required on a %s channel", t)
		case !required && given[field] != "" && !slices.Contains(about.optional, field):
			return fault.ValidationFailed.Field("config."+field, "is not a setting of a %s channel", t)
		}
	}
	if given["reopen_template"] == "" {
		return nil
	}
	_, _, err := checkTemplate(t, "config.reopen_template", c.ReopenTemplate, "en")
	return err
}

// given returns every setting by its public name.
func (c Config) given() map[string]string {
	return map[string]string{
		"phone_number_id": c.PhoneNumberID, "access_token_secret": c.AccessTokenSecret, "app_secret": c.AppSecret,
		"verify_token_secret": c.VerifyTokenSecret, "reopen_template": string(c.ReopenTemplate), "bot_token_secret": c.BotTokenSecret,
	}
}

// Secrets yields each field of a config that names a secret, with that name.
func Secrets(c Config) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		given := c.given()
		for _, field := range slices.Sorted(maps.Keys(given)) {
			if strings.HasSuffix(field, "_secret") && given[field] != "" && !yield("config."+field, given[field]) {
				return
			}
		}
	}
}

func (sv *Service) checkSecrets(ctx context.Context, s scope.Scope, c Channel) error {
	var refs []vault.Ref
	for _, name := range Secrets(c.Value.Config) {
		refs = append(refs, vault.Ref{Name: name, Tenant: c.Tenant})
	}
	known, err := sv.Vault.Probe(ctx, s, refs...)
	if err != nil {
		return err
	}
	host := hostOf(sv.describe(c.Value.Definition).baseURL)
	for field, name := range Secrets(c.Value.Config) {
		// The name is not repeated: it may be the credential itself.
		if found := known[vault.Ref{Name: name, Tenant: c.Tenant}]; !found.Exists {
			return fault.SecretMissing.Field(field, "must be the name of a secret, account-wide or of the channel's tenant; store it first with PUT /v1/tool-secrets")
		} else if !found.Allows(host) {
			return fault.ValidationFailed.Field(field, "the secret's allowed_hosts leave out %s", host)
		}
	}
	return nil
}

func checkTemplate(t Type, param string, raw json.RawMessage, language string) (json.RawMessage, string, error) {
	if len(raw) > maxTemplate {
		return nil, "", fault.ValidationFailed.Field(param, "is over the limit of %d KiB", maxTemplate>>10)
	}
	full, words, err := vendors[t].template(raw, language)
	if err != nil {
		return nil, "", fault.ValidationFailed.Field(param, "%v", err)
	}
	return full, words, nil
}

// route is what a delivery needs of its channel. It is stored under the channel's id and under
// its address, so that one read finds it for any number of addresses, whatever their tenants.
type route struct {
	Channel   string         `json:"channel"`
	Tenant    scope.TenantID `json:"tenant,omitempty"`
	Address   string         `json:"address"`
	Signing   string         `json:"signing,omitempty"`
	Handshake string         `json:"handshake,omitempty"`
}

func routeKey(s scope.Scope, t Type, by, value string) store.Key {
	return store.Key{Table: store.Resources, Partition: s.Directory("channel routes"), Sort: scope.Join(string(t), by, value)}
}

// routeOps take the routes from before to after, either of which may be nil.
func routeOps(s scope.Scope, before, after *Channel) (ops []store.Op) {
	if after == nil {
		return []store.Op{store.Delete(routeKey(s, before.Value.Type, "id", before.ID)), store.Delete(routeKey(s, before.Value.Type, "address", before.Value.Address))}
	}
	t := after.Value.Type
	if before != nil && before.Value.Address != after.Value.Address {
		ops = append(ops, store.Delete(routeKey(s, t, "address", before.Value.Address)))
	}
	about := vendors[t].describe(after.Value.Config, config.Channels{})
	r := route{after.ID, after.Tenant, after.Value.Address, about.signing, about.handshake}
	return append(ops, store.Put(routeKey(s, t, "id", r.Channel), r), store.Put(routeKey(s, t, "address", r.Address), r))
}
