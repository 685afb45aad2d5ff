package system_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bancada/functions"
	"bancada/shared/api/httpapi"
	"bancada/shared/platform"
	"bancada/shared/wiring"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// Who may use a route. These repeat the documented roles on purpose: they are not derived from the router.
var (
	public    = []string{"nobody"}
	operator  = []string{"operator"}
	admins    = []string{"admin", "owner"}
	members   = []string{"member", "admin", "owner"}
	approvers = []string{"approver", "admin", "owner"}
	watchers  = []string{"approver", "member", "admin", "owner"}
	readers   = []string{"viewer", "member", "admin", "owner"}
	everyRole = []string{"viewer", "approver", "member", "admin", "owner"}
)

const forAcme = `"tenant_external_id":"acme"`

// rule is one route's row. {name} in its query and body stands for an id of the world.
type rule struct {
	route       string
	who         []string
	query, body string
	// status is what a permitted caller gets, where that is no success.
	status int
	// anyName says that the path names a tenant or a user, which every account may have.
	anyName bool
}

// Rules run in order on one world, so what destroys comes last.
var rules = []rule{
	{route: "ping", who: public},
	{route: "getOpenAPI", who: public},
	{route: "getSigningKeys", who: public},
	{route: "getConsole", who: public},
	{route: "getConsoleFile", who: public, status: http.StatusNotFound},
	{route: "getWidget", who: public},
	{route: "postCallback", who: public, body: `{}`, status: http.StatusNotFound},
	{route: "verifyInbound", who: public, status: http.StatusUnauthorized},
	{route: "receiveInbound", who: public, body: `{}`, status: http.StatusUnauthorized},

	{route: "createAccount", who: operator, body: `{"name":"New"}`},
	{route: "listAccounts", who: operator},
	{route: "getAccount", who: operator},
	{route: "updateAccount", who: operator, body: `{}`},
	{route: "createOwnerKey", who: operator, body: `{}`},
	{route: "getMe", who: everyRole},
	{route: "createKey", who: admins, body: `{"name":"New","role":"viewer"}`},
	{route: "createUserToken", who: members, body: `{"agent_id":"{agent_id}","user_id":"{user_id}"}`},
	{route: "listTenants", who: everyRole},
	{route: "getTenant", who: everyRole},
	{route: "updateTenant", who: admins, body: `{}`},
	{route: "putTenant", who: admins, body: `{}`, anyName: true},
	{route: "getTenantDefaults", who: admins},
	{route: "putTenantDefaults", who: admins, body: `{}`},
	{route: "listKeys", who: admins},
	{route: "listAuditEntries", who: admins},
	{route: "getUsage", who: admins, query: "group_by=agent,tenant"},
	{route: "exportAccount", who: admins},
	{route: "getCatalog", who: everyRole},
	{route: "listProviders", who: everyRole},

	{route: "createAgent", who: members, body: `{"name":"New","model":"stand-in-chat","configuration":{"system_prompt":"Hi"},` + forAcme + `}`},
	{route: "listAgents", who: everyRole},
	{route: "getAgent", who: everyRole},
	{route: "updateAgent", who: members, body: `{}`},
	{route: "getConfiguration", who: everyRole},
	{route: "updateConfiguration", who: members, body: `{"temperature":1}`},
	{route: "discardDraft", who: members},
	{route: "listVersions", who: everyRole},
	{route: "putRollout", who: members, body: `{"percent":10,"version":1}`},
	{route: "getRollout", who: members},
	{route: "endRollout", who: members},
	{route: "restoreVersion", who: members},
	{route: "listModels", who: everyRole},
	{route: "getModel", who: everyRole},

	{route: "createTool", who: admins, body: `{"name":"http_new","url":"{shop}"}`},
	{route: "listTools", who: everyRole},
	{route: "listSelectableTools", who: everyRole},
	{route: "getTool", who: everyRole},
	{route: "updateTool", who: admins, body: `{}`},
	{route: "testTool", who: admins, body: `{}`},
	{route: "testDraftTool", who: admins, body: `{"name":"http_draft","url":"{shop}"}`},
	{route: "putSecret", who: admins, body: `{"name":"NEW","value":"a new value"}`},
	{route: "listSecrets", who: admins},
	{route: "getSecret", who: admins},
	{route: "accountMCP", who: members, body: `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`},
	{route: "agentMCP", who: members, body: `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`},

	{route: "createAgentTool", who: admins, body: `{"name":"New","type":"api_rest","config":{"endpoint_url":"{shop}","method":"GET"}}`},
	{route: "listToolKinds", who: everyRole},
	{route: "listAgentOwnTools", who: everyRole},
	{route: "getAgentTool", who: everyRole},
	{route: "updateAgentTool", who: admins, body: `{}`},
	{route: "putAgentTool", who: admins, body: `{}`},
	{route: "testAgentTool", who: admins, body: `{}`},

	{route: "createProject", who: admins, body: `{"name":"New"}`},
	{route: "listProjects", who: admins},
	{route: "getProject", who: admins},
	{route: "updateProject", who: admins, body: `{}`},
	{route: "createIntegration", who: admins, body: `{"name":"New"}`},
	{route: "listIntegrations", who: admins},
	{route: "getIntegration", who: admins},
	{route: "updateIntegration", who: admins, body: `{}`},
	{route: "createIntegrationTool", who: admins, body: `{"name":"http_newer","url":"/new"}`},
	{route: "listIntegrationTools", who: admins},
	{route: "getIntegrationTool", who: admins},
	{route: "updateIntegrationTool", who: admins, body: `{}`},
	{route: "syncIntegrationTools", who: admins, body: `{"tools":[]}`},
	{route: "putConnection", who: admins, body: `{}`},
	{route: "listConnections", who: admins},
	{route: "getConnection", who: admins},

	{route: "createChannel", who: admins, body: `{"type":"whatsapp","agent_id":"{agent_id}","config":{"phone_number_id":"2",` + channelSecrets + `}}`},
	{route: "listChannels", who: admins},
	{route: "getChannel", who: admins},
	{route: "updateChannel", who: admins, body: `{}`},
	{route: "sendChannelMessage", who: members, body: `{"to":"12025550123","template":"hello"}`},

	{route: "createSkill", who: members, body: `{"name":"new","body":"Do this.",` + forAcme + `}`},
	{route: "listSkills", who: everyRole},
	{route: "getSkill", who: everyRole},
	{route: "updateSkill", who: members, body: `{}`},
	{route: "plugSkill", who: members},
	{route: "listAgentSkills", who: everyRole},

	{route: "createFolder", who: members, body: `{"name":"New",` + forAcme + `}`},
	{route: "listFolders", who: readers},
	{route: "getFolder", who: readers},
	{route: "updateFolder", who: members, body: `{}`},
	{route: "createTag", who: members, body: `{"name":"New",` + forAcme + `}`},
	{route: "listTags", who: readers},
	{route: "getTag", who: readers},
	{route: "updateTag", who: members, body: `{}`},
	{route: "createDocument", who: members, body: `{"title":"New","content":"Text",` + forAcme + `}`},
	{route: "listDocuments", who: readers},
	{route: "getDocument", who: readers},
	{route: "updateDocument", who: members, body: `{}`},
	{route: "refreshDocument", who: members, status: http.StatusBadRequest}, // The world's document has no url.
	{route: "searchKnowledge", who: readers, query: "q=" + private + "&agent_id={agent_id}"},

	{route: "generateImage", who: members, body: `{"prompt":"A bench",` + forAcme + `}`},
	{route: "listImageGenerations", who: members},
	{route: "getImageGeneration", who: members},
	{route: "uploadAsset", who: members, body: `{"file":"` + png + `",` + forAcme + `}`},
	{route: "listAssets", who: members},
	{route: "getAsset", who: members},

	{route: "queryAgent", who: members, body: `{"query":"Hello"}`},
	{route: "createChatCompletion", who: members, body: `{"model":"{agent_id}","messages":[{"role":"user","content":"Hello"}]}`},
	{route: "runAGUI", who: members, body: `{"threadId":"t","runId":"r","messages":[{"role":"user","content":"Hello"}]}`},
	{route: "listRuns", who: watchers},
	{route: "listApprovals", who: watchers},
	{route: "getRun", who: watchers},
	{route: "followRun", who: watchers},
	{route: "rateRun", who: members, body: `{"rating":"up"}`},
	{route: "getStepPrompt", who: members},
	{route: "createTest", who: members, body: `{"name":"New","messages":["Hello"]}`},
	{route: "listTests", who: members},
	{route: "getTest", who: members},
	{route: "updateTest", who: members, body: `{}`},
	{route: "startTestRun", who: members, body: `{}`},
	{route: "listTestRuns", who: members},
	{route: "getTestRun", who: members},
	{route: "deleteTest", who: members},
	{route: "approveToolCall", who: approvers, body: `{}`},
	{route: "denyToolCall", who: approvers, body: `{}`},
	{route: "cancelRun", who: members},
	{route: "openConversation", who: members, body: `{}`},
	{route: "listConversations", who: members},
	{route: "getConversation", who: members},
	{route: "updateConversation", who: members, body: `{"status":"human"}`},
	{route: "addMessage", who: members, body: `{"role":"user","content":"Hello"}`},
	{route: "listScheduledEvents", who: members},
	{route: "getScheduledEvent", who: members},
	{route: "listWebhookFailures", who: members},
	{route: "createMemory", who: members, body: `{"agent_id":"{agent_id}","text":"New"}`},
	{route: "listMemories", who: members, query: "agent_id={agent_id}"},

	{route: "deleteChannel", who: admins},
	{route: "deleteMemory", who: members},
	{route: "cancelScheduledEvent", who: members},
	{route: "deleteConversation", who: members},
	{route: "deleteDocument", who: members},
	{route: "deleteFolder", who: members},
	{route: "deleteTag", who: members},
	{route: "deleteAsset", who: members},
	{route: "unplugSkill", who: members},
	{route: "deleteSkill", who: members},
	{route: "deleteConnection", who: admins},
	{route: "deleteIntegrationTool", who: admins},
	{route: "deleteIntegration", who: admins},
	{route: "deleteProject", who: admins},
	{route: "deleteAgentTool", who: admins},
	{route: "deleteTool", who: admins},
	{route: "deleteSecret", who: admins},
	{route: "revokeKey", who: admins},
	{route: "archiveAgent", who: admins},
	{route: "restoreAgent", who: admins},
	{route: "getErasure", who: admins},
	{route: "exportUser", who: admins, query: "tenant_external_id=acme", anyName: true},
	{route: "eraseRun", who: admins},
	{route: "eraseUser", who: admins, anyName: true},
	{route: "eraseTenant", who: admins, anyName: true},
}

