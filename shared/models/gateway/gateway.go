package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/models"
	"bancada/shared/models/llm"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/platform/telemetry"
	"bancada/shared/tenancy/vault"
)

const (
	// attempts is how often one model is asked before the next.
	attempts  = 3
	firstWait = 250 * time.Millisecond
	// maxWait is the longest Retry-After worth waiting for while someone awaits an answer.
	maxWait = 10 * time.Second
)

// Gateway is safe for concurrent use. It holds connections and caches: keep one.
type Gateway struct {
	Catalog *models.Catalog
	Client  *llm.Client
	// Bedrock is used for a provider of that format when there is no key.
	Bedrock secret.Bedrock

	store  store.Store
	vault  *vault.Vault
	tokens *tokens
}

// New does no I/O. Refreshed access tokens are kept in values.
func New(catalog *models.Catalog, keys *vault.Vault, db store.Store, values secret.Values, bedrock secret.Bedrock) *Gateway {
	client := llm.NewClient()
	cache, _ := lru.New[store.Key, accessToken](16) // It fails only for a size below 1.
	return &Gateway{Catalog: catalog, Client: client, Bedrock: bedrock, store: db, vault: keys, tokens: &tokens{db, values, client.HTTP, cache}}
}

// Admit fails with TierLimit if the platform would pay for a model whose price is unknown,
// which no budget could count. Call it for an account that has a budget.
func (g *Gateway) Admit(ctx context.Context, s scope.Scope, model string) error {
	m, err := g.Catalog.Model(model)
	if err != nil || m.Priced() {
		return err
	}
	c, err := g.Credential(ctx, s, m.Provider)
	if err != nil {
		return err
	}
	return c.AdmitUnpriced()
}

// AdmitUnpriced fails with TierLimit unless the account pays the provider itself.
func (c *Credential) AdmitUnpriced() error {
	if c.Configured && c.Source != llm.KeyVault {
		return fault.TierLimit.New(unpriced)
	}
	return nil
}

const unpriced = "this model has no known price, so the account's monthly budget cannot count it; " +
	"choose a priced model, or store your own key for its provider in the vault"

// Ask returns the answer of the first model of the chain that gives one. An *[llm.Error]
// fails the step: it is the primary's when every model was out of reach. Any other error
// is ctx's or the platform's.
func (g *Gateway) Ask(ctx context.Context, step Step) (Answer, error) {
	a := &asking{Gateway: g, step: step}
	for _, name := range g.chain(step) {
		a.answer.Model = name
		err := a.model(ctx, name)
		e, failed := errors.AsType[*llm.Error](err)
		if !failed {
			return a.answer, err
		}
		slog.WarnContext(ctx, "a model failed", "model", name, "class", e.Class, "status", e.Status, "code", e.Code)
		if !e.Class.FallsBack() || a.spoke {
			return a.answer, e
		}
		a.answer.Skipped = append(a.answer.Skipped, Failure{a.answer.Model, e})
	}
	first := a.answer.Skipped[0]
	a.answer.Model, a.answer.Skipped = first.Model, a.answer.Skipped[1:]
	return a.answer, first.Err
}

func (g *Gateway) chain(step Step) []string {
	fallbacks := step.Fallbacks
	if step.NoFallback {
		fallbacks = nil
	} else if len(fallbacks) == 0 {
		fallbacks = g.Catalog.DefaultFallbacks()
	}
	var chain []string
	for _, name := range append([]string{step.Model}, fallbacks...) {
		if m, err := g.Catalog.Model(name); err == nil {
			name = m.ID
		}
		if !slices.Contains(chain, name) {
			chain = append(chain, name)
		}
	}
	return chain
}

// asking is one step on its way down the chain.
type asking struct {
	*Gateway
	step   Step
	answer Answer
	// spoke and thought say what the caller has had.
	spoke, thought bool
}

func (a *asking) model(ctx context.Context, name string) error {
	m, err := a.Catalog.Model(name)
	if err != nil {
		return &llm.Error{Class: llm.ClassUnavailable, Message: "the model is no longer in the catalog", Detail: err.Error()}
	}
	c := a.step.Ready
	if c == nil || c.Provider != m.Provider {
		if c, err = a.Credential(ctx, a.step.Scope, m.Provider); err != nil {
			return err
		}
	}
	if a.step.Budget != nil && !m.Priced() && c.AdmitUnpriced() != nil {
		return &llm.Error{Class: llm.ClassQuota, Message: unpriced}
	}
	prompt := fit(a.step.Prompt, m)
	room := Window(m) - a.step.Sampling.MaxTokens - llm.TokensIn(prompt.Bytes())
	if prompt.History, err = a.step.Transcript.Fit(ctx, Window(m), room); err != nil {
		return err
	}
	for shrunk := true; shrunk; prompt.History, shrunk = a.step.Transcript.Shrink() {
		if prompt.Assets, err = a.loadAssets(ctx, m, prompt.History); err != nil {
			return err
		}
		err = a.Send(ctx, c,
			func(t llm.Target) error { return a.attempt(ctx, m, c.Source, t, prompt) },
			func(e *llm.Error) bool { return !a.spoke && (e.Class.Passing() || e.Class == llm.ClassInvalidOutput) })
		// Tokens are only estimated, so the provider may still find the prompt too long.
		if e, failed := errors.AsType[*llm.Error](err); !failed || e.Class != llm.ClassContextLength || a.spoke {
			break
		}
	}
	return err
}

