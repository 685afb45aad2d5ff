// Package signature owns X-Bancada-Signature: an EdDSA JWT that binds one request to
// the account and run that sent it, and the key set against which receivers verify it.
package signature

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/secret"
)

// Header carries the signature.
const Header = "X-Bancada-Signature"

// Lifetime is how long a signature is good for. Each attempt is signed anew.
const Lifetime = 5 * time.Minute

// Identity says on whose behalf a request is sent. It never comes from the model.
type Identity struct {
	Account scope.AccountID `json:"account_id"`
	Tenant  scope.TenantID  `json:"tenant_external_id,omitempty"`
	AgentID string          `json:"agent_id,omitempty"`
	UserID  string          `json:"user_id,omitempty"`
	// SessionID is the conversation.
	SessionID string `json:"session_id,omitempty"`
	// StreamID is the run.
	StreamID string `json:"stream_id,omitempty"`
}

// Scope returns the reach of the identity's tenant.
func (id Identity) Scope() scope.Scope { return scope.Tenant(id.Account, id.Tenant) }

// claims is the JWT's payload.
type claims struct {
	Issuer       string `json:"iss"`
	ExpiresAt    int64  `json:"exp"`
	IssuedAt     int64  `json:"iat"`
	Origin       string `json:"aud"`
	Method       string `json:"method"`
	TargetSHA256 string `json:"target_sha256"`
	BodySHA256   string `json:"body_sha256"`
	Identity
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// Key is a public key as a JWK.
type Key struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	X         string `json:"x"`
	ID        string `json:"kid"`
	Use       string `json:"use"`
	Algorithm string `json:"alg"`
}

// KeySet is the body of /.well-known/jwks.json.
type KeySet struct {
	Keys []Key `json:"keys"`
}

// Signer signs requests. It is safe for concurrent use.
type Signer struct {
	root secret.Root
	pair atomic.Pointer[keyPair]
}

type keyPair struct {
	root    secret.Secret
	private ed25519.PrivateKey
	public  Key
	// header is the first part of every token, with its dot.
	header string
}

// New does no I/O.
func New(root secret.Root) *Signer { return &Signer{root: root} }

// Sign sets the trusted headers of req and the signature over them. The body must be
// the bytes that req will send; callID is empty outside a run.
func (s *Signer) Sign(ctx context.Context, req *http.Request, body []byte, publicURL string, id Identity, callID string) error {
	pair, err := s.keys(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	signed := pair.token(claims{
		Issuer:       publicURL + "/accounts/" + string(id.Account),
		IssuedAt:     now.Unix(),
		ExpiresAt:    now.Add(Lifetime).Unix(),
		Origin:       egress.Origin(req.URL),
		Method:       req.Method,
		TargetSHA256: ids.Digest(req.URL.RequestURI(), sha256.Size),
		BodySHA256:   ids.Digest(body, sha256.Size),
		Identity:     id,
		ToolCallID:   callID,
	})
	for _, h := range [...]struct{ name, value string }{
		{Header, signed},
		{"X-Account-Id", string(id.Account)},
		{"X-Tenant-External-Id", string(id.Tenant)},
		{"X-Agent-Id", id.AgentID},
		{"X-User-Id", id.UserID},
		{"X-Session-Id", id.SessionID},
		{"X-Stream-Id", id.StreamID},
		{"X-Tool-Call-Id", callID},
	} {
		if req.Header.Del(h.name); h.value != "" {
			req.Header.Set(h.name, h.value)
		}
	}
	return nil
}

// token writes the JWT itself, since a library's general way takes half as long again as the signing.
func (p *keyPair) token(c claims) string {
	payload, _ := json.Marshal(c) // It holds only text and numbers.
	text := base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 1024), p.header...), payload)
	return string(base64.RawURLEncoding.AppendEncode(append(text, '.'), ed25519.Sign(p.private, text)))
}

// KeySet returns the keys that verify this deployment's signatures.
func (s *Signer) KeySet(ctx context.Context) (KeySet, error) {
	pair, err := s.keys(ctx)
	if err != nil {
		return KeySet{}, err
	}
	return KeySet{Keys: []Key{pair.public}}, nil
}

func (s *Signer) keys(ctx context.Context) (*keyPair, error) {
	root, err := s.root(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the signing key: %w", err)
	}
	if pair := s.pair.Load(); pair != nil && pair.root.Reveal() == root.Reveal() {
		return pair, nil
	}
	seed, err := s.root.Derive(ctx, "request signature")
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	x := base64.RawURLEncoding.EncodeToString(private[ed25519.SeedSize:])
	thumbprint := sha256.Sum256([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + x + `"}`)) // RFC 7638
	public := Key{Type: "OKP", Curve: "Ed25519", X: x, Use: "sig", Algorithm: "EdDSA", ID: base64.RawURLEncoding.EncodeToString(thumbprint[:])}
	header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"EdDSA","kid":"` + public.ID + `","typ":"JWT"}`))
	pair := &keyPair{root, private, public, header + "."}
	s.pair.Store(pair)
	return pair, nil
}