func ops(t testing.TB) []httpapi.Op {
	router, err := functions.Router(wiring.New(platform.Ports{}))
	testtools.Must(t, err)
	return router.Ops()
}

func TestEveryRouteWithEveryKey(t *testing.T) {
	byID := map[string]httpapi.Op{}
	for _, op := range ops(t) {
		if byID[op.ID] = op; !slices.ContainsFunc(rules, func(r rule) bool { return r.route == op.ID }) {
			t.Errorf("%s (%s %s) has no row in rules", op.ID, op.Method, op.Path)
		}
	}
	w := newWorld(t)
	for _, r := range rules {
		t.Run(r.route, func(t *testing.T) {
			op, ok := byID[r.route]
			if !ok {
				t.Fatal("the router has no such route")
			}
			w.walk(t, op, r)
		})
	}
}

func (w world) walk(t *testing.T, op httpapi.Op, r rule) {
	send := func(c *apitest.Client, path string) apitest.Reply {
		return c.In(t).Do(op.Method, w.fill(op.ID, strings.TrimSuffix(path+"?"+r.query, "?")), w.fill(op.ID, r.body))
	}
	succeeds := func(who string, got apitest.Reply) {
		if r.status != 0 && got.Status != r.status || r.status == 0 && got.Status/100 != 2 {
			t.Errorf("%s was turned away: %s", who, got)
		}
	}
	if slices.Equal(r.who, public) {
		succeeds("a caller with no key", send(w.keys["nobody"], op.Path))
		return
	}
	for _, path := range op.Paths() {
		send(w.keys["nobody"], path).Fails(http.StatusUnauthorized, "INVALID_API_KEY")
	}
	if !slices.Equal(r.who, operator) {
		send(w.keys["operator"], op.Path).Fails(http.StatusUnauthorized, "INVALID_API_KEY")
	}
	for _, role := range everyRole {
		if !slices.Contains(r.who, role) {
			send(w.keys[role], op.Path).Want(http.StatusForbidden).Lacks(private)
		}
	}
	w.keepsOutsidersOut(t, op, r, send)
	w.holdsTokens(t, op, send)

	// The first permitted caller must succeed, or the refusals above would prove nothing.
	// For the others the resource may be gone by now, or the name taken.
	first := true
	for _, role := range r.who {
		for _, c := range []*apitest.Client{w.acme[role], w.keys[role]} {
			if c == nil {
				continue
			}
			if got := send(c, op.Path); first {
				succeeds(role, got)
			} else if got.Status == http.StatusUnauthorized || got.Status == http.StatusForbidden || got.Status >= 500 {
				t.Errorf("%s was turned away: %s", role, got)
			}
			first = false
		}
	}
}

