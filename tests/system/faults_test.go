package system_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/platform"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/rehearsal"
	"bancada/tests/testtools"
	"bancada/tests/testtools/fakeclock"
	"bancada/tests/testtools/localaws"
)

// weather decides which requests to the store and the vault fail, and how.
type weather struct {
	mu     sync.Mutex
	rng    *rand.Rand
	oneIn  int
	faults int
}

const (
	refuse = iota + 1
	loseTheAnswer
)

func (w *weather) next() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.oneIn == 0 || w.rng.IntN(w.oneIn) > 0 {
		return 0
	}
	w.faults++
	return 1 + w.rng.IntN(2)
}

// set returns the number of faults so far.
func (w *weather) set(oneIn int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.oneIn = oneIn
	return w.faults
}

func (w *weather) on(request func() error) error {
	switch w.next() {
	case 0:
		return request()
	case loseTheAnswer:
		_ = request()
	}
	return fault.ServiceUnavailable.New("an injected fault")
}

type stormyStore struct {
	store.Store
	*weather
}

func (s stormyStore) Write(ctx context.Context, ops ...store.Op) error {
	return s.on(func() error { return s.Store.Write(ctx, ops...) })
}

func (s stormyStore) Get(ctx context.Context, key store.Key) (item store.Item, err error) {
	err = s.on(func() error { item, err = s.Store.Get(ctx, key); return err })
	return item, err
}

// stormyVault also knows which values exist.
type stormyVault struct {
	secret.Values
	*weather
	names *sync.Map
}

func (v stormyVault) Put(ctx context.Context, name string, value secret.Secret) (version string, err error) {
	err = v.on(func() error {
		v.names.Store(name, true)
		version, err = v.Values.Put(ctx, name, value)
		return err
	})
	return version, err
}

func (v stormyVault) Delete(ctx context.Context, name string) error {
	return v.on(func() error {
		v.names.Delete(name)
		return v.Values.Delete(ctx, name)
	})
}

// provision is a reconcile loop that repeats what it is told to repeat. It leaves two credentials.
func provision(t *testing.T, c *apitest.Client, w *weather, shop *tooltest.Endpoint) {
	insist := func(method, path string, body any) apitest.Reply {
		t.Helper()
		for try := range 40 {
			r := c.WithHeader("Idempotency-Key", fmt.Sprint(path, body)).Do(method, path, body)
			if r.Status != http.StatusServiceUnavailable {
				if method == http.MethodDelete && try > 0 && r.Status == http.StatusNotFound {
					return r // The attempt before had gone through.
				}
				return r.Succeeds()
			}
			wait, err := time.ParseDuration(r.Header.Get("Retry-After") + "s")
			testtools.Must(t, err)
			time.Sleep(wait)
		}
		t.Fatalf("%s %s never succeeded", method, path)
		return apitest.Reply{}
	}
	agent := "/v1/agents/" + insist("POST", "/v1/agents", M{"name": "A", "model": "gpt-5.6-luna", "configuration": M{"system_prompt": "Hi"}}).ID()
	insist("PATCH", agent+"/configuration", M{"system_prompt": "Hello"})
	for _, s := range []M{{"name": "K", "value": "the first value"}, {"name": "K", "value": "the rotated value"}, {"name": "GONE", "value": "a value"}} {
		insist("PUT", "/v1/tool-secrets", s)
	}
	insist("DELETE", "/v1/tool-secrets/GONE", nil)
	shared := "/v1/tools/" + insist("POST", "/v1/tools", M{"name": "http_a", "url": shop.URL, "auth": M{"type": "bearer", "secret": "K"}}).ID()
	config := func(token string) M { return M{"endpoint_url": shop.URL, "auth_type": "bearer", "auth_token": token} }
	own := agent + "/tools/" + insist("POST", agent+"/tools", M{"name": "Own", "type": "api_rest", "config": config("the first value")}).ID()
	insist("PATCH", own, M{"config": config("the rotated value")})
	insist("POST", "/v1/skills", M{"name": "tone", "body": "Be brief."})
	insist("POST", "/v1/knowledge/documents", M{"title": "Shipping", "content": "Parcels leave on Mondays."})

	if w.set(0) == 0 {
		t.Error("no fault was injected")
	}
	for path, want := range map[string]string{
		"/v1/agents": `{"data":[{}]}`, agent + "/versions": `{"data":[{"version":2},{"version":1}]}`, agent + "/tools?type=api_rest": `{"data":[{}]}`,
		"/v1/tool-secrets": `{"secrets":[{"name":"K"}]}`, "/v1/tools": `{"tools":[{}]}`, "/v1/skills": `{"total":1}`, "/v1/knowledge/search?q=parcel": `{"data":[{}]}`,
	} {
		c.Get(path).Has(want)
	}
	for _, tool := range []string{shared, own} {
		if c.Post(tool+"/test", M{}).Want(200); shop.One().Header.Get("Authorization") != "Bearer the rotated value" {
			t.Errorf("%s lost its credential", tool)
		}
	}
}

func TestFaultsLoseNothingAndOrphanNoSecret(t *testing.T) {
	if apitest.Rehearsing() {
		t.Skip("the sweep needs a fake clock")
	}
	shop := tooltest.New(t, apitest.Brief(nil))
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			fakeclock.Test(t, func(t *testing.T) {
				w, values := &weather{rng: rand.New(rand.NewPCG(seed, 3))}, new(sync.Map)
				d := apitest.Simulate(t, apitest.Options{Wrap: func(p platform.Ports) platform.Ports {
					p.Store, p.Values = stormyStore{p.Store, w}, stormyVault{p.Values, w, values}
					return p
				}})
				w.set(7)
				provision(t, d.Client, w, shop)
				d.Pass(time.Hour)
				left := 0
				for range values.Range {
					left++
				}
				if left != 2 {
					t.Errorf("the vault holds %d values, want the 2 that are in use", left)
				}
			})
		})
	}
}

func TestFaultsOfAWSLoseNothing(t *testing.T) {
	apitest.OnlyRehearsed(t)
	d, w := apitest.New(t), &weather{rng: rand.New(rand.NewPCG(1, 3)), oneIn: 4}
	d.AWS.Intercept(func(c rehearsal.Call, send func() localaws.Reply) localaws.Reply {
		switch w.next() {
		case refuse:
			if c.Service == "s3" {
				return localaws.Reply{Status: http.StatusServiceUnavailable}
			}
			return localaws.Failure(http.StatusBadRequest, "ThrottlingException", "Rate exceeded")
		case loseTheAnswer:
			send()
			return localaws.Reply{}
		}
		return send()
	})
	provision(t, d.Client, w, tooltest.New(t, nil))
}
