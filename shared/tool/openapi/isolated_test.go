package openapi_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bancada/shared/base/fault"
	"bancada/shared/tool"
	"bancada/shared/tool/openapi"
	"bancada/tests/testtools"
)

func TestAChildProcessImportsTheSame(t *testing.T) {
	opts := openapi.Options{
		Prefix: "shop", Into: tool.IntegrationDefinition{Name: "Loja"},
		Overrides: map[string]json.RawMessage{"changeOrder": []byte(`{"requires_approval": false}`)},
	}
	for _, document := range [][]byte{testtools.ReadFile(t, "testdata/shop.yaml"), []byte("openapi: 3.0.0\npaths: [")} {
		want, wantErr := openapi.Import(document, opts)
		got, err := openapi.ImportIsolated(t.Context(), "acc_1", document, opts)
		if diff := cmp.Diff(want, got) + cmp.Diff(wantErr, err); diff != "" {
			t.Errorf("-here +in a child:\n%s", diff)
		}
	}
}

func TestADocumentThatAmplifiesIsRefusedWithTheLimit(t *testing.T) {
	var paths strings.Builder
	for i := range 400 {
		fmt.Fprintf(&paths, "/r%d: {put: {requestBody: {content: {application/json: {schema: %s}}}}}, ", i, ref("Big"))
	}
	for limit, document := range map[string]string{
		"keys and values": head + "x-list: [" + strings.Repeat("a,", 2_000_000) + "a]",
		"16 MiB":          head + "paths: {" + paths.String() + "}\ncomponents: {schemas: {Big: {type: string, enum: [" + strings.Repeat("a", 60_000) + "]}}}",
	} {
		_, err := openapi.ImportIsolated(t.Context(), "acc_1", []byte(document), openapi.Options{})
		if !errors.Is(err, fault.ValidationFailed) || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