func (w world) keepsOutsidersOut(t *testing.T, op httpapi.Op, r rule, send func(*apitest.Client, string) apitest.Reply) {
	stranger := send(w.stranger, op.Path).Lacks(private)
	names := strings.Contains(op.Path, "{") || strings.Contains(r.query+r.body, "_id}")
	switch {
	case slices.Equal(r.who, operator):
		stranger.Want(http.StatusForbidden)
	case r.anyName:
		stranger.Succeeds().Lacks(w.ids["run_id"])
	case names:
		stranger.Want(http.StatusNotFound)
	default:
		stranger.Lacks(w.ownIDs()...)
	}
	for role, c := range w.rival {
		switch got := send(c, op.Path).Lacks(private); {
		case !slices.Contains(r.who, role):
			// A refusal for the role may come after the look-up, and then must not confirm the resource.
			if got.Status != http.StatusForbidden && (got.Status != http.StatusNotFound || !names) {
				t.Errorf("another tenant's %s: %s", role, got)
			}
		case names:
			// The stranger's account has no such resource, so its answer is that for one that does not exist.
			got.Fails(http.StatusNotFound, stranger.Str("error_code")).Has(fmt.Sprintf(`{"message":%q}`, stranger.Str("message")))
		case strings.Contains(r.body, forAcme):
			got.Fails(http.StatusBadRequest, "TENANT_MISMATCH")
		default:
			got.Want(http.StatusOK).Lacks(w.ownIDs()...)
		}
	}
}
