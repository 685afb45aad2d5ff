// Package channel connects agents to the messengers where end customers are.
//
// A delivery is verified and stored ([Service.Receive]), and the worker then passes each message
// to the inbox. An answer is stored in the write that records it in its conversation
// ([Service.Send]), and the worker then sends it. Each person has a queue in each direction, so
// both keep their order. A message that comes again changes nothing, and an answer that may have
// left is not sent again.
//
// A messenger is one file that implements [vendor], and one row in [vendors].
package channel

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/platform/config"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/run/conversation"
	"bancada/shared/tenancy/account"
	"bancada/shared/tenancy/vault"
)

// Type names a messenger. It is stored and public, and starts the user_id of those who write there.
type Type string

// Definition is a channel as callers write it.
type Definition struct {
	Type    Type    `json:"type" enum:"whatsapp,telegram"`
	AgentID string  `json:"agent_id" minLength:"1" maxLength:"100"`
	Tenant  *string `json:"tenant_external_id,omitempty" doc:"The tenant of its conversations. The agent's when left out."`
	Config  Config  `json:"config"`
}

// Config has the settings of every type. A channel may give only those of its own.
type Config struct {
	PhoneNumberID     string          `json:"phone_number_id,omitempty" pattern:"^[A-Za-z0-9_-]{1,64}$" doc:"whatsapp: Meta's id of the number, not the number itself. Unique in the account."`
	AccessTokenSecret string          `json:"access_token_secret,omitempty" maxLength:"128" doc:"whatsapp: the name of the secret that holds the access token."`
	AppSecret         string          `json:"app_secret,omitempty" maxLength:"128" doc:"whatsapp: the name of the secret that holds the Meta app's secret."`
	VerifyTokenSecret string          `json:"verify_token_secret,omitempty" maxLength:"128" doc:"whatsapp: the name of the secret that holds the webhook's verify token."`
	ReopenTemplate    json.RawMessage `json:"reopen_template,omitempty" doc:"whatsapp: the template that is sent in an answer's place once the 24 hours have passed. WhatsApp's own object, or just a name."`
	BotTokenSecret    string          `json:"bot_token_secret,omitempty" maxLength:"128" doc:"telegram: the name of the secret that holds the bot's token."`
}

// Stored is what is kept of a channel.
type Stored struct {
	Definition
	// Address is the messenger's id of the number or the bot.
	Address string `json:"address"`
	// PublicURL is the API's base, for the callbacks and signatures of its runs.
	PublicURL string `json:"public_url"`
}

// Channel is a stored channel.
type Channel = resource.Entry[Stored]

var kind = resource.Kind[Stored]{
	Name: "channel", Prefix: "chn", NotFound: fault.ChannelNotFound,
	Claims:   func(c Stored) []string { return []string{c.claim()} },
	Conflict: Stored.conflict,
}

// In returns the channels in a store, for reading.
func In(db store.Store) resource.Collection[Stored] { return kind.In(db) }

func (c Stored) claim() string { return scope.Join(string(c.Type), c.Address) }

func (c Stored) conflict() *fault.Error {
	return fault.ChannelConflict.Field("config", "another %s channel of the account has this number or bot", c.Type)
}

// InboundPath starts the address to which a messenger delivers.
const InboundPath = "/v1/inbound/"

// InboundURL returns the address to which the messenger delivers a channel's messages.
func InboundURL(publicURL string, account scope.AccountID, c Channel) string {
	return publicURL + InboundPath + string(c.Value.Type) + "/" + string(account) + "/" + c.ID
}

// Service keeps channels, and moves their messages. It is safe for concurrent use.
type Service struct {
	Uses
	// Channels is for reading. Changes go through the service, which also tells the messenger.
	Channels resource.Collection[Stored]
	clients  clients
}

// Uses is what a service works with.
type Uses struct {
	Journal       journal.Journal
	Conversations conversation.Store
	Workflow      workflow.Workflow
	Root          secret.Root
	Vault         *vault.Vault
	Accounts      account.Store
	Agents        agent.Store
	Guard         *egress.Guard
	URLs          config.Channels
	Retention     time.Duration
}

// New does no I/O.
func New(u Uses) *Service {
	return &Service{Uses: u, Channels: In(u.Journal.Store), clients: newClients(u.Guard)}
}

// hasher names people and messages in keys and jobs. It is keyed, since phone numbers are few enough to try them all.
type hasher func(parts ...string) string

// message stands for a messenger's id of a message, which on WhatsApp spells out the person's phone.
func (h hasher) message(address, id string) string {
	if id == "" {
		return ""
	}
	return h("message", address, id)
}

// line names a user's queues and record.
func (h hasher) line(userID string) string { return h("person", userID) }

func (sv *Service) hasher(ctx context.Context, account scope.AccountID) (hasher, error) {
	key, err := sv.Root.Derive(ctx, "channels")
	return func(parts ...string) string {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(scope.Join(append([]string{string(account)}, parts...)...)))
		return hex.EncodeToString(mac.Sum(nil)[:16])
	}, err
}

// lineKey names a part of a line, which is one person's queues and record. A tenant's lines share
// sixteen partitions: one could get too hot, and one each could not be found to be erased.
// s is confined to the channel's tenant.
func lineKey(s scope.Scope, line string, sort ...string) store.Key {
	tenant, _ := s.Confined()
	return store.Key{Table: store.Activity, Partition: s.Partition(tenant, "channel people", line[:1]), Sort: scope.Join(append([]string{line}, sort...)...)}
}

// under finds the items whose keys start as this one does.
func under(key store.Key) store.Query {
	return store.Query{Table: key.Table, Partition: key.Partition, Prefix: key.Sort}
}

// messageKey is outside the tenant, and holds nothing of a person, so it outlasts an erasure.
func messageKey(s scope.Scope, hash, what string) store.Key {
	return store.Key{Table: store.Activity, Partition: s.Directory("channel message", hash), Sort: what}
}

// language returns the tag of the language in which an agent answers. s is confined to the conversation's tenant.
func (sv *Service) language(ctx context.Context, s scope.Scope, agentID string) (string, error) {
	id, _ := s.Confined()
	t, err := sv.Accounts.Tenants.Read(ctx, s.AccountID(), id)
	if err != nil || t.Language != "" {
		return t.Language, err
	}
	found, err := sv.Agents.ReadOnly().Find(ctx, s, agentID)
	if tag := found[agentID].Value.Language; err != nil || tag != "" {
		return tag, err
	}
	owner, err := sv.Accounts.Get(ctx, s.AccountID())
	return cmp.Or(owner.Value.Language, "en"), err
}
