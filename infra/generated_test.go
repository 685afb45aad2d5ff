package infra_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"

	"bancada/functions"
	"bancada/infra"
	"bancada/infra/template"
	"bancada/shared/platform"
	"bancada/shared/platform/config"
	"bancada/shared/wiring"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(path string) []byte { return must(os.ReadFile(filepath.Join("..", path))) }

func TestGeneratedFilesAreCurrent(t *testing.T) {
	families := must(infra.Families())
	files := map[string][]byte{
		"template.yaml":                   must(template.WithRoutes(read("template.yaml"), families)),
		"functions/accounts/openapi.json": append(must(json.MarshalIndent(must(functions.Router(wiring.New(platform.Ports{}))).OpenAPI(), "", "  ")), '\n'),
	}
	catalog := must(config.ParseFile(read("shared/models/catalog.yaml")))
	files["shared/models/catalog.json"] = append(must(jsonv2.Marshal(catalog, jsonv2.OmitZeroStructFields(true), jsonv2.Deterministic(true))), '\n')
	for _, f := range families {
		files["functions/"+f.Name+"/lambda/main.go"] = template.Main(f.Name)
	}
	for name, want := range files {
		path := filepath.Join("..", name)
		if got, _ := os.ReadFile(path); bytes.Equal(got, want) {
			continue
		}
		if !*update {
			t.Errorf("%s is out of date: run go generate ./infra", name)
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
