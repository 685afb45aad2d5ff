package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/base/sleep"
	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
)

// A subscription's key is the first of a chain of refresh tokens, each good for one use:
// using one twice ends the chain. So one holder of a lease renews at a time, whichever
// Lambda it is in, and saves the new pair before anybody uses it.

const (
	renewTimeout = 20 * time.Second
	leaseTime    = 3 * renewTimeout
	leasePoll    = 100 * time.Millisecond
	// expiryMargin keeps a token from lapsing on its way to the provider.
	expiryMargin = time.Minute
	// refusalPause spaces the renewals that a 401 causes. Each is a version of one secret,
	// and Secrets Manager takes about a hundred in a day.
	refusalPause = 20 * time.Minute
	saveAttempts = 4
)

// chain is the stored state of one key's tokens, which are themselves in secret.Values.
type chain struct {
	Version     string    `json:"version,omitempty"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
	LeasedUntil time.Time `json:"leased_until,omitzero"`
	// RefusedAt is when a 401 last caused a renewal.
	RefusedAt time.Time `json:"refused_at,omitzero"`
	// Ended means that the provider refused the refresh token for good.
	Ended bool `json:"ended,omitempty"`
}

type tokenPair struct {
	Access    string `json:"access_token"`
	Refresh   string `json:"refresh_token"`
	ExpiresIn int64  `json:"expires_in,omitempty"`
}

type accessToken struct {
	value     secret.Secret
	version   string
	expiresAt time.Time
}

type tokens struct {
	store  store.Store
	values secret.Values
	client *http.Client
	cache  *lru.Cache[store.Key, accessToken]
}

// use sends with an access token, and once more with a newer one after a 401.
func (t *tokens) use(ctx context.Context, c *Credential, send func(secret.Secret) error) error {
	// Each key has a chain of its own, since Lambdas see a new key at different times.
	key := store.Key{Table: store.Resources, Partition: scope.Join("platform", "oauth", c.Provider.Name), Sort: ids.Digest(c.key.Reveal(), 16)}
	refused := ""
	for {
		token, ok := t.cache.Get(key)
		if !ok || token.version == refused || time.Until(token.expiresAt) < expiryMargin {
			var err error
			if token, err = t.current(ctx, c, key, refused); err != nil {
				return err
			}
			t.cache.Add(key, token)
		}
		err := send(token.value)
		if e, failed := errors.AsType[*llm.Error](err); !failed || e.Status != http.StatusUnauthorized || refused != "" {
			return err
		}
		refused = token.version
	}
}

// current returns the stored token, renewing it or waiting for whoever does.
func (t *tokens) current(ctx context.Context, c *Credential, key store.Key, refused string) (accessToken, error) {
	for {
		r, err := store.Read[chain](ctx, t.store, key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return accessToken{}, fmt.Errorf("read a subscription's state: %w", err)
		}
		state := r.Value
		live := state.Version != "" && time.Until(state.ExpiresAt) >= expiryMargin
		switch {
		case state.Ended:
			return accessToken{}, signInAgain(c)
		case live && state.Version != refused:
			pair, err := t.read(ctx, c, state.Version)
			return accessToken{secret.New(pair.Access), state.Version, state.ExpiresAt}, err
		case live && time.Since(state.RefusedAt) < refusalPause:
			return accessToken{}, llm.Fail(llm.ClassCredential, "the provider refuses the subscription's token, although it has just been renewed")
		case time.Now().After(state.LeasedUntil):
			leased := state
			leased.LeasedUntil = time.Now().Add(leaseTime)
			lease := store.Put(key, leased).IfRev(r.Rev)
			if err := t.store.Write(ctx, lease); err == nil {
				// Once the token is spent its successor must be saved, whoever has stopped waiting.
				return t.renew(context.WithoutCancel(ctx), c, state, lease)
			} else if !errors.Is(err, store.ErrConflict) {
				return accessToken{}, fmt.Errorf("lease a subscription's token: %w", err)
			}
		}
		if err := sleep.For(ctx, leasePoll); err != nil {
			return accessToken{}, err
		}
	}
}

// renew spends the refresh token, and ends the lease with whatever came of that.
func (t *tokens) renew(ctx context.Context, c *Credential, state chain, lease store.Op) (token accessToken, err error) {
	defer func() {
		state.LeasedUntil = time.Time{}
		werr := retryWrite(func() error { return t.store.Write(ctx, store.Put(lease.Key, state).IfRev(lease.Rev)) })
		// A conflict is an earlier attempt that went through, or a lease that has lapsed: nothing is left to do.
		if werr != nil && !errors.Is(werr, store.ErrConflict) && err == nil {
			err = fmt.Errorf("save a subscription's state: %w", werr)
		}
	}()
	old := tokenPair{Refresh: c.key.Reveal()}
	if state.Version != "" {
		if old, err = t.read(ctx, c, state.Version); err != nil {
			return token, err
		}
	}
	pair, err := t.exchange(ctx, *c.Provider.OAuth, old.Refresh)
	if errors.Is(err, errEnded) {
		state.Ended = true
		return token, signInAgain(c)
	}
	if err != nil {
		return token, err
	}
	pair.Access, pair.Refresh = cmp.Or(pair.Access, old.Access), cmp.Or(pair.Refresh, old.Refresh)
	data, err := json.Marshal(pair)
	if err != nil {
		return token, err
	}
	var version string
	err = retryWrite(func() (err error) {
		version, err = t.values.Put(ctx, valueName(c), secret.New(string(data)))
		return err
	})
	if err != nil {
		return token, fmt.Errorf("save a subscription's tokens: %w", err)
	}
	token = accessToken{secret.New(pair.Access), version, time.Now().Add(time.Duration(cmp.Or(pair.ExpiresIn, 3600)) * time.Second)}
	if exp := claimsOf(token.value).ExpiresAt; exp != nil {
		token.expiresAt = exp.Time
	}
	if time.Until(state.ExpiresAt) >= expiryMargin {
		state.RefusedAt = time.Now()
	}
	state.Version, state.ExpiresAt = version, token.expiresAt
	return token, nil
}

// retryWrite repeats a write whose loss would end the chain.
func retryWrite(write func() error) error {
	for n := 1; ; n++ {
		if err := write(); err == nil || errors.Is(err, store.ErrConflict) || n == saveAttempts {
			return err
		}
		time.Sleep(firstWait << n)
	}
}

// valueName is one secret for all of a provider's chains, so a replaced key leaves none behind.
func valueName(c *Credential) string { return "oauth/" + strings.ReplaceAll(c.Provider.Name, "-", "_") }

func (t *tokens) read(ctx context.Context, c *Credential, version string) (tokenPair, error) {
	var pair tokenPair
	value, err := t.values.Get(ctx, valueName(c), version)
	if err != nil {
		return pair, fmt.Errorf("read a subscription's tokens: %w", err)
	}
	if json.Unmarshal([]byte(value.Reveal()), &pair) != nil {
		return pair, errors.New("a subscription's stored tokens are not JSON")
	}
	return pair, nil
}

var errEnded = errors.New("the refresh token is no longer valid")

func (t *tokens) exchange(ctx context.Context, o config.OAuth, refresh string) (tokenPair, error) {
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	var pair tokenPair
	body, err := json.Marshal(map[string]string{"client_id": o.ClientID, "grant_type": "refresh_token", "refresh_token": refresh})
	if err != nil {
		return pair, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.TokenURL, bytes.NewReader(body))
	if err != nil {
		return pair, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {llm.UserAgent}}
	resp, err := t.client.Do(req)
	if err != nil {
		return pair, llm.Fail(llm.ClassUnavailable, "the subscription's token service did not answer")
	}
	defer resp.Body.Close()
	// The body is never quoted: it may hold a token.
	body, _ = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if resp.StatusCode == http.StatusOK && json.Unmarshal(body, &pair) == nil {
		return pair, nil
	}
	for _, code := range []string{"refresh_token_reused", "refresh_token_expired", "refresh_token_invalidated", "invalid_grant"} {
		if strings.Contains(string(body), code) {
			return pair, errEnded
		}
	}
	class := llm.ClassUnavailable
	if resp.StatusCode == http.StatusUnauthorized {
		// This may be a wrong client id, which the operator can mend without a new token.
		class = llm.ClassCredential
	}
	return pair, llm.Fail(class, fmt.Sprintf("the subscription's token service answered %d", resp.StatusCode))
}

func signInAgain(c *Credential) error {
	return llm.Fail(llm.ClassCredential, "the subscription has been signed out; set a new refresh token as "+c.Provider.KeyName)
}

type claims struct {
	jwt.RegisteredClaims
	Auth struct {
		AccountID string `json:"chatgpt_account_id"`
	} `json:"https://api.openai.com/auth"`
}

// claimsOf reads an access token, which only its issuer has to verify. An opaque one has no claims.
func claimsOf(token secret.Secret) claims {
	var c claims
	_, _, _ = jwt.NewParser().ParseUnverified(token.Reveal(), &c)
	return c
}
