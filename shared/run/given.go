package run

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/models/llm"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/journal"
	"bancada/shared/platform/store"
)

// A run that calls no tool never stores its setup. So that its prompt can still be shown, what it has
// in common with other runs is stored once for its tenant, under its hash, and the step names the hashes.
// Nothing about a person is shared in that way, so it all goes when the run does.

// given is what a step keeps of a setup that is not stored.
type given struct {
	Frame    string   `json:"frame"`
	Passages []string `json:"passages,omitempty"`
	// System is set only if the frame and the run's input cannot give it, and Instructions only if the input lacks them.
	System       string `json:"system,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Notes        string `json:"notes,omitempty"`
	// Prior is the end of a history that the caller keeps, of which PriorCut messages are left out.
	Prior    []llm.Message `json:"prior,omitempty"`
	PriorCut int           `json:"prior_cut,omitempty"`
}

// frame is the part of a prompt that stays the same from run to run.
type frame struct {
	// Template is the agent's prompt before its context is filled in, and Rules what follows it.
	Template string          `json:"template"`
	Rules    string          `json:"rules,omitempty"`
	Tools    []PromptTool    `json:"tools"`
	Schema   json.RawMessage `json:"schema,omitempty"`
}

// maxPriorBytes keeps a caller that sends its whole history each time from having it stored each time.
const maxPriorBytes = 16 << 10

// partKey takes a scope that is confined to the run's tenant.
func partKey(s scope.Scope, hash string) store.Key {
	tenant, _ := s.Confined()
	return store.Key{Table: store.Activity, Partition: s.Partition(tenant, "prompt parts"), Sort: hash}
}

// PromptErasure declares the parts of prompts that a tenant's runs share.
func (e *Engine) PromptErasure() erasure.Kind {
	return erasure.Kind{Places: []string{"prompt parts"}, Sweep: func(ctx context.Context, s erasure.Subject) error {
		if !s.IsTenant() {
			return nil
		}
		return e.Journal.Clear(ctx, store.Query{Table: store.Activity, Partition: partKey(s.Scope(), "").Partition}, nil)
	}}
}

// parts has JSON values by their hashes.
type parts map[string]json.RawMessage

func (p parts) add(v any) string {
	data, _ := shape.Marshal(v) // Its schemas were checked when they were saved.
	sum := sha256.Sum256(data)
	hash := base64.RawURLEncoding.EncodeToString(sum[:15])
	p[hash] = data
	return hash
}

// split divides a setup into what the run keeps, and what it shares.
func (su *setup) split(r *Run) (*given, parts) {
	g, shared, o := &given{Notes: su.Notes}, parts{}, r.input.Options
	f := frame{Tools: su.promptTools(r), Schema: su.Schema}
	expanded, _ := o.context().Expand(su.template)
	rest, starts := strings.CutPrefix(su.System, expanded)
	if rules, ends := strings.CutSuffix(rest, su.Instructions); starts && ends {
		if f.Template, f.Rules = su.template, rules; su.Instructions != o.Instructions {
			g.Instructions = su.Instructions
		}
	} else {
		g.System = su.System
	}
	g.Frame = shared.add(f)
	for passage := range strings.Lines(su.Passages) {
		g.Passages = append(g.Passages, shared.add(passage))
	}
	prior := r.input.addTo(su.Prior)
	g.PriorCut = len(prior)
	for room := maxPriorBytes; g.PriorCut > 0; g.PriorCut-- {
		if room -= llm.Bytes(prior[g.PriorCut-1]); room < 0 {
			break
		}
	}
	g.Prior = su.Prior[g.PriorCut:]
	return g, shared
}

// recheckParts is how long a process trusts that a part is stored. Erasing its tenant removes it.
const recheckParts = time.Minute

// unchecked returns the keys of the parts that this process has not lately seen stored.
func (e *Engine) unchecked(s scope.Scope, shared parts) (keys []store.Key) {
	for hash := range shared {
		if at, _ := e.keptParts.Get(partKey(s, hash)); time.Since(at) > recheckParts {
			keys = append(keys, partKey(s, hash))
		}
	}
	return keys
}

// keepParts stores the parts that would not last as long as a run. It goes on beside the model's
// answer, so it adds no round trip, and a failure costs only the showing of the prompt.
func (e *Engine) keepParts(ctx context.Context, s scope.Scope, shared parts, keys []store.Key, until time.Time) {
	kept, err := e.Journal.Store.BatchGet(ctx, keys...)
	// One write each: transactions that put the same item would cancel each other.
	var writes errgroup.Group
	for _, key := range keys {
		if kept[key].Expires.After(until.Add(recheckParts)) {
			e.keptParts.Put(key, time.Now(), len(key.Partition)+len(key.Sort))
		} else if err == nil {
			writes.Go(func() error {
				// A day to spare, so that a part is written once a day at most.
				op, err := e.Journal.Put(ctx, s.AccountID(), key, shared[key.Sort], now().Add(e.Retention+24*time.Hour))
				if err != nil {
					return err
				}
				return e.Journal.Store.Write(ctx, op)
			})
		}
	}
	if err == nil {
		err = writes.Wait()
	}
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "could not keep a run's prompt, which will be shown in part", "error", err)
	}
}

// recall undoes split, as far as a prompt needs. It gives p its tools.
func (e *Engine) recall(ctx context.Context, r *Run, g *given, p *Prompt) (*setup, error) {
	keys := []store.Key{partKey(r.scope(), g.Frame)}
	for _, hash := range g.Passages {
		keys = append(keys, partKey(r.scope(), hash))
	}
	items, err := e.Journal.Store.BatchGet(ctx, keys...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(keys, func(k store.Key) bool { return items[k].Data == nil }) {
		p.Omitted = append(p.Omitted, "some of the instructions, passages or tools, which could not be stored")
	}
	su := &setup{System: g.System, Notes: g.Notes, terms: terms{Prior: g.Prior}}
	if g.PriorCut > 0 {
		p.Omitted = append(p.Omitted, "the oldest messages of the history that the caller sent")
		su.Prior = append(make([]llm.Message, g.PriorCut), g.Prior...) // Attachments find their messages by position.
	}
	if item, ok := items[keys[0]]; ok {
		f, err := journal.Decode[frame](ctx, e.Journal, item)
		if err != nil {
			return nil, err
		}
		if p.Tools, su.Schema = f.Value.Tools, f.Value.Schema; g.System == "" {
			o := r.input.Options
			expanded, _ := o.context().Expand(f.Value.Template)
			if su.System = expanded + f.Value.Rules + g.Instructions; g.Instructions == "" {
				su.System += o.Instructions
			}
		}
	}
	for _, key := range keys[1:] {
		if item, ok := items[key]; ok {
			passage, err := journal.Decode[string](ctx, e.Journal, item)
			if err != nil {
				return nil, err
			}
			su.Passages += passage.Value
		}
	}
	return su, nil
}