// Send calls send with the provider's address and a live key, and learns the key's health
// from the outcome. It calls it again, after a short wait, for a failure that again accepts.
func (g *Gateway) Send(ctx context.Context, c *Credential, send func(llm.Target) error, again func(*llm.Error) bool) error {
	for n := 1; ; n++ {
		err := g.use(ctx, c, send)
		e, failed := errors.AsType[*llm.Error](err)
		if !failed || n == attempts || e.Final || !again(e) {
			return err
		}
		backoff := firstWait << (n - 1)
		wait := max(e.RetryAfter, backoff/2) + rand.N(backoff/2)
		if deadline, ok := ctx.Deadline(); e.RetryAfter > maxWait || ok && time.Until(deadline) < wait {
			return err
		}
		if err := sleep.For(ctx, wait); err != nil {
			return err
		}
	}
}

func (a *asking) request(ctx context.Context, m models.Model, t llm.Target, p llm.Prompt) (llm.Reply, error) {
	if a.thought {
		a.deliver(llm.Delta{Reset: true})
	}
	t.Model, t.Origin = m.Upstream, t.Origin+"/"+m.Upstream
	t.Thinking, t.BindsThinking = m.SupportsThinking, m.BindsThinking
	ctx, end := telemetry.Model(ctx, m.ProviderName, m.Upstream)
	reply, err := a.Client.Stream(ctx, t, p, a.deliver)

	u := reply.Usage
	seen := telemetry.Answer{InputTokens: u.InputTokens, CachedTokens: u.CachedTokens, OutputTokens: u.OutputTokens, FinishReason: string(reply.Finish)}
	if e, failed := errors.AsType[*llm.Error](err); failed {
		seen.ErrorClass = string(e.Class)
	}
	end(seen)
	return reply, err
}

func (a *asking) deliver(d llm.Delta) {
	if a.step.OnDelta != nil {
		a.spoke, a.thought = a.spoke || d.Text != "", !d.Reset
		a.step.OnDelta(d)
	}
}

// reasoningRoom is added to the output cap of a model that reasons, since its reasoning counts against it.
const reasoningRoom = 25_000

// fit leaves of a prompt what a model accepts. The primary's choices were checked when
// they were written; a fallback gets the nearest that it has.
func fit(p llm.Prompt, m models.Model) llm.Prompt {
	p.Effort = m.Effort(p.Effort)
	s := &p.Sampling
	if !slices.Contains(m.Sampling, "temperature") {
		s.Temperature = nil
	}
	if !slices.Contains(m.Sampling, "top_p") || s.TopP != nil && *s.TopP == 1 {
		s.TopP = nil
	} else if s.TopP != nil {
		s.TopP = new(max(*s.TopP, 0.01)) // Several hosts refuse 0.
	}
	if !slices.Contains(m.Sampling, "penalties") {
		s.FrequencyPenalty, s.PresencePenalty = 0, 0
	}
	if s.MaxTokens > 0 && m.SupportsThinking {
		// Some hosts refuse a cap that would not fit in the window beside the prompt.
		s.MaxTokens = max(s.MaxTokens, min(s.MaxTokens+reasoningRoom, cmp.Or(m.Window()/4, s.MaxTokens+reasoningRoom)))
	}
	if m.MaxOutputTokens != nil {
		s.MaxTokens = min(s.MaxTokens, *m.MaxOutputTokens)
	}
	switch choice := p.ToolChoice; {
	case !m.SupportsTools || choice.Mode == llm.ModeNone && !m.SupportsToolChoice:
		p.Tools, p.ToolChoice = nil, llm.ToolChoice{}
	case choice.Mode == llm.ModeRequired && m.RefusesForcedCall():
		p.System += "\n\nBefore you answer, call " + cmp.Or(choice.Name, "one of the tools") + "."
		p.ToolChoice = llm.ToolChoice{}
	}
	return p
}
