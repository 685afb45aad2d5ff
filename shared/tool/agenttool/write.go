package agenttool

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/ordered"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/store"
	"bancada/shared/tenancy/vault"
	"bancada/shared/tool"
	"bancada/shared/tool/kind"
	"bancada/shared/tool/selection"
)

// Create stores a new tool. Repeated with the same reserved id, it returns the first one.
func (st *Store) Create(ctx context.Context, s scope.Scope, o Owner, d Definition) (Stored, []fault.Warning, error) {
	now := resource.Now()
	t := Stored{ID: ids.For(ctx, idPrefix), AgentID: o.AgentID, Definition: d, CreatedAt: now, UpdatedAt: now}
	ctx = ids.Spent(ctx)
	if err := o.Check(s); err != nil {
		return t, nil, err
	}
	if err := d.Check(st.maxHold); err != nil {
		return t, nil, err
	}
	ops, err := st.configure(ctx, s, o, &t, Stored{})
	if err != nil {
		return t, nil, err
	}
	warnings, err := st.warnings(ctx, s, o, t, true)
	if err != nil {
		return t, nil, err
	}
	put := store.Put(o.key(s, t.ID), t).IfAbsent()
	t.Rev = put.Rev
	if err = st.store.Write(ctx, append(ops, put, audit(s, o, t, resource.Created, nil))...); store.Conflicted(err, put.Key) {
		t, err = st.Get(ctx, s, o, t.ID)
	}
	return t, warnings, err
}

// Update changes the fields that the patch gives. The config is validated only when it is among them.
func (st *Store) Update(ctx context.Context, s scope.Scope, o Owner, id, ifMatch string, patch shape.Patch[Definition]) (t Stored, warnings []fault.Warning, err error) {
	err = store.Retry(ctx, func() error {
		before, err := st.forWriting(ctx, s, o, id, ifMatch)
		if err != nil {
			return err
		}
		t = before
		if t.Definition, err = patch.Apply(before.Definition); err != nil {
			return err
		}
		if err := t.Check(st.maxHold); err != nil {
			return err
		}
		// A reply shows the default. Sent back beside a new method, it must not make a POST repeatable.
		if before.Idempotent == nil && t.Idempotent != nil && *t.Idempotent && before.Repeatable() {
			t.Idempotent = nil
		}
		var ops []store.Op
		if !patch.Has("config") || t.Type == before.Type && ordered.Equal(t.Config, before.masked()) {
			t.Config = before.Config
		} else if ops, err = st.configure(ctx, s, o, &t, before); err != nil {
			return err
		}
		if warnings, err = st.warnings(ctx, s, o, t, !ordered.Equal(t.Config, before.Config)); err != nil {
			return err
		}
		changed := resource.ChangedFields(before.Definition, t.Definition)
		if (len(ops) > 0 || t.ConfigType != before.ConfigType) && !slices.Contains(changed, "config") {
			changed = append(changed, "config")
		}
		if len(changed) == 0 {
			return nil
		}
		t.UpdatedAt = resource.Now()
		put := store.Put(o.key(s, id), t).IfRev(before.Rev)
		t.Rev = put.Rev
		return st.store.Write(ctx, append(ops, put, audit(s, o, t, resource.Updated, changed))...)
	})
	return t, warnings, err
}

// Check applies the rules of every field but the config. maxHold is as for [tool.CheckTimeout].
func (d Definition) Check(maxHold time.Duration) error {
	if strings.TrimSpace(d.Name) == "" {
		return fault.ValidationFailed.Field("name", "must not be blank")
	}
	if k := kind.Of(d.Type); d.ResponseSelect != "" && (k.Lists || k.Automatic) {
		return fault.ValidationFailed.Field("response_select", "is for a tool with one kind of reply, which the type %s is not", d.Type)
	}
	return cmp.Or(tool.CheckTimeout(d.TimeoutMS, false, maxHold), selection.Check(d.ResponseSelect))
}

// configure validates the config that t was given, and moves its credential to the vault.
// The ops commit that move.
func (st *Store) configure(ctx context.Context, s scope.Scope, o Owner, t *Stored, before Stored) ([]store.Op, error) {
	c, err := kind.Parse(t.Type, t.Config, st.guard)
	if err != nil {
		return nil, err
	}
	var value, param string
	sameDestination := false
	if given := c.Credential(); given.Value != nil {
		param, value, *given.Value = "config."+given.Field, *given.Value, ""
		sameDestination = before.ConfigType == t.Type && kind.Of(t.Type).Decode(before.Config).Credential().Destination == given.Destination
	}
	t.ConfigType = t.Type
	if t.Config, err = shape.Marshal(c); err != nil {
		return nil, err
	}
	switch {
	case len(value) > vault.MaxValueBytes:
		return nil, fault.ValidationFailed.Field(param, "is over the limit of 16 KiB")
	case !isMask(value):
		return st.keep(ctx, s, o, t, value, sameDestination)
	case before.Credential.Length == 0:
		return nil, fault.ValidationFailed.Field(param, "is a mask, and there is no stored value for it to stand for; send the real value")
	case !sameDestination:
		return nil, fault.ValidationFailed.Field(param, "would go to another host, port or engine; send the real value again, not its mask")
	}
	return nil, nil
}

// keep stores t's credential. For the same destination it replaces the value, and runs in progress
// use the new one. For another it makes a new reference, so that they cannot send it to the old host.
func (st *Store) keep(ctx context.Context, s scope.Scope, o Owner, t *Stored, value string, sameDestination bool) (ops []store.Op, err error) {
	if value == "" || !sameDestination {
		if ops, err = st.vault.Drop(ctx, s, t.Credential.Ref); err != nil {
			return nil, err
		}
		t.Credential = Credential{}
	}
	if value == "" {
		return ops, nil
	}
	ref, more, err := st.vault.Keep(ctx, s, vault.Ref{ID: t.Credential.Ref.ID, Tenant: o.Tenant}, secret.New(value))
	t.Credential = Credential{ref, utf8.RuneCountInString(value)}
	return append(ops, more...), err
}

// CheckConfig validates a config, and returns it as a [View] would show it, but with its credential as given.
func CheckConfig(name kind.Name, raw json.RawMessage, guard *egress.Guard) (json.RawMessage, error) {
	c, err := kind.Parse(name, raw, guard)
	if err != nil {
		return nil, err
	}
	return shape.Marshal(c)
}
