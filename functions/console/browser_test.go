package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/chromium"
)

// deploy starts a deployment, and returns it with its model and with what a script needs to know.
func deploy(t testing.TB, outside *outside) (*apitest.Deployment, *llmtest.Server, map[string]string) {
	t.Helper()
	d, model := apitest.WithModel(t, outside.answer, apitest.Options{Config: outside.config(), Env: map[string]string{"OPENAI_API_KEY": "a-stand-in-key"}})
	return d, model, map[string]string{"url": d.URL, "operator": apitest.OperatorKey, "outside": outside.url, "token": shopToken}
}

// TestInChromium runs each script of browser/ against a deployment of its own. A script holds
// several named scenarios, and each of those sets up its own account through the API.
func TestInChromium(t *testing.T) {
	dependOn(t, "browser")
	scripts, err := filepath.Glob("browser/*.test.js")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".test.js"), func(t *testing.T) {
			t.Parallel()
			_, _, setup := deploy(t, newOutside(t))
			chromium.Run(t, script, setup)
		})
	}
}

// TestANewcomerWithNoProvider needs a deployment of its own, since the others have models that take no key.
func TestANewcomerWithNoProvider(t *testing.T) {
	t.Parallel()
	dependOn(t, "browser")
	model := llmtest.New(llmtest.Sequence(llmtest.Say("Good morning.")))
	t.Cleanup(model.Close)
	d := apitest.New(t, apitest.Options{Config: fmt.Sprintf("providers: [{ provider: openai, base_url: %s/openai/v1 }]", model.URL)})
	chromium.Run(t, "browser/newcomer.js", map[string]string{"url": d.URL, "operator": apitest.OperatorKey, "outside": newOutside(t).url})
}

func TestTheBundleIsCurrent(t *testing.T) {
	dependOn(t, "src")
	chromium.Node(t, "build.js", "--check")
}

// dependOn lists a folder that only Node.js reads, so that Go's test cache notices a change in it.
func dependOn(t *testing.T, folder string) {
	t.Helper()
	if err := filepath.WalkDir(folder, func(_ string, _ os.DirEntry, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
}
