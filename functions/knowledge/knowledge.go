// Package knowledge serves folders, tags and documents, and searches them.
package knowledge

import (
	"context"
	"net/http"

	"bancada/shared/agent"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/knowledge/document"
	"bancada/shared/knowledge/retrieval"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
	"bancada/shared/wiring"
	"bancada/shared/wiring/withdocuments"
)

const root = "/v1/knowledge/"

type api struct {
	documents *document.Store
	library   *retrieval.Library
	agents    agent.Store
}

// Routes registers the family's routes.
func Routes(r *httpapi.Router, p *wiring.Parts) {
	a := api{withdocuments.Store(p), p.Library(), p.Agents()}
	labelRoutes(r, "folder", "Folder", a.documents.Folders)
	labelRoutes(r, "tag", "Tag", a.documents.Tags)

	const all, one = "documents", "documents/{document_id}"
	httpapi.Handle(r, uploads(op("createDocument", http.MethodPost, all, "Add a document, as text, a file or an address")).Creates(), a.create)
	httpapi.Handle(r, op("listDocuments", http.MethodGet, all, "List documents").Pages(resource.Medium), a.list)
	httpapi.Handle(r, op("getDocument", http.MethodGet, one, "Read a document"), a.get)
	httpapi.Handle(r, uploads(op("updateDocument", http.MethodPatch, one, "Change a document, or replace its content")), a.update)
	httpapi.Handle(r, op("refreshDocument", http.MethodPost, one+"/refresh", "Fetch a document's url again"), a.refresh)
	httpapi.Handle(r, op("deleteDocument", http.MethodDelete, one, "Delete a document"), a.delete)
	httpapi.Handle(r, op("searchKnowledge", http.MethodGet, "search", "Search documents as a run would"), a.search)
}

func op(id, method, path, summary string) httpapi.Op {
	need := account.KnowledgeWrite
	if method == http.MethodGet {
		need = account.KnowledgeRead
	}
	return httpapi.Op{ID: id, Method: method, Path: root + path, Summary: summary, Tag: "Knowledge", Need: need}
}

// SearchResults is the chunks that a search found, best first.
type SearchResults struct {
	Data     []retrieval.Hit `json:"data" nullable:"false"`
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

func (a api) search(ctx context.Context, c account.Caller, in struct {
	Query   string  `query:"q" required:"true" maxLength:"4000"`
	Limit   int     `query:"limit" default:"10" minimum:"1" maximum:"100"`
	Mode    string  `query:"mode" enum:"words,meaning,both" doc:"The default is both where there is an embedding model, and else words."`
	AgentID *string `query:"agent_id" minLength:"1" doc:"Only what this agent may read."`
	Tenant  *string `query:"tenant_external_id" doc:"Whose documents to search, besides the account-wide ones. The default is the agent's tenant, or the key's."`
}) (SearchResults, error) {
	s, access := c.Scope, retrieval.Everything()
	if in.AgentID != nil {
		e, err := a.agents.Get(ctx, s, *in.AgentID)
		if err != nil {
			return SearchResults{}, err
		}
		s, access = s.Under(e.Tenant), e.Value.KnowledgeAccess.Access
	}
	tenant, err := s.Place(in.Tenant)
	if err != nil {
		return SearchResults{}, err
	}
	hits, warnings, err := a.library.Search(ctx, s, retrieval.Query{
		Reach: retrieval.Reach{Tenant: tenant, Access: access}, Account: c.Account, Text: in.Query, Limit: in.Limit, Ranking: retrieval.Ranking(in.Mode),
	})
	return SearchResults{hits, warnings}, err
}
