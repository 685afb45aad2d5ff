package awssecrets

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"bancada/shared/platform/secret"
	"bancada/shared/platform/secret/secretsmanager"
	"bancada/shared/platform/secret/secrettest"
	"bancada/shared/platform/store"
	"bancada/tests/testtools"
	"bancada/tests/testtools/localaws"
)

// stack is a table, a key and a prefix on the emulators.
type stack struct {
	t        *testing.T
	aws      *localaws.Server
	settings Settings
}

func newStack(t *testing.T) stack {
	name := strings.ToLower(rand.Text())
	s := stack{t, localaws.Shared(t), Settings{Prefix: name + "/vault/", Table: name, Key: name + "-key"}}
	s.aws.CreateTable(t, name)
	s.aws.JSON(t, "secretsmanager", "CreateSecret", map[string]string{"Name": s.settings.Key, "SecretString": rand.Text()}, nil)
	return s
}

// process returns a cold process whose calls go through handle, or straight to the emulators for nil.
func (s stack) process(storage Storage, handle func(localaws.Call) localaws.Reply) *Values {
	if handle == nil {
		handle = s.aws.Do
	}
	cfg := localaws.Config(s.t, func(c localaws.Call) localaws.Reply {
		reply := handle(c)
		if c.Action == "ListSecretVersionIds" && reply.Status == http.StatusInternalServerError {
			// moto crashes on a secret that is gone. This is the answer that AWS documents.
			return localaws.Failure(http.StatusBadRequest, "ResourceNotFoundException", "There is no such secret.")
		}
		return reply
	})
	s.settings.Storage = storage
	v, err := New(cfg, secretsmanager.New(cfg), s.settings)
	testtools.Must(s.t, err)
	return v
}

// fill stores n values, each of which is "plain " and its name, and returns their versions.
func (s stack) fill(storage Storage, n int) map[string]string {
	v, versions := s.process(storage, nil), map[string]string{}
	for i := range n {
		name := fmt.Sprintf("acct_1/slot%d", i)
		version, err := v.Put(s.t.Context(), name, secret.New("plain "+name))
		testtools.Must(s.t, err)
		versions[name] = version
	}
	return versions
}

func (s stack) wantReadable(v *Values, when string, versions map[string]string) {
	s.t.Helper()
	for name, version := range versions {
		if got, err := v.Get(s.t.Context(), name, version); err != nil || got.Reveal() != "plain "+name {
			s.t.Errorf("%s, %s is %q: %v", when, name, got.Reveal(), err)
		}
	}
}

// wantHeld checks how many values are in one storage, and that the other has none.
func (s stack) wantHeld(storage Storage, want int) {
	s.t.Helper()
	v := s.process(storage, nil)
	managed, err := v.manager.Names(s.t.Context(), accountPrefix)
	testtools.Must(s.t, err)
	sealed, err := v.names(s.t.Context(), func(e entry) bool { return len(e.Boxes) > 0 })
	testtools.Must(s.t, err)
	if held := map[Storage]int{SecretsManager: len(managed), Sealed: len(sealed)}; held[storage] != want || held[other[storage]] != 0 {
		s.t.Errorf("held: %v, want only %d in %s", held, want, storage)
	}
}

var other = map[Storage]Storage{Sealed: SecretsManager, SecretsManager: Sealed}

func TestContract(t *testing.T) {
	for storage := range other {
		t.Run(string(storage), func(t *testing.T) {
			t.Parallel()
			secrettest.Run(t, newStack(t).process(storage, nil))
		})
	}
}

func TestTheTableHoldsNoPlainValueAndNoTokens(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	versions, v := s.fill(Sealed, 2), s.process(Sealed, nil)
	token, err := v.Put(t.Context(), "oauth/codex", secret.New("plain oauth/codex"))
	testtools.Must(t, err)
	_, err = v.Move(t.Context())
	testtools.Must(t, err)
	s.wantHeld(Sealed, 2)
	s.wantReadable(v, "after a move", map[string]string{"oauth/codex": token})

	r, err := v.table.read(t.Context(), "acct_1/slot0")
	testtools.Must(t, err)
	if box := r.Value.Boxes[versions["acct_1/slot0"]]; len(box.Data) == 0 || bytes.Contains(box.Data, []byte("plain")) {
		t.Errorf("the table holds %q", box.Data)
	}
	testtools.Must(t, v.table.db.Write(t.Context(), store.Put(keyOf("acct_2/copied"), r.Value)))
	if _, err := v.sealed.Get(t.Context(), "acct_2/copied", versions["acct_1/slot0"]); !errors.Is(err, secret.ErrNotFound) {
		t.Errorf("a box that was copied to another account gave %v", err)
	}
	// The box that cannot be opened stays, is named, and does not hold up the others.
	if n, err := s.process(SecretsManager, nil).Move(t.Context()); n != 2 || err == nil || !strings.Contains(err.Error(), "acct_2/copied") {
		t.Errorf("moved %d: %v", n, err)
	}
}

var refused = localaws.Failure(http.StatusBadRequest, "AccessDeniedException", "The command has been killed.")

