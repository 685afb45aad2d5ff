package mcp

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"bancada/shared/tool"
)

// For each request the SDK builds a session, and allocates a 32 KiB buffer each of the many
// times that it parses the message. That outweighs the rest of a call. So the one request
// that comes in volume, a plain tools/call, is answered here; anything in doubt goes to the SDK.

// plainVersions are those in which a call needs nothing besides its name and arguments.
var plainVersions = []string{"", "2025-03-26", "2025-06-18", "2025-11-25"}

type plainCall struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      *string        `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"params"`
}

// asPlainCall uses a reader that matches names exactly, and refuses one that is unknown or repeated.
func asPlainCall(h http.Header, body []byte) (c plainCall, ok bool) {
	if !slices.Contains(plainVersions, h.Get("Mcp-Protocol-Version")) || json.Unmarshal(body, &c, json.RejectUnknownMembers(true)) != nil {
		return c, false
	}
	_, err := strconv.ParseInt(string(c.ID), 10, 53)
	return c, c.Version == "2.0" && c.Method == "tools/call" && c.Params.Name != nil && (err == nil || c.ID.Kind() == '"')
}

type plainReply struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  *plainResult   `json:"result,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

type plainResult struct {
	Content [1]plainText `json:"content"`
	IsError bool         `json:"isError,omitzero"`
}

type plainText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (c plainCall) answer(o *offer) (reply, error) {
	r := plainReply{Version: c.Version, ID: c.ID}
	var result tool.Result
	if result, r.Error = o.call(*c.Params.Name, c.Params.Arguments); r.Error == nil {
		r.Result = &plainResult{[1]plainText{{"text", result.Text}}, result.Status != tool.StatusComplete}
	}
	body, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true)) // The call has been made, so its answer must not fail here.
	return reply{Body: body}, err
}
