package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

type M = apitest.M

// outcome is what a command line did.
type outcome struct {
	t           *testing.T
	status      int
	out, errOut string
}

// bancada runs a command line in this process, as the client's key.
func bancada(t *testing.T, as *apitest.Client, stdin string, args ...string) outcome {
	t.Helper()
	t.Setenv("BANCADA_URL", as.URL)
	t.Setenv("BANCADA_API_KEY", as.Key)
	var out, errOut bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errOut)
	status := execute(t.Context(), root)
	return outcome{t, status, out.String(), errOut.String()}
}

// want checks the exit status, and that each text was printed on either stream.
func (o outcome) want(status int, texts ...string) outcome {
	o.t.Helper()
	all := o.out + o.errOut
	if o.status != status {
		o.t.Fatalf("exit status %d, want %d:\n%s", o.status, status, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			o.t.Errorf("no %q in:\n%s", text, all)
		}
	}
	return o
}

func (o outcome) lacks(texts ...string) outcome {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(o.out+o.errOut, text) {
			o.t.Errorf("%q must not be in:\n%s%s", text, o.out, o.errOut)
		}
	}
	return o
}

func readText(t *testing.T, path string) string { return string(testtools.ReadFile(t, path)) }

func writeText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMistakesInTheCommandLineExitWith2(t *testing.T) {
	for line, want := range map[string]string{
		"aply":                       "apply",
		"apply":                      `"file" not set`,
		"export --yaml":              "unknown flag",
		"chat":                       "at least 1 arg",
		"import":                     "one of: openapi",
		"completion tcsh":            "unknown command",
		"apply x.yaml":               "-f x.yaml",
		"apply -f https://x.example": "download the file",
		"import postman x":           "unknown command",
		"import openapi -":           "--integration",
		"demo --stand-in --model m":  "stand-in",
	} {
		bancada(t, &apitest.Client{}, "", strings.Fields(line)...).want(exitUsage, want, "--help")
	}
}

func TestFailuresToConnectExitWith1AndNameTheCause(t *testing.T) {
	d := apitest.New(t)
	bancada(t, d.WithKey(""), "", "export").want(exitFailed, "set BANCADA_API_KEY")
	bancada(t, d.WithKey("wrong"), "", "export").want(exitFailed, "INVALID_API_KEY", "BANCADA_API_KEY").lacks("wrong")
	bancada(t, d.As("member", ""), "", "export").want(exitFailed, "PERMISSION_DENIED")
	bancada(t, d.Client, "", "export", "--url", "localhost:8080").want(exitFailed, "is not an address")
	bancada(t, d.Client, "", "export", "--url", d.URL+"/v1/").want(exitOK, "agents: []")
	bancada(t, d.Client, "", "apply", "-f", "testdata/absent.yaml").want(exitFailed, "absent.yaml")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
		_, _ = w.Write([]byte("<html>Sign in</html>"))
	}))
	bancada(t, d.Client, "", "export", "--url", other.URL).want(exitFailed, "not as Bancada does")
	bancada(t, d.Client, "", "export", "--url", other.URL+"/moved").want(exitFailed, "redirects to /login")
	http.DefaultClient.CloseIdleConnections()
	other.Close()
	bancada(t, d.Client, "", "chat", "Support", "Hi", "--url", other.URL).want(exitFailed, "cannot reach", `"bancada serve"`)
}

func TestHelpVersionAndCompletion(t *testing.T) {
	nobody := &apitest.Client{}
	bancada(t, nobody, "", "--version").want(exitOK, "bancada version ")
	bancada(t, nobody, "", "completion", "zsh").want(exitOK, "#compdef bancada")
	for _, line := range []string{"serve", "demo", "chat", "import openapi", "export", "apply"} {
		bancada(t, nobody, "", append(strings.Fields(line), "--help")...).want(exitOK, "Examples:\n")
	}
}
