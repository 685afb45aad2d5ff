// Package tools serves account tools: their definitions, their tests, the catalog from
// which agents choose them, and the keys that verify their calls.
package tools

import (
	"context"
	"net/http"

	"bancada/shared/api/httpapi"
	"bancada/shared/base/shape"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
	"bancada/shared/tool/signature"
	"bancada/shared/wiring"
	"bancada/shared/wiring/withcalls"
	"bancada/shared/wiring/withtools"
)

type api struct {
	tools      *tool.Store
	dispatcher *dispatch.Dispatcher
	signer     *signature.Signer
}

// Routes registers the family's routes.
func Routes(r *httpapi.Router, p *wiring.Parts) {
	a := api{withtools.AccountTools(p), withcalls.Dispatcher(p), p.Signer()}
	op := func(id, method, path, summary string, need account.Permission) httpapi.Op {
		return httpapi.Op{ID: id, Method: method, Path: path, Summary: summary, Tag: "Tools", Need: need}
	}
	const all, one = "/v1/tools", "/v1/tools/{tool_id}"
	httpapi.Handle(r, op("listTools", http.MethodGet, all, "List tools", account.AnyKey).Pages(resource.Long), a.list)
	httpapi.Handle(r, op("createTool", http.MethodPost, all, "Create a tool", account.ToolsWrite).Creates(), a.create)
	httpapi.Handle(r, op("getTool", http.MethodGet, one, "Read a tool", account.AnyKey), a.get)
	httpapi.Handle(r, op("updateTool", http.MethodPatch, one, "Change a tool", account.ToolsWrite), a.update)
	httpapi.Handle(r, op("deleteTool", http.MethodDelete, one, "Delete a tool", account.ToolsWrite), a.delete)

	test := op("testTool", http.MethodPost, one+"/test", "Call a tool for real, and show the exchange", account.ToolsWrite)
	testDraft := op("testDraftTool", http.MethodPost, all+"/test-draft", "Call a tool that is not saved", account.ToolsWrite)
	test.Long, testDraft.Long = true, true
	httpapi.Handle(r, test, a.test)
	httpapi.Handle(r, testDraft, a.testDraft)

	httpapi.Handle(r, op("listSelectableTools", http.MethodGet, "/v1/agent-tools", "List the built-in and account tools that an agent may name", account.AnyKey), a.catalog)
	httpapi.Handle(r, op("getSigningKeys", http.MethodGet, "/.well-known/jwks.json", "Read the keys that verify X-Bancada-Signature", account.NoKey), a.keys)
}

// ToolPath names one tool.
type ToolPath struct {
	ID string `path:"tool_id"`
}

// Listing is the query parameters of a list of tools.
type Listing struct {
	resource.Filter
	Search string `query:"search" doc:"Text in the name, label or description."`
}

func tagged(v tool.View, err error) (httpapi.Reply[tool.View], error) {
	return httpapi.Tagged(v, v.ETag()), err
}

func (a api) list(ctx context.Context, c account.Caller, in Listing) (tool.Page, error) {
	return a.tools.List(ctx, c.Scope, in.Filter, tool.Selection{Search: in.Search})
}

func (a api) create(ctx context.Context, c account.Caller, in struct{ Body tool.Submission }) (httpapi.Reply[tool.View], error) {
	return tagged(a.tools.Create(ctx, c.Scope, nil, in.Body))
}

func (a api) get(ctx context.Context, c account.Caller, in ToolPath) (httpapi.Reply[tool.View], error) {
	e, err := a.tools.Get(ctx, c.Scope, in.ID)
	return tagged(tool.ViewOf(c.Scope, e), err)
}

func (a api) update(ctx context.Context, c account.Caller, in struct {
	ToolPath
	IfMatch string `header:"If-Match"`
	Body    shape.Patch[tool.Definition]
}) (httpapi.Reply[tool.View], error) {
	return tagged(a.tools.Update(ctx, c.Scope, in.ID, in.IfMatch, in.Body))
}

func (a api) delete(ctx context.Context, c account.Caller, in struct {
	ToolPath
	IfMatch string `header:"If-Match"`
}) (httpapi.Reply[httpapi.NoContent], error) {
	warnings, err := a.tools.Delete(ctx, c.Scope, in.ID, in.IfMatch)
	return httpapi.Reply[httpapi.NoContent]{Warnings: warnings}, err
}

func (a api) keys(ctx context.Context, _ account.Caller, _ struct{}) (signature.KeySet, error) {
	return a.signer.KeySet(ctx)
}
