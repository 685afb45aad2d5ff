package system_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"bancada/tests/testtools"
)

// One careless import puts these in a function, and milliseconds in its cold start.
func TestOnlyFunctionsThatNeedACostlyPackageLinkIt(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./functions/.../lambda")
	list.Dir = testtools.Root(t)
	out, err := list.Output()
	testtools.Must(t, err)
	for costly, want := range map[string]string{
		"github.com/klippa-app/go-pdfium":          "worker",
		"bancada/shared/tool/dispatch":             "agenttools mcp runs tools worker",
		"github.com/santhosh-tekuri/jsonschema/v6": "accounts agents agenttools integrations mcp runs tools worker",
	} {
		var got []string
		for line := range strings.Lines(string(out)) {
			if packages := strings.Fields(line); slices.Contains(packages, costly) {
				got = append(got, path.Base(path.Dir(packages[0])))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is in %v, want it in %s", costly, got, want)
		}
	}
}

// A package may import its own layer and those before it.
var layers = []string{
	"shared/base", "shared/platform", "shared/tenancy", "shared/models", "shared/knowledge", "shared/tool",
	"shared/agent", "shared/run", "shared/api", "shared/wiring", "functions", "cmd", "infra", "tests", "bench",
}

func TestImportsPointDownAndNoTwoPackagesShareAName(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testtools.Root(t)
	out, err := list.Output()
	testtools.Must(t, err)
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(path+"/", "bancada/"+layer+"/") })
	}
	named := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		name, path := fields[0], fields[1]
		if layerOf(path) < 0 {
			t.Errorf("%s is in no layer", path)
		}
		if other := named[name]; other != "" && name != "main" {
			t.Errorf("%s and %s share a name", path, other)
		}
		named[name] = path
		for _, imported := range fields[2:] {
			family := func(path string) string { return strings.Join(strings.SplitN(path+"//", "/", 4)[:3], "/") }
			if layerOf(imported) > layerOf(path) {
				t.Errorf("%s imports %s, which is above it", path, imported)
			} else if strings.HasPrefix(path, "bancada/functions/") && strings.HasPrefix(imported, "bancada/functions/") && family(path) != family(imported) {
				t.Errorf("the function %s imports another, %s", path, imported)
			}
		}
	}
}
