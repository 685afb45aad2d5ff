package openapi_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bancada/shared/base/fault"
	"bancada/shared/base/yamljson"
	"bancada/shared/tool"
	"bancada/shared/tool/openapi"
	"bancada/tests/allocs"
	"bancada/tests/testtools"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// mustImport also holds every tool to the schema rules.
func mustImport(t *testing.T, document string, opts openapi.Options) []tool.SyncItem {
	t.Helper()
	operations, err := openapi.Import([]byte(document), opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, op := range operations {
		if err := tool.CheckSchema(op.Definition.InputSchema); err != nil {
			t.Errorf("%s: %v\n%s", op.Operation, err, op.Definition.InputSchema)
		}
	}
	return operations
}

const head = "openapi: 3.1.0\nservers: [{url: 'https://api.example'}]\n"

// posting returns a document whose one operation takes the field "v" of this schema.
func posting(schema, components string) string {
	return head + "paths: {/x: {post: {requestBody: {content: {application/json: {schema: {properties: {v: " + schema + "}}}}}}}}\n" +
		"components: {schemas: {" + components + "}}"
}

func ref(name string) string { return "{$ref: '#/components/schemas/" + name + "'}" }

func TestShopGolden(t *testing.T) {
	operations := mustImport(t, string(testtools.ReadFile(t, "testdata/shop.yaml")), openapi.Options{Prefix: "shop", Into: tool.IntegrationDefinition{Name: "Loja São João"}})
	got, err := json.MarshalIndent(operations, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("testdata/shop.golden.json", got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(testtools.ReadFile(t, "testdata/shop.golden.json")), string(got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEveryFormOfADocumentGivesTheSameTools(t *testing.T) {
	text := string(testtools.ReadFile(t, "testdata/shop.yaml"))
	tree, err := yamljson.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	quoted, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	want := mustImport(t, text, openapi.Options{})
	for name, form := range map[string]string{
		"JSON":             string(yamljson.JSON(tree)),
		"in a JSON string": string(quoted),
		"from Windows":     "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
	} {
		if diff := cmp.Diff(want, mustImport(t, form, openapi.Options{})); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestSchemasAcceptWhatTheDocumentDoes(t *testing.T) {
	const pets = "Pet: {required: [kind], properties: {kind: {type: string}}, oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]}, " +
		"Cat: {allOf: [{$ref: '#/components/schemas/Pet'}, {required: [lives], properties: {lives: {type: integer}}}]}, " +
		"Dog: {allOf: [{$ref: '#/components/schemas/Pet'}, {required: [bark], properties: {bark: {type: boolean}}}]}"
	for name, c := range map[string]struct{ schema, components, good, bad string }{
		"an array of itself":         {ref("N"), "N: {properties: {n: {type: integer}, kids: {type: array, items: " + ref("N") + "}}}", `{"kids":[{"kids":[{"n":1}]}]}`, `{"kids":[{"kids":[{"n":"x"}]}]}`},
		"heirs listed by the parent": {ref("Pet"), pets, `{"kind":"cat","lives":9}`, `{"kind":"cat"}`},
		"options that overlap":       {"{oneOf: [{properties: {a: {type: string}}}, {properties: {b: {type: string}}}]}", "", `{"a":"x"}`, `3`},
		"one field or the other":     {"{properties: {a: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}", "", `{"b":1}`, `{}`},
		"a nullable enum":            {"{type: string, enum: [a], nullable: true}", "", `null`, `"b"`},
		"a nullable reference":       {"{nullable: true, allOf: [" + ref("S") + "]}", "S: {type: string}", `null`, `1`},
		"a refined property":         {"{allOf: [{properties: {a: {type: integer}}}, {properties: {a: {maximum: 3}}}]}", "", `{"a":3}`, `{"a":1.5}`},
		"an array with no items":     {"{type: array}", "", `[1,"a",[{}]]`, `{}`},
		"a mapping to another file":  {"{oneOf: [" + ref("S") + "], discriminator: {propertyName: k, mapping: {s: './s.yaml'}}}", "S: {type: object}", `{}`, `1`},
		"a constant":                 {"{const: 7}", "", `7`, `8`},
		"a 3.1 exclusive bound":      {"{type: number, exclusiveMaximum: 5}", "", `4.9`, `5`},
		"a map":                      {"{additionalProperties: {type: integer}}", "", `{"a":1}`, `{"a":"x"}`},
		"a large integer in an enum": {"{enum: [9007199254740993]}", "", `9007199254740993`, `9007199254740992`},
	} {
		t.Run(name, func(t *testing.T) {
			op := mustImport(t, posting(c.schema, c.components), openapi.Options{})[0]
			schema, err := tool.CompileSchema(op.Definition.InputSchema)
			if err != nil || op.Skipped != "" {
				t.Fatal(err, op.Skipped)
			}
			if _, err := schema.Parse([]byte(`{"v":` + c.good + `}`)); err != nil {
				t.Errorf("%s is refused: %v\n%s", c.good, err, op.Definition.InputSchema)
			}
			if _, err := schema.Parse([]byte(`{"v":` + c.bad + `}`)); err == nil {
				t.Errorf("%s is accepted by %s", c.bad, op.Definition.InputSchema)
			}
		})
	}
}

// web returns n schemas, each of which refers to the next eight.
func web(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "T%d: {description: %s, properties: {", i, strings.Repeat("x", 200))
		for j := range 8 {
			fmt.Fprintf(&b, "p%d: %s, ", j, ref(fmt.Sprint("T", (i*8+j+1)%n)))
		}
		b.WriteString("}}, ")
	}
	return b.String()
}

func TestASchemaThatIsTooLargeIsShortenedWithAWarning(t *testing.T) {
	op := mustImport(t, posting(ref("T0"), web(400)), openapi.Options{})[0]
	if len(op.Warnings) != 1 || op.Warnings[0].Code != "SCHEMA_SHORTENED" || !strings.Contains(string(op.Definition.InputSchema), `"p7"`) {
		t.Errorf("got %v, skipped %q, and a schema of %d bytes", op.Warnings, op.Skipped, len(op.Definition.InputSchema))
	}
}

func TestReferencesAreNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(file, []byte("type: string"), 0o600); err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]string{
		server.URL + "/s.yaml":      "never fetched",
		file:                        "never fetched",
		"file://" + file:            "never fetched",
		"#/components/schemas/Gone": "names nothing",
	} {
		document := strings.Replace(posting("{$ref: '"+target+"'}", ""), "paths: {", "paths: {/y: {get: {}}, ", 1)
		got := mustImport(t, document, openapi.Options{})
		if !strings.Contains(got[0].Skipped, want) || got[1].Skipped != "" {
			t.Errorf("%s: got %q and %q, want only the first skipped as %q", target, got[0].Skipped, got[1].Skipped, want)
		}
	}
}

func TestADocumentCannotNameASecret(t *testing.T) {
	document := head + `paths:
  '/a/${secret:BANK}': {get: {security: [{OPENAI_API_KEY: []}]}}
components: {securitySchemes: {OPENAI_API_KEY: {type: http, scheme: bearer}}}`
	got := mustImport(t, document, openapi.Options{Into: tool.IntegrationDefinition{Name: "shop"}})[0].Definition
	if got.URL != "https://api.example/a/${{secret_BANK}}" || got.Headers["Authorization"] != "Bearer ${secret:SHOP_OPENAI_API_KEY}" {
		t.Errorf("got %s with %v", got.URL, got.Headers)
	}
}

func TestToolsLeaveToTheIntegrationWhatItSets(t *testing.T) {
	shop := string(testtools.ReadFile(t, "testdata/shop.yaml"))
	for _, endpoint := range []tool.Endpoint{
		{Auth: &tool.Auth{Type: tool.Bearer}, Headers: map[string]string{"x-locale": "en", "Accept": "*/*"}},
		{Headers: map[string]string{"x-locale": "en", "Accept": "*/*", "authorization": "Token t"}},
	} {
		endpoint.BaseURL = "https://test.example"
		opts := openapi.Options{Operations: []string{"getOrder"}, Into: tool.IntegrationDefinition{Endpoint: endpoint}}
		if got := mustImport(t, shop, opts); len(got) != 1 || got[0].Definition.URL != "/orders/{{id}}" || len(got[0].Definition.Headers) != 0 {
			t.Errorf("%+v: got %+v", opts, got)
		}
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 200)
	document := head + `paths:
  /a: {get: {operationId: getHTTPStatus}, put: {operationId: listarAções}, post: {operationId: 查询}}
  /b: {get: {operationId: get-pet}, put: {operationId: getPet}, post: {operationId: ` + long + `}}
  /pets/{petId}/toys: {get: {}}`
	var got []string
	for _, op := range mustImport(t, document, openapi.Options{Prefix: "http_Shop_"}) {
		got = append(got, op.Definition.Name)
	}
	for _, want := range []string{"http_shop_get_http_status", "http_shop_listar_acoes", "http_shop_post_a", "http_shop_get_pets_by_pet_id_toys"} {
		if !slices.Contains(got, want) {
			t.Errorf("no %s in %v", want, got)
		}
	}
	alone := mustImport(t, document, openapi.Options{Prefix: "shop", Operations: []string{"GET /b"}})[0].Definition.Name
	if alone != got[3] || got[3] == got[5] || len(got[4]) != tool.MaxNameLength {
		t.Errorf("got %s when chosen alone, and %v", alone, got[3:6])
	}
}

func TestSwaggerCollectionFormatsAndForms(t *testing.T) {
	got := mustImport(t, `swagger: 2.0
host: api.example
schemes: [http, https]
paths:
  /x:
    post:
      parameters:
        - {name: plain, in: query, type: array, items: {type: string}}
        - {name: multi, in: query, type: array, items: {type: string}, collectionFormat: multi}
        - {name: tabs, in: formData, type: array, items: {type: string}, collectionFormat: tsv, required: true}`, openapi.Options{})[0].Definition.Request
	want := tool.Request{
		Method: "POST", URL: "https://api.example/x", BodyFormat: "form", Body: json.RawMessage(`{"tabs":"{{tabs}}"}`),
		Query:       map[string]string{"plain": "{{plain}}", "multi": "{{multi}}"},
		QueryStyles: map[string]tool.Style{"plain": {Style: "form", Explode: new(false)}, "tabs": {Style: "tabDelimited"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestADocumentThatCannotBeUsedIsRefusedWithTheCause(t *testing.T) {
	for document, want := range map[string]string{
		"":                                       "not an OpenAPI document",
		"<html></html>":                          "not an OpenAPI document",
		"openapi: 4.0.0":                         `version "4.0.0" is not supported`,
		head:                                     "no operations",
		head + "paths:\n  /x: [":                 "line 4",
		head + "paths:\n  /x:\n    get: 3":       "wrong type: line 5",
		head + "paths: {/x: {$ref: other.yaml}}": "never fetched",
		"openapi: 3.0.0\npaths: {/x: {get: {}}}": "give the integration a base_url",
		"openapi: 3.0.0\nservers: [{url: 'https://a.example/${secret:K}'}]\npaths: {/x: {get: {}}}": "not a whole address",
	} {
		_, err := openapi.Import([]byte(document), openapi.Options{})
		if !errors.Is(err, fault.ValidationFailed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", document, err, want)
		}
	}
	if _, err := openapi.Import(testtools.ReadFile(t, "testdata/shop.yaml"), openapi.Options{Operations: []string{"getOrdr"}}); err == nil || !strings.Contains(err.Error(), "no getOrdr") {
		t.Errorf("a misspelt operation: got %v", err)
	}
}

func TestPublishedDocumentsSkipOnlyUploads(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testtools.Data(t, "openapi"), "[23].*", "*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no documents", err)
	}
	for _, file := range files {
		for _, op := range mustImport(t, string(testtools.ReadFile(t, file)), openapi.Options{}) {
			if op.Skipped != "" && !strings.Contains(op.Skipped, "uploads a file") {
				t.Errorf("%s: %s is skipped: %s", file, op.Operation, op.Skipped)
			}
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(testtools.ReadFile(f, "testdata/shop.yaml"))
	f.Add([]byte(posting(ref("A"), "A: "+ref("B")+", B: "+ref("A"))))
	f.Add([]byte(posting("{anyOf: [null], allOf: [null], properties: {a: null}}", "")))
	f.Add([]byte(posting(ref("T0"), web(50))))
	f.Add([]byte(posting("{pattern: '(?:"+strings.Repeat("a", 1000)+"){1000}'}", "")))
	f.Fuzz(func(t *testing.T, document []byte) {
		allocs.AtMost(t, 5000, len(document), func() {
			if _, err := openapi.Import(document, openapi.Options{}); err != nil && !errors.Is(err, fault.ValidationFailed) {
				t.Errorf("an error with no code: %v", err)
			}
		})
	})
}

func BenchmarkImportThousandOperations(b *testing.B) {
	var paths strings.Builder
	for i := range 999 {
		fmt.Fprintf(&paths, "/r%d: {put: {requestBody: {content: {application/json: {schema: %s}}}}}, ", i, ref(fmt.Sprint("T", i%20)))
	}
	document := []byte(strings.Replace(posting(ref("T0"), web(20)), "paths: {", "paths: {"+paths.String(), 1))
	for b.Loop() {
		if _, err := openapi.Import(document, openapi.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
