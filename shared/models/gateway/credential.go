package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/scope"
	"bancada/shared/models"
	"bancada/shared/models/llm"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/vault"
)

// Credential is the way in which one account reaches one provider.
type Credential struct {
	Provider *models.Provider
	// Configured is true when the provider is on and has a key, or needs none.
	Configured bool
	// Rejected is true when the provider refused this key the last time it was used.
	Rejected bool
	Source   llm.KeySource

	key secret.Secret
	// signed is true when the deployment's AWS signature stands in for a key.
	signed      bool
	fingerprint string
	version     string
	health      store.Key
}

// Available reports whether the provider can serve now, as far as is known.
func (c *Credential) Available() bool { return c.Configured && !c.Rejected }

// rejection is a health record. It names the key, so a new key starts out healthy.
type rejection struct {
	Version string `json:"version"`
}

// healthKeys returns where the health of the account's own key is kept, and of the platform's.
func healthKeys(s scope.Scope, p *models.Provider) (own, shared store.Key) {
	return store.Key{Table: store.Activity, Partition: s.Directory("health"), Sort: p.Name},
		store.Key{Table: store.Activity, Partition: scope.Join("platform", "health", p.Name), Sort: p.Name}
}

// Credential returns s's way to one provider.
func (g *Gateway) Credential(ctx context.Context, s scope.Scope, p *models.Provider) (*Credential, error) {
	all, err := g.credentials(ctx, s, g.vault.ProviderKeys, p)
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// Availability reports, by name, which providers can serve s now. It reads no key.
func (g *Gateway) Availability(ctx context.Context, s scope.Scope) (map[string]*bool, error) {
	all, err := g.credentials(ctx, s, g.vault.ProbeProviderKeys, g.Catalog.Providers()...)
	available := map[string]*bool{}
	for _, c := range all {
		available[c.Provider.Name] = new(c.Available())
	}
	return available, err
}

type keyLookup func(context.Context, scope.Scope, ...vault.KeyName) ([]vault.ProviderKey, error)

// credentials returns s's way to each provider, in one round trip to the store.
func (g *Gateway) credentials(ctx context.Context, s scope.Scope, lookUp keyLookup, providers ...*models.Provider) ([]*Credential, error) {
	var names []vault.KeyName
	var records []store.Key
	for _, p := range providers {
		own, shared := healthKeys(s, p)
		records = append(records, own, shared)
		address, _ := p.Address(g.Bedrock.Region)
		if base, err := url.Parse(address); err == nil && needsKey(p) {
			names = append(names, vault.KeyName{Name: p.KeyName, Host: base.Hostname()})
		}
	}
	var keys []vault.ProviderKey
	var group errgroup.Group
	if len(names) > 0 {
		group.Go(func() (err error) {
			keys, err = lookUp(ctx, s, names...)
			return err
		})
	}
	health, err := g.store.BatchGet(ctx, records...)
	if err = errors.Join(err, group.Wait()); err != nil {
		return nil, fmt.Errorf("look up the providers' keys: %w", err)
	}
	credentials := make([]*Credential, len(providers))
	for i, p := range providers {
		own, shared := healthKeys(s, p)
		c := &Credential{Provider: p, Configured: p.Enabled, Source: llm.KeyPlatform, health: shared}
		if p.Subscription {
			c.Source = llm.KeySubscription
		}
		if needsKey(p) {
			key := keys[0]
			keys = keys[1:]
			c.Configured, c.fingerprint, c.version = key.Source != "", key.Fingerprint, key.Version
			// A key that was pasted or read from a file may end in a line break, which no header can hold.
			c.key = secret.New(strings.TrimSpace(key.Value.Reveal()))
			if key.Source == vault.FromVault {
				c.Source, c.health = llm.KeyVault, own
			}
		}
		if p.Enabled && p.Wire == llm.WireBedrock && (!needsKey(p) || !c.Configured) && g.Bedrock.Sign != nil {
			c.Configured, c.signed, c.fingerprint, c.version = true, true, "aws", "aws"
		}
		if item, ok := health[c.health]; ok {
			r, err := store.Decode[rejection](item)
			c.Rejected = err == nil && r.Value.Version == c.version
		}
		credentials[i] = c
	}
	return credentials, nil
}

func needsKey(p *models.Provider) bool { return p.Enabled && p.KeyName != "" }

// use calls send once, or twice if a refused token has been renewed in between.
func (g *Gateway) use(ctx context.Context, c *Credential, send func(llm.Target) error) error {
	p := c.Provider
	if !p.Enabled {
		return &llm.Error{
			Class: llm.ClassCredential, Message: "the model's provider is switched off on this deployment",
			Detail: "the operator turns " + p.Name + " on in the operator's file",
		}
	}
	if !c.Configured && p.Wire == llm.WireBedrock {
		return &llm.Error{
			Class: llm.ClassCredential, Message: "there is no credential for the model's provider",
			Detail: "store a Bedrock API key as " + p.KeyName + ", or have the operator deploy with Bedrock=true, or give bancada serve AWS credentials",
		}
	}
	if !c.Configured {
		return &llm.Error{
			Class:   llm.ClassCredential,
			Message: "there is no key for the model's provider; store one in the vault, under the api_key_name that GET /v1/llm-catalog shows",
			Detail:  p.KeyName + " is neither in the vault nor set on the platform",
		}
	}
	if strings.ContainsFunc(c.key.Reveal(), unicode.IsControl) {
		err := llm.Fail(llm.ClassCredential, p.KeyName+" holds a line break or another control character")
		g.recordHealth(ctx, c, err)
		return err
	}
	with := func(key secret.Secret) error { return send(g.target(ctx, c, key)) }
	var err error
	// An account's own token is never renewed: its successors would outlive the secret that the account can delete.
	if p.OAuth != nil && p.OAuth.ClientID != "" && c.Source != llm.KeyVault {
		err = g.tokens.use(ctx, c, with)
	} else {
		err = with(c.key)
	}
	if e, failed := errors.AsType[*llm.Error](err); failed && p.Subscription {
		classifySubscriptionRefusal(e)
	}
	g.recordHealth(ctx, c, err)
	return err
}

// target holds nothing that an account chooses but its own key, so no account can lead a credential elsewhere.
func (g *Gateway) target(ctx context.Context, c *Credential, key secret.Secret) llm.Target {
	p := c.Provider
	address, region := p.Address(g.Bedrock.Region)
	t := llm.Target{Wire: p.Wire, Dialect: p.Dialect, BaseURL: address, Key: key, Header: p.Header(key), Origin: p.Name + "/" + c.fingerprint, Stall: p.Stall}
	if p.Dialect == "codex" {
		maps.Copy(t.Header, codexHeader(key))
	}
	if c.signed {
		t.Sign = func(r *http.Request, body []byte) error {
			if err := g.Bedrock.Sign(r.Context(), r, body, region); err != nil {
				slog.WarnContext(ctx, "sign a request to Bedrock", "error", err)
				return llm.Fail(llm.ClassCredential, "the deployment's AWS credentials could not be had; its log says why")
			}
			return nil
		}
	}
	return t
}

// classifySubscriptionRefusal recognises a subscription that turns Bancada away as a client it does not know.
// Unless the refusal is about one model, the whole subscription is then out of use.
func classifySubscriptionRefusal(e *llm.Error) {
	if !e.NoModel {
		return
	}
	e.Message = "the model's provider does not serve this subscription to Bancada"
	if e.Status == http.StatusForbidden && !strings.Contains(strings.ToLower(e.Code+e.Detail), "model") {
		e.Class, e.NoModel = llm.ClassCredential, false
	}
}

// recordHealth writes only when the key's health has changed.
func (g *Gateway) recordHealth(ctx context.Context, c *Credential, outcome error) {
	e, failed := errors.AsType[*llm.Error](outcome)
	var op store.Op
	switch {
	case failed && e.Class == llm.ClassCredential && !c.Rejected:
		op = store.Put(c.health, rejection{c.version})
	case outcome == nil && c.Rejected:
		op = store.Delete(c.health)
	default:
		return
	}
	c.Rejected = failed
	// The next call makes up for a lost write, so it must not cost this one its answer.
	if err := g.store.Write(ctx, op); err != nil {
		slog.WarnContext(ctx, "record a key's health", "provider", c.Provider.Name, "error", err)
	}
}

// codexHeader says truthfully who is calling, and for which ChatGPT account.
func codexHeader(token secret.Secret) http.Header {
	h := http.Header{"Originator": {"bancada"}}
	if id := claimsOf(token).Auth.AccountID; id != "" {
		h.Set("Chatgpt-Account-Id", id)
	}
	return h
}
