package mcp

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/tool"
	"bancada/shared/tool/dispatch"
)

// offer is what one request may list and call.
type offer struct {
	dispatcher *dispatch.Dispatcher
	// as is the call that each of the request's calls starts from.
	as tool.Call
	// mount returns at least the named tool, or every tool for "".
	mount func(name string) ([]tool.Tool, error)
	// ctx is the request's, with its deadline. The SDK hands its handlers only the values.
	ctx context.Context
}

type offerKey struct{}

// newHandler returns one handler for every caller. Its server has no tools of its own:
// each request brings its offer, so a call never pays for the tools that it does not use.
func newHandler() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "bancada", Title: "Bancada", Version: "1"}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			o := ctx.Value(offerKey{}).(*offer)
			switch params := req.GetParams().(type) {
			case *sdk.CallToolParamsRaw:
				r, failure := o.call(params.Name, params.Arguments)
				if failure != nil {
					return nil, failure
				}
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Text}}, IsError: r.Status != tool.StatusComplete}, nil
			case *sdk.ListToolsParams:
				return o.list()
			case *sdk.SubscriptionsListenParams:
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server sends no notifications"}
			}
			return next(ctx, method, req)
		}
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// It would refuse every reverse proxy. The key and checkOrigin do its job.
		DisableLocalhostProtection: true,
	})
}

// tools leaves out whatever needs a run: to wait for a person or a callback, or to hand over.
func (o *offer) tools(name string) ([]tool.Tool, error) {
	tools, err := o.mount(name)
	return slices.DeleteFunc(tools, func(t tool.Tool) bool {
		return t.RequiresApproval || t.Callback || t.Transfers()
	}), err
}

func (o *offer) list() (*sdk.ListToolsResult, error) {
	tools, err := o.tools("")
	if err != nil {
		return nil, o.failure(err)
	}
	result := &sdk.ListToolsResult{Tools: make([]*sdk.Tool, len(tools))}
	result.CacheScope = "private" // Each key has a list of its own.
	for i, t := range tools {
		result.Tools[i] = &sdk.Tool{Name: t.Name, Title: t.Label, Description: t.Description, InputSchema: t.InputSchema()}
	}
	return result, nil
}

// call takes its arguments as raw JSON, so large integers keep their digits.
func (o *offer) call(name string, arguments []byte) (r tool.Result, _ *jsonrpc.Error) {
	var tools []tool.Tool
	var err error
	if name != "" {
		if tools, err = o.tools(name); err != nil {
			return r, o.failure(err)
		}
	}
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
	if i < 0 {
		return r, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.140q", name)}
	}
	if httpapi.Repeated(o.ctx) { // Direct calls are not stored, so nothing can tell whether it was sent.
		return tool.Result{Status: tool.StatusUnknown, Text: "An earlier request with this Idempotency-Key ended without an answer, so this call may have taken effect. It was not sent again."}, nil
	}
	c := o.as
	if c.ID = ids.New("call"); string(arguments) != "null" {
		c.Arguments = arguments
	}
	r, err = o.dispatcher.Do(o.ctx, tools[i], c)
	if err != nil {
		return r, o.failure(err)
	}
	return r, nil
}

// failure is an error within JSON-RPC, since other calls of the same batch may have run.
func (o *offer) failure(err error) *jsonrpc.Error {
	f := fault.From(err)
	if f.Code.Kind == fault.Internal || f.Code.Kind == fault.Transient {
		slog.ErrorContext(o.ctx, "MCP request failed", "error", err)
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: f.Code.Name + ": " + f.Message}
}
