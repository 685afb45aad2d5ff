package clients_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"bancada/shared/platform/secret"
	"bancada/shared/tool/signature"
	"bancada/tests/testtools"
)

var update = flag.Bool("update", false, "rewrite clients/signatures.json")

const vectorsFile = "../../clients/signatures.json"

// vectors is what a verifier is given, and the requests that it must accept and refuse.
type vectors struct {
	URL       string           `json:"url"`
	AccountID string           `json:"account_id"`
	Origin    string           `json:"origin"`
	Keys      signature.KeySet `json:"keys"`
	Requests  []vector         `json:"requests"`
}

type vector struct {
	Name      string `json:"name"`
	Signature string `json:"signature"`
	Method    string `json:"method"`
	Target    string `json:"target"`
	Body      string `json:"body"`
	// Kind is tool_call, webhook or refused.
	Kind string `json:"kind"`
}

func signerOf(root string) *signature.Signer {
	return signature.New(func(context.Context) (secret.Secret, error) { return secret.New(root), nil })
}

// signVectors needs a fake clock. It signs in the year 2200, so that no verifier needs one.
func signVectors(t *testing.T) vectors {
	signer := signerOf("only for these vectors")
	keys, err := signer.KeySet(t.Context())
	testtools.Must(t, err)
	v := vectors{URL: "http://127.0.0.1:1/live", AccountID: "acct_1", Origin: "https://shop.example", Keys: keys}
	ours := signature.Identity{Account: "acct_1", Tenant: "clínica", UserID: "u-7"}
	call := vector{Method: "POST", Target: "/pay/a%2F%C3%A7?v=2&q=a+b", Body: `{"note": "ação"}`}
	sign := func(s *signature.Signer, origin string, id signature.Identity, r vector, callID string) vector {
		req := httptest.NewRequest(r.Method, origin+r.Target, nil)
		testtools.Must(t, s.Sign(t.Context(), req, []byte(r.Body), v.URL, id, callID))
		r.Signature = req.Header.Get(signature.Header)
		return r
	}
	add := func(kind, name string, r vector) {
		r.Kind, r.Name = kind, name
		v.Requests = append(v.Requests, r)
	}
	add("refused", "expired", sign(signer, v.Origin, ours, call, "call_1"))
	time.Sleep(time.Until(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)))

	good := sign(signer, v.Origin, ours, call, "call_1")
	changed := func(name string, change func(*vector)) {
		r := good
		change(&r)
		add("refused", name, r)
	}
	_, payload, _ := strings.Cut(good.Signature[:strings.LastIndex(good.Signature, ".")], ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","kid":"`+keys.Keys[0].ID+`"}`)) + "." + payload + "."
	add("tool_call", "a tool call", good)
	add("tool_call", "no body", sign(signer, v.Origin, ours, vector{Method: "GET", Target: "/"}, "call_1"))
	add("tool_call", "an origin in capitals, with its default port", sign(signer, "https://SHOP.example:443", ours, call, "call_1"))
	add("webhook", "a webhook", sign(signer, v.Origin, ours, vector{Method: "POST", Target: "/hook", Body: `{"type":"run.finished"}`}, ""))
	add("refused", "another account", sign(signer, v.Origin, signature.Identity{Account: "acct_2"}, call, "call_1"))
	add("refused", "another origin", sign(signer, "https://shop.example:8443", ours, call, "call_1"))
	add("refused", "another deployment", sign(signerOf("another root"), v.Origin, ours, call, "call_1"))
	changed("another method", func(r *vector) { r.Method = "PUT" })
	changed("a path that was decoded", func(r *vector) { r.Target = "/pay/a/ç?v=2&q=a+b" })
	changed("a body that was written again", func(r *vector) { r.Body = `{"note":"ação"}` })
	changed("a wrong signature", func(r *vector) { r.Signature = r.Signature[:len(r.Signature)-86] + strings.Repeat("A", 86) })
	changed("the algorithm none", func(r *vector) { r.Signature = unsigned })
	changed("not a JWT", func(r *vector) { r.Signature = "a.b" })
	changed("no signature", func(r *vector) { r.Signature = "" })
	return v
}

func TestTheSignatureVectorsAreWhatTheServerSigns(t *testing.T) {
	var v vectors
	synctest.Test(t, func(t *testing.T) { v = signVectors(t) })
	want, err := json.MarshalIndent(v, "", "  ")
	testtools.Must(t, err)
	if want = append(want, '\n'); *update {
		testtools.Must(t, os.WriteFile(vectorsFile, want, 0o600))
	}
	if got, _ := os.ReadFile(vectorsFile); !bytes.Equal(got, want) {
		t.Error("clients/signatures.json is not what the server signs; if receivers still work, run this test with -update")
	}

	key, err := base64.RawURLEncoding.DecodeString(v.Keys.Keys[0].X)
	testtools.Must(t, err)
	hash := func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }
	for _, r := range v.Requests {
		c := jwt.MapClaims{}
		_, err := jwt.ParseWithClaims(r.Signature, c, func(*jwt.Token) (any, error) { return ed25519.PublicKey(key), nil },
			jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithIssuer(v.URL+"/accounts/"+v.AccountID), jwt.WithAudience(v.Origin))
		accepted := err == nil && c["method"] == r.Method && c["target_sha256"] == hash(r.Target) && c["body_sha256"] == hash(r.Body)
		if accepted == (r.Kind == "refused") {
			t.Errorf("%s is of the kind %s, and Go accepts it: %t (%v)", r.Name, r.Kind, accepted, err)
		}
	}
}
