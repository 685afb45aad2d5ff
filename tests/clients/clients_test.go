// Package clients_test installs each client of clients/ as a user would, outside the checkout,
// and runs its tests and its example from the manual against a deployment.
package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bancada/shared/models/llm"
	"bancada/shared/models/llm/llmtest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

// assistant calls the tool that a question names, and otherwise repeats the question.
func assistant(r llmtest.Request) llmtest.Reply {
	switch question, results := r.Question(), r.Results(); {
	case len(results) > 0:
		return llmtest.Say("The tool said: " + strings.TrimPrefix(results[0].Text(), "HTTP 200\n"))
	case strings.HasPrefix(question, "http_"):
		return llmtest.Reply{Text: "One moment, please. "}.And(question, `{}`)
	case question == "Fail":
		return llmtest.Fail(llm.ClassInvalidRequest)
	default:
		return llmtest.Say("You said: " + question)
	}
}

// sources leaves out what an earlier build may have put in a client's folder.
var sources = map[string][]string{
	"typescript": {"src", "package.json", "tsconfig.json"},
	"python":     {"src", "pyproject.toml", "hatch_build.py"},
}

// project is a user's folder, and beside it a copy of what a client is built from.
type project struct {
	t           *testing.T
	dir, source string
	env         []string
}

func newProject(t *testing.T, language, tests, fence, example string) *project {
	root, copied := testtools.Root(t), t.TempDir()
	p := &project{t: t, dir: t.TempDir(), source: filepath.Join(copied, "clients", language)}
	for _, name := range append(sources[language], "../../functions/accounts/openapi.json") {
		from, to := filepath.Join(root, "clients", language, name), filepath.Join(p.source, name)
		if filepath.Ext(name) == "" {
			testtools.Must(t, os.CopyFS(to, os.DirFS(from)))
		} else {
			p.write(to, p.read(from))
		}
	}
	testtools.Must(t, os.CopyFS(p.dir, os.DirFS(filepath.Join(root, "clients", language, tests))))
	p.write(filepath.Join(p.dir, "signatures.json"), p.read(vectorsFile))
	_, code, _ := strings.Cut(p.read(filepath.Join(root, "docs", "clients.md")), "```"+fence+"\n")
	code, _, _ = strings.Cut(code, "```")
	p.write(filepath.Join(p.dir, example), code)

	d, _ := apitest.WithModel(t, assistant)
	p.env = []string{
		path(t), "HOME=" + t.TempDir(),
		"BANCADA_URL=" + d.URL, "BANCADA_API_KEY=" + d.Key, "AGENT=" + d.NewAgent(nil), "MODEL=" + llmtest.Chat, "NETWORK=" + startNetwork(t, d.URL),
	}
	return p
}

func path(t *testing.T) string {
	return "PATH=" + testtools.Find(t, "clients", "node/bin") + string(os.PathListSeparator) + os.Getenv("PATH")
}

func (p *project) read(file string) string {
	data, err := os.ReadFile(file)
	testtools.Must(p.t, err)
	return string(data)
}

func (p *project) write(file, text string) {
	testtools.Must(p.t, os.MkdirAll(filepath.Dir(file), 0o700))
	testtools.Must(p.t, os.WriteFile(file, []byte(text), 0o600))
}

func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func (p *project) wantAnswer(out string) {
	if !strings.Contains(out, "You said: Tem horário amanhã?") {
		p.t.Errorf("the manual's example printed %q", out)
	}
}

func TestTheTypeScriptClient(t *testing.T) {
	tool := func(file string) string { return testtools.Find(t, "clients", file) }
	node := tool("node/bin/node")
	t.Parallel()
	p := newProject(t, "typescript", "test", "ts", "example.ts")
	npm := *p
	// The cache knows a package by its registry's address, so npm needs the user's own settings.
	npm.env = append(os.Environ(), path(t), "npm_config_cache="+tool("cache"), "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	npm.run(tool("node/bin/npm"), "install", "--install-links", p.source)
	testtools.Must(t, os.RemoveAll(p.source))

	p.run(tool("node_modules/.bin/tsc"), "--typeRoots", tool("node_modules/@types"))
	p.wantAnswer(p.run(node, "example.ts"))
	p.run(node, "--test", "--test-reporter=spec", "client.test.ts", "signatures.test.ts")
}

func TestThePythonClient(t *testing.T) {
	tool := func(file string) string { return testtools.Find(t, "clients", file) }
	pip, mypy := tool("python/bin/pip"), testtools.Find(t, "python-lint", "bin/mypy")
	t.Parallel()
	p := newProject(t, "python", "tests", "python", "example.py")
	p.env = append(p.env, "PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	python := filepath.Join(p.dir, ".venv", "bin", "python")
	p.run(pip, "wheel", "--no-deps", "--no-build-isolation", "--check-build-dependencies", p.source)
	testtools.Must(t, os.RemoveAll(p.source))
	p.run(tool("python/bin/python"), "-m", "venv", "--without-pip", ".venv")
	p.run(pip, "--python", python, "install", "--no-compile", "--find-links", ".", "--find-links", tool("wheels"), "bancada")

	p.run(mypy, "--strict", "--python-executable", python, ".")
	p.wantAnswer(p.run(python, "example.py"))
	p.run(python, "-W", "error::ResourceWarning", "-m", "unittest", "test_client", "test_signatures")
}
