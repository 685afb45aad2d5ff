package run

import (
	"cmp"
	"context"
	"slices"

	"bancada/shared/agent"
	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/models"
	"bancada/shared/models/gateway"
	"bancada/shared/models/llm"
	"bancada/shared/run/attachment"
)

// retrieved is what an agent's documents hold on a message.
type retrieved struct {
	passages []retrieval.Citation
	warnings []fault.Warning
}

func (r retrieved) quoted() string { return retrieval.Quote(r.passages) }

func (r retrieved) addTo(p *prepared) {
	if p.Warnings = appendNew(slices.Clip(p.Warnings), r.warnings); p.ShowCitations {
		p.Citations = r.passages
	}
}

// retrieve searches an agent's documents for a message, with what the person said before in view.
// prior is the history of a caller that keeps it itself.
func (d *driver) retrieve(ctx context.Context, s scope.Scope, a agent.Agent, limit int, m models.Model, message string, prior []llm.Message) (r retrieved, err error) {
	access := a.Value.KnowledgeAccess.Access
	if access.None() {
		return r, nil
	}
	turns, err := d.past.read(ctx, gateway.Window(m))
	if err != nil {
		return r, err
	}
	earlier := said(nil, prior)
	for _, turn := range turns {
		if !turn.Notice {
			earlier = said(earlier, turn.Messages)
		}
	}
	tenant, _ := s.Confined()
	r.passages, r.warnings, err = d.Library.Retrieve(ctx, s, retrieval.Query{
		Reach: retrieval.Reach{Tenant: tenant, Access: access}, Account: d.owner, Known: d.tenant, Agent: a.ID, Text: message, Limit: limit,
	}, earlier)
	return r, err
}

// said appends what the user wrote and spoke in each of some messages.
func said(texts []string, messages []llm.Message) []string {
	for _, m := range messages {
		if m.Role == llm.RoleUser {
			texts = append(texts, withTranscripts(m.Text(), m.Assets()))
		}
	}
	return texts
}

func withTranscripts(text string, assets []llm.Asset) string {
	for _, a := range assets {
		if spoken := attachment.Transcript(a); spoken != "" {
			text += "\n" + spoken
		}
	}
	return text
}

// retrieveAgain replaces the passages, which were found before anything had been transcribed.
func (d *driver) retrieveAgain(ctx context.Context, s scope.Scope, agentID string, in *input, su *setup) error {
	a, err := d.Agents.Runnable(ctx, s, agentID)
	if _, gone := fault.AsRefusal(err); gone {
		return nil
	} else if err != nil {
		return err
	}
	model, _ := d.Catalog.Model(su.Model) // If the model has left the catalog, the step says so.
	found, err := d.retrieve(ctx, s, a, cmp.Or(su.MaxPassages, a.Value.Configuration.MaxRetrievedChunks), model, in.words(), su.Prior)
	su.Passages = found.quoted()
	found.addTo(&in.prepared)
	return err
}
