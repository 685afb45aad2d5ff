package dispatch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"net/http"

	"bancada/shared/base/ids"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/telemetry"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch/mcpclient"
	"bancada/shared/tool/kind"
)

// CallMCP implements kind.Clients.
func (a *attempt) CallMCP(ctx context.Context, config kind.MCPServer) (tool.Result, error) {
	x, outgoing := &exchange{attempt: a}, config.Outgoing()
	request, refused := x.render(outgoing, tool.Arguments{})
	if refused != nil {
		return *refused, nil
	}
	if auth := outgoing.Request.Auth; auth != nil && auth.Query != "" {
		config.ServerURL = request.URL.String()
	}
	var token secret.Secret
	for renewed := false; ; renewed = true {
		var err error
		if x.oauth != nil {
			token, err = x.oauth.token(ctx, token)
			if denied, ok := errors.AsType[tokenRefusal](err); ok {
				return tool.Failure(tool.AuthFailed, "%v. The call was not sent.", denied), nil
			} else if err != nil {
				return a.lost(ctx, err), nil
			} else if err := a.confirm(ctx); err != nil {
				return tool.Result{}, err
			}
			a.scrub.Add(token)
			request.Header = request.Header.Clone()
			request.Header.Set("Authorization", "Bearer "+token.Reveal())
		}
		result, err := a.askMCP(ctx, config, a.mcpServer(config, request.Header))
		refusal, _ := errors.AsType[mcpclient.Refusal](err)
		switch {
		case err == nil:
			a.sent.Store(true)
			return result, nil
		case x.oauth == nil || renewed || refusal.Status != http.StatusUnauthorized:
			return a.mcpFailure(ctx, err), nil
		}
	}
}

func (a *attempt) askMCP(ctx context.Context, config kind.MCPServer, server mcpclient.Server) (tool.Result, error) {
	if config.Tool == "" {
		return a.listMCP(ctx, config, server)
	}
	answer, err := a.d.mcpServers.Call(ctx, server, config.Tool, a.Args.JSON())
	if answer.IsError {
		return tool.Result{Status: tool.StatusError, Text: answer.Text}, err
	}
	return tool.Success(answer.Text), err
}

func (a *attempt) mcpServer(config kind.MCPServer, header http.Header) mcpclient.Server {
	// An idle session keeps these, and not the whole attempt.
	call, signer, params := a.Call, a.d.signer, mcpclient.ParamHeaders(a.Tool.Schema, a.Args.JSON())
	call.Arguments, call.Context = nil, nil
	if config.Tool == "" && a.report == nil {
		call.UserID, call.SessionID = "", "" // A run's list is kept for the whole tenant.
	}
	return mcpclient.Server{
		URL:   config.ServerURL,
		Owner: scope.Join(a.listingKey(config), digest(config.ServerURL), call.UserID, call.SessionID),
		Headers: func(r *http.Request, body []byte) error {
			maps.Copy(r.Header, header)
			if r.Header.Get("Mcp-Method") == "tools/call" { // Only the versions of the protocol that have Mcp-Param set this.
				maps.Copy(r.Header, params)
			}
			telemetry.Inject(r.Context(), r.Header)
			return signer.Sign(r.Context(), r, body, call.PublicURL, call.Identity, call.ID)
		},
	}
}

func digest(v any) string { return ids.Digest(ordered.Encode(v), sha256.Size) }

func (a *attempt) mcpFailure(ctx context.Context, err error) tool.Result {
	refusal, ok := errors.AsType[mcpclient.Refusal](err)
	if !ok {
		a.sent.Store(errors.As(err, new(mcpclient.Unanswered)))
		return a.lost(ctx, err)
	}
	code := map[int]tool.Code{http.StatusUnauthorized: tool.AuthFailed, http.StatusForbidden: tool.AuthFailed}[refusal.Status]
	return tool.Failure(cmp.Or(code, tool.ToolFailed), "the MCP server answered with an error: %v", refusal)
}
