package integrations_test

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// importedAPI is a document's tools, pointed at an endpoint that records their calls.
type importedAPI struct {
	t        *testing.T
	c        *apitest.Client
	endpoint *tooltest.Endpoint
	report   apitest.Reply
	ids      map[string]string
}

func importDocument(t *testing.T, c *apitest.Client, document any, operations ...string) importedAPI {
	t.Helper()
	api := importedAPI{t: t, c: c, endpoint: tooltest.New(t, nil), ids: map[string]string{}}
	path := integrate(c, "shop", M{"base_url": api.endpoint.URL})
	api.report = c.Post(path+"/tools/sync", M{"openapi": document, "operations": operations}).Want(200).Has(`{"failed":0}`)
	ids := api.report.Each("results", "id")
	for i, operation := range api.report.Each("results", "operation") {
		api.ids[operation] = ids[i]
	}
	return api
}

// sends checks what a call sends: its request line, the headers that are named, and its body.
func (api importedAPI) sends(operation, args, want string, headers ...string) {
	api.t.Helper()
	api.c.Post("/v1/tools/"+api.ids[operation]+"/test", `{"args":`+args+`}`).Want(200).Has(`{"ok":true}`)
	r := api.endpoint.One()
	got := []string{r.Method, r.Target}
	for _, name := range headers {
		got = append(got, "["+r.Header.Get(name)+"]")
	}
	if got := strings.TrimSpace(strings.Join(append(got, readable(api.t, r)), " ")); got != want {
		api.t.Errorf("%s:\n got %s\nwant %s", operation, got, want)
	}
}

// readable returns a request's body, and a multipart one as <name=value> for each part.
func readable(t *testing.T, r tooltest.Request) string {
	t.Helper()
	media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if media != "multipart/form-data" {
		return r.Body
	}
	var text strings.Builder
	for parts := multipart.NewReader(strings.NewReader(r.Body), params["boundary"]); ; {
		part, err := parts.NextPart()
		if err == io.EOF {
			return text.String()
		}
		if err != nil {
			t.Fatal(err)
		}
		value, _ := io.ReadAll(part)
		fmt.Fprintf(&text, "<%s=%s>", part.FormName(), value)
	}
}

func documentAt(t *testing.T, path string) string { return string(testtools.ReadFile(t, path)) }

func TestImportedToolsSendWhatTheDocumentDescribes(t *testing.T) {
	d := apitest.New(t)
	for _, name := range []string{"SHOP_TOKEN", "SHOP_KEY", "SHOP_BASIC"} {
		putSecret(d.Client, name, nil)
	}
	api := importDocument(t, d.Client, documentAt(t, "../../shared/tool/openapi/testdata/shop.yaml"))
	api.report.Has(`{"created":6,"skipped":1}`)

	api.sends("getOrder", `{"id":9007199254740993,"cores":["a","b"],"page_size":2,"X-Locale":"en","cart":"c1"}`,
		"GET /orders/9007199254740993?cores=a,b&page%5Bsize%5D=2 [Bearer value-of-SHOP_TOKEN] [en] [cart=c1] [application/json]",
		"Authorization", "X-Locale", "Cookie", "Accept")
	api.sends("getOrder", `{"id":7}`, "GET /orders/7 [] []", "X-Locale", "Cookie")
	api.sends("changeOrder", `{"id":7,"body_id":"x","note":null}`,
		`PATCH /orders/7?key=value-of-SHOP_KEY [application/merge-patch+json] [] {"id":"x","note":null}`, "Content-Type", "Authorization")
	api.sends("replaceCategories", `{"body":["a"]}`, `PUT /categories ["a"]`)
	api.sends("login", `{"tags":["a b","c"]}`, "POST /login [Basic value-of-SHOP_BASIC] tags=a%20b%7Cc", "Authorization")

	// A schema that contains an array of itself.
	const tree = `{"children":[{"children":[{"name":"c"}],"name":"b"}],"name":"a"}`
	api.sends("createCategory", tree, "POST /categories "+tree)
	d.Post("/v1/tools/"+api.ids["createCategory"]+"/test", `{"args":{"name":"a","children":[{"name":"b","children":[{}]}]}}`).
		Has(`{"ok":false,"error":{"code":"ARGUMENTS_INVALID"}}`)

	// An operation with no operationId.
	d.Get("/v1/tools/" + api.ids["DELETE /orders/{id}"]).Has(`{"name":"http_delete_orders_by_id"}`)
	api.sends("DELETE /orders/{id}", `{"id":7}`, "DELETE /orders/7 []", "Authorization")
}