// atEachCall runs work again and again on a new stack, and calls disturb before its first call
// to AWS, then before its second, and so on. If disturb returns true, that call and all later ones fail.
func atEachCall(t *testing.T, from, to Storage, work func(*Values, context.Context) (int, error), disturb func(stack, map[string]string) bool, after func(stack, map[string]string)) {
	for at := int32(1); !t.Failed(); at++ {
		s := newStack(t)
		versions := s.fill(from, 1)
		var calls atomic.Int32
		var dead atomic.Bool
		_, err := work(s.process(to, func(c localaws.Call) localaws.Reply {
			if calls.Add(1) == at {
				dead.Store(disturb(s, versions))
			}
			if dead.Load() {
				return refused
			}
			return s.aws.Do(c)
		}), t.Context())
		if err != nil && !dead.Load() {
			t.Errorf("disturbed at call %d: %v", at, err)
		}
		if calls.Load() < at {
			return
		}
		testtools.Must(t, s.process(to, nil).table.db.Write(t.Context(), store.Delete(leaseKey))) // As if it had expired.
		after(s, versions)
	}
}

func TestAMoveThatIsKilledAtAnyCallLosesNothingAndCanGoOn(t *testing.T) {
	for from, to := range other {
		t.Run("to "+string(to), func(t *testing.T) {
			t.Parallel()
			atEachCall(t, from, to, (*Values).Move, func(stack, map[string]string) bool { return true }, func(s stack, versions map[string]string) {
				v := s.process(to, nil)
				s.wantReadable(v, "after the kill", versions)
				s.wantReadable(s.process(from, nil), "for a function that has not been updated", versions)
				_, err := v.Move(t.Context())
				testtools.Must(t, err)
				s.wantHeld(to, 1)
				s.wantReadable(v, "after the second run", versions)
			})
		})
	}
}

func TestAValueThatIsDeletedAtAnyPointOfAMoveOrARotationStaysDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		from, to Storage
		work     func(*Values, context.Context) (int, error)
	}{
		"sealing": {SecretsManager, Sealed, (*Values).Move}, "unsealing": {Sealed, SecretsManager, (*Values).Move},
		"rotating": {Sealed, Sealed, (*Values).RotateKey},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			atEachCall(t, c.from, c.to, c.work, func(s stack, _ map[string]string) bool {
				if err := s.process(c.to, nil).Delete(t.Context(), "acct_1/slot0"); err != nil {
					t.Error(err)
				}
				return false
			}, func(s stack, _ map[string]string) { s.wantHeld(c.to, 0) })
		})
	}
}

func TestAValueThatMovesBetweenTwoLookUpsIsFound(t *testing.T) {
	for from, to := range other {
		t.Run("to "+string(to), func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			versions := s.fill(from, 1)
			var calls atomic.Int32
			s.wantReadable(s.process(to, func(c localaws.Call) localaws.Reply {
				if calls.Add(1) == 2 {
					if n, err := s.process(to, nil).Move(t.Context()); n != 1 || err != nil {
						t.Errorf("moved %d: %v", n, err)
					}
				}
				return s.aws.Do(c)
			}), "in mid-move", versions)
		})
	}
}

func TestAfterARotationNoValueNeedsAnEarlierKey(t *testing.T) {
	t.Parallel()
	atEachCall(t, Sealed, Sealed, (*Values).RotateKey, func(stack, map[string]string) bool { return true }, func(s stack, versions map[string]string) {
		warm := s.process(Sealed, nil)
		s.wantReadable(warm, "after the kill", versions)
		if n, err := s.process(Sealed, nil).RotateKey(t.Context()); n != 1 || err != nil {
			t.Fatalf("sealed %d again: %v", n, err)
		}
		var err error
		versions["acct_1/new"], err = warm.Put(t.Context(), "acct_1/new", secret.New("plain acct_1/new"))
		testtools.Must(t, err)
		_, current, err := warm.ring.Current(t.Context())
		testtools.Must(t, err)
		s.wantReadable(s.process(Sealed, func(c localaws.Call) localaws.Reply {
			var in struct{ VersionID string }
			if _ = json.Unmarshal(c.Body, &in); c.Service == "secretsmanager" && in.VersionID != current {
				return refused
			}
			return s.aws.Do(c)
		}), "with only the newest key", versions)
	})
}

func TestOnlyOneMoveRunsAtATime(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	versions := s.fill(SecretsManager, 2*batchSize+1)
	n, err := s.process(Sealed, func(c localaws.Call) localaws.Reply {
		if c.Action == "DeleteSecret" {
			if _, err := s.process(SecretsManager, nil).Move(t.Context()); !errors.Is(err, ErrBusy) {
				t.Errorf("a move in the other direction gave %v", err)
			}
		}
		return s.aws.Do(c)
	}).Move(t.Context())
	if n != len(versions) || err != nil {
		t.Errorf("moved %d: %v", n, err)
	}
	s.wantHeld(Sealed, len(versions))
	s.wantReadable(s.process(Sealed, nil), "after the move", versions)
}