// The expected texts are those of the table of style examples in OpenAPI 3.1.1, less one item.
// The operations describe no body, so none is sent.
func TestImportedParametersKeepTheirStyle(t *testing.T) {
	cases := []struct {
		in, style     string
		explode       bool
		array, object string
	}{
		{"path", "simple", false, "/blue,black", "/R,100,G,200"},
		{"path", "simple", true, "/blue,black", "/R=100,G=200"},
		{"path", "label", false, "/.blue,black", "/.R,100,G,200"},
		{"path", "label", true, "/.blue.black", "/.R=100.G=200"},
		{"path", "matrix", false, "/;color=blue,black", "/;color=R,100,G,200"},
		{"path", "matrix", true, "/;color=blue;color=black", "/;R=100;G=200"},
		{"query", "form", false, "?color=blue,black", "?color=R,100,G,200"},
		{"query", "form", true, "?color=blue&color=black", "?R=100&G=200"},
		{"query", "spaceDelimited", false, "?color=blue%20black", "?color=R%20100%20G%20200"},
		{"query", "pipeDelimited", false, "?color=blue%7Cblack", "?color=R%7C100%7CG%7C200"},
		{"query", "deepObject", true, "", "?color%5BR%5D=100&color%5BG%5D=200"},
	}
	paths := M{}
	for i, c := range cases {
		path := fmt.Sprint("/", i)
		if c.in == "path" {
			path += "/{color}"
		}
		color := M{"name": "color", "in": c.in, "style": c.style, "explode": c.explode, "schema": M{"type": []string{"array", "object"}}}
		paths[path] = M{"post": M{"operationId": fmt.Sprint("op", i), "parameters": []M{color}}}
	}
	api := importDocument(t, apitest.New(t).Client, M{"openapi": "3.1.0", "paths": paths})
	for i, c := range cases {
		if c.array != "" {
			api.sends(fmt.Sprint("op", i), `{"color":["blue","black"]}`, fmt.Sprint("POST /", i, c.array))
		}
		api.sends(fmt.Sprint("op", i), `{"color":{"R":100,"G":200}}`, fmt.Sprint("POST /", i, c.object))
	}
}

func TestAnImportFetchesNoReference(t *testing.T) {
	elsewhere, file := tooltest.New(t, nil), filepath.Join(t.TempDir(), "schema.yaml")
	if err := os.WriteFile(file, []byte("type: string"), 0o600); err != nil {
		t.Fatal(err)
	}
	paths := M{"/plain": M{"get": M{"responses": M{"200": M{"$ref": elsewhere.URL + "/response.yaml"}}}}}
	for i, target := range []string{elsewhere.URL + "/schema.yaml#/a", file, "file://" + file, "schema.yaml"} {
		paths[fmt.Sprint("/", i)] = M{
			"get":  M{"parameters": []M{{"$ref": target}}},
			"post": M{"requestBody": M{"content": M{"application/json": M{"schema": M{"$ref": target}}}}},
		}
	}
	api := importDocument(t, apitest.New(t).Client, M{"openapi": "3.0.3", "paths": paths})
	if got := strings.Count(string(api.report.Has(`{"created":1,"skipped":8}`).Body), "is never fetched"); got != 8 {
		t.Errorf("%d of 8 give the reason, in %s", got, api.report)
	}
	elsewhere.Take(0)
}

func TestPublishedDocumentsImportOnce(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testtools.Data(t, "openapi"), "[23].*", "*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no documents", err)
	}
	d := apitest.New(t)
	for _, file := range files {
		c, fields := d.NewAccount(nil), M{}
		document := documentAt(t, file)
		if !strings.Contains(document, "servers") && !strings.Contains(document, "host") {
			fields["base_url"] = "https://api.example"
		}
		path := integrate(c, filepath.Base(file), fields) + "/tools"
		first := c.Post(path+"/sync", M{"openapi": document}).Want(200).Has(`{"failed":0}`)
		before := c.Get(path).Want(200)
		c.Post(path+"/sync", M{"openapi": document, "prune": true}).Want(200).
			Has(M{"unchanged": first.At("created"), "created": 0, "updated": 0, "pruned": 0, "failed": 0})
		c.Get(path).Has(before.Body)
		if len(before.Each("tools", "id")) == 0 {
			t.Errorf("%s gave no tool", file)
		}
	}
}

func TestPublishedPetstoreCalls(t *testing.T) {
	data, d := testtools.Data(t, "openapi"), apitest.New(t)
	const pet, token = `{"name":"Rex","photoUrls":["a"],"tags":[{"name":"good"}]}`, "[Bearer value-of-SHOP_PETSTORE_AUTH]"
	for _, file := range []string{"2.0/json/petstore.json", "3.0/yaml/petstore.yaml", "3.1/json/petstore.json"} {
		c := d.NewAccount(nil)
		putSecret(c, "SHOP_PETSTORE_AUTH", nil)
		putSecret(c, "SHOP_API_KEY", nil)
		api := importDocument(t, c, documentAt(t, filepath.Join(data, file)),
			"addPet", "findPetsByStatus", "getPetById", "updatePetWithForm", "deletePet", "createUsersWithArrayInput", "loginUser", "updateUser")
		api.sends("addPet", pet, "POST /pet "+token+" [application/json] "+pet, "Authorization", "Content-Type")
		api.sends("findPetsByStatus", `{"status":["sold","pending"]}`, "GET /pet/findByStatus?status=sold&status=pending [application/json]", "Accept")
		api.sends("getPetById", `{"petId":9223372036854775807}`, "GET /pet/9223372036854775807 [value-of-SHOP_API_KEY] []", "api_key", "Authorization")
		api.sends("updatePetWithForm", `{"petId":1,"name":"Rex & Cia"}`, "POST /pet/1 [application/x-www-form-urlencoded] name=Rex%20%26%20Cia", "Content-Type")
		api.sends("deletePet", `{"petId":1}`, "DELETE /pet/1 "+token, "Authorization")
		api.sends("createUsersWithArrayInput", `{"body":[{"username":"ana"}]}`, `POST /user/createWithArray [{"username":"ana"}]`)
		api.sends("loginUser", `{"username":"ana","password":"a&b"}`, "GET /user/login?password=a%26b&username=ana")
		api.sends("updateUser", `{"username":"a/b","body_username":"ana"}`, `PUT /user/a%2Fb {"username":"ana"}`)
	}
}

func TestPublishedParameterStyleCalls(t *testing.T) {
	document := documentAt(t, testtools.Data(t, "openapi", "3.0", "json", "parameters-style.json"))
	api := importDocument(t, apitest.New(t).Client, document)
	const (
		object = `"object":{"name":"n","description":"d"}`
		two    = `{"array":["a","b"],` + object + `}`
		all    = `{"primitive":"p","array":["a","b"],` + object + `}`
	)
	api.report.Has(`{"created":25,"skipped":0}`)
	for _, c := range []struct{ operation, args, want string }{
		{"paths_standard", all, "GET /anything/path/p/a,b/name,n,description,d"},
		{"paths_simple_nonExploded", all, "GET /anything/path/simple/p/a,b/name,n,description,d"},
		{"paths_simple_exploded", all, "POST /anything/path/simple/p/a,b/name=n,description=d"},
		{"paths_label_nonExploded", all, "GET /anything/path/label/.p/.a,b/.name,n,description,d"},
		{"paths_label_exploded", all, "POST /anything/path/label/.p/.a.b/.name=n.description=d"},
		{"paths_matrix_nonExploded", all, "GET /anything/path/matrix/;primitive=p/;array=a,b/;object=name,n,description,d"},
		{"paths_matrix_exploded", all, "POST /anything/path/matrix/;primitive=p/;array=a;array=b/;name=n;description=d"},
		{"query_standard", all, "GET /anything/query?array=a&array=b&name=n&description=d&primitive=p"},
		{"query_form_nonExploded", all, "GET /anything/query/form?array=a,b&object=name,n,description,d&primitive=p"},
		{"query_form_exploded", all, "POST /anything/query/form?array=a&array=b&name=n&description=d&primitive=p"},
		{"query_spaceDelimited_nonExploded", two, "GET /anything/query/spaceDelimited?array=a%20b&object=name%20n%20description%20d"},
		{"query_pipeDelimited_nonExploded", two, "GET /anything/query/pipeDelimited?array=a%7Cb&object=name%7Cn%7Cdescription%7Cd"},
		{"query_deepObject_nonExploded", "{" + object + "}", "GET /anything/query/deepObject?object%5Bname%5D=n&object%5Bdescription%5D=d"},
		{"formData_standard", all, `POST /anything/form-data <array=a><array=b><object={"name":"n","description":"d"}><primitive=p>`},
		{"formData_form_nonExploded", all, "POST /anything/form-data/form <array=a,b><object=name,n,description,d><primitive=p>"},
		{"form_data_form_exploded", all, "PUT /anything/form-data/form <array=a><array=b><name=n><description=d><primitive=p>"},
		{"formData_spaceDelimited_nonExploded", two, "POST /anything/form-data/spaceDelimited <array=a b><object=name n description d>"},
		{"form_data_pipeDelimited_nonExploded", two, "POST /anything/form-data/pipeDelimited <array=a|b><object=name|n|description|d>"},
		{"form_data_deepObject_exploded", "{" + object + "}", "POST /anything/form-data/deepObject <object[name]=n><object[description]=d>"},
	} {
		api.sends(c.operation, c.args, c.want)
	}
	headers := []string{"primitive", "array", "object"}
	api.sends("headers_standard", all, "GET /anything/headers [p] [a,b] [name,n,description,d]", headers...)
	api.sends("headers_simple_nonExploded", all, "GET /anything/headers/simple [p] [a,b] [name,n,description,d]", headers...)
	api.sends("headers_simple_exploded", all, "POST /anything/headers/simple [p] [a,b] [name=n,description=d]", headers...)
	api.sends("cookies_standard", all, "GET /cookies [array=a; array=b; name=n; description=d; primitive=p]", "Cookie")
	api.sends("cookies_form_exploded", all, "GET /cookies [array=a; array=b; name=n; description=d; primitive=p]", "Cookie")
	api.sends("cookies_form_nonExploded", all, "GET /cookies [array=a,b; object=name,n,description,d; primitive=p]", "Cookie")
}
