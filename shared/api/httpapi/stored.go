package httpapi

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/erasure"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// The reply that an Idempotency-Key stores is a copy of somebody's data. So it is listed under
// what it names: its tenant, its user, and the ids in its path and at the top of its body.

var isID = regexp.MustCompile(`^[a-z]+_[0-9a-z]{26}r*$`)

// nobody lists the replies of format 1 that name nothing. Any erasure takes them.
const nobody = "nobody"

func tenantMark(t scope.TenantID) string { return "tenant " + string(t) }

func userMark(t scope.TenantID, userID string) string {
	return "user " + ids.Digest(scope.Join(string(t), userID), sha256.Size)
}

// marks returns what a reply is listed under. fields are the request's, which the reply's own replace.
func marks(tenant scope.TenantID, fields map[string]string, reply []byte) (found []string) {
	const mostIDs = 8
	maps.Copy(fields, textFields(reply))
	if named := fields["tenant_external_id"]; tenant == scope.AccountWide && len(named) <= 4*scope.MaxTenantLength {
		tenant = scope.TenantID(named)
	}
	for _, v := range slices.Compact(slices.Sorted(maps.Values(fields))) {
		if len(found) < mostIDs && len(v) < 64 && isID.MatchString(v) {
			found = append(found, v)
		}
	}
	if user := fields["user_id"]; user != "" {
		found = append(found, userMark(tenant, user))
	}
	if tenant != scope.AccountWide {
		found = append(found, tenantMark(tenant))
	}
	return found
}

// textFields returns the strings at the top of a JSON object, and none for anything else.
func textFields(body []byte) map[string]string {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(body, &all)
	texts := map[string]string{}
	for name, raw := range all {
		if text := ""; len(raw) < 4<<10 && json.Unmarshal(raw, &text) == nil && text != "" {
			texts[name] = text
		}
	}
	return texts
}

func (e endpoint) requestFields(req *http.Request, body []byte) map[string]string {
	fields := textFields(body)
	for name, values := range req.URL.Query() {
		fields[name] = values[0]
	}
	for part := range strings.SplitSeq(e.route.Path, "/") {
		if name := strings.Trim(part, "{}"); name != part {
			fields[name] = req.PathValue(name)
		}
	}
	return fields
}

func listedUnder(s scope.Scope, mark string) store.Query {
	return store.Query{Table: store.Activity, Partition: s.Directory("replies", mark)}
}

func listReply(s scope.Scope, at store.Key, expires time.Time, marks []string) (ops []store.Op) {
	for _, mark := range marks {
		q := listedUnder(s, mark)
		ops = append(ops, store.Put(store.Key{Table: q.Table, Partition: q.Partition, Sort: digest("", []byte(at.Partition))}, at).Until(expires))
	}
	return ops
}

// Replies erases stored replies. Their keys stay claimed, so a retry is refused and does nothing twice.
type Replies struct {
	Store store.Store
	Blobs blob.Store
}

// Erasure declares the replies that name a tenant or a user.
func (r Replies) Erasure() erasure.Kind {
	return erasure.Kind{
		Name: "stored_replies", Places: []string{"idempotency", "replies"}, Adopt: r.adopt,
		Find: func(ctx context.Context, s erasure.Subject, cursor string) (erasure.Page, error) {
			if s.RunID != "" {
				return erasure.Page{}, nil
			}
			mark := tenantMark(s.Tenant)
			if s.UserID != "" {
				mark = userMark(s.Tenant, s.UserID)
			}
			source := resource.Scan[store.Key](ctx, r.Store, listedUnder(s.Scope(), mark))
			page, err := resource.Paginate("replies", erasure.Paging(cursor), resource.Short, source, nil)
			return resource.Map(page, func(entry store.Record[store.Key]) erasure.Record {
				return erasure.Record{ID: entry.Key.Sort, Erase: func(ctx context.Context) error { return r.erase(ctx, entry) }}
			}), err
		},
		Sweep: func(ctx context.Context, s erasure.Subject) error { return r.Naming(ctx, s, nobody) },
	}
}

// Naming erases the replies that name an id.
func (r Replies) Naming(ctx context.Context, s erasure.Subject, id string) error {
	entries, err := store.ReadAll[store.Key](ctx, r.Store, listedUnder(s.Scope(), id))
	for i := 0; err == nil && i < len(entries); i++ {
		err = r.erase(ctx, entries[i])
	}
	return err
}

func (r Replies) erase(ctx context.Context, entry store.Record[store.Key]) error {
	held, err := store.Read[claim](ctx, r.Store, entry.Value)
	if err == nil && held.Value.BodyBlob != "" {
		err = r.Blobs.Delete(ctx, held.Value.BodyBlob)
	}
	ops := []store.Op{store.Delete(entry.Key)}
	if v := held.Value; v.Answer != nil {
		v.Answer, v.BodyBlob, v.Erased = nil, "", true
		ops = append(ops, store.Put(held.Key, v).Until(v.Expires))
	}
	if err = erasure.Gone(err, store.ErrNotFound); err != nil {
		return err
	}
	return r.Store.Write(ctx, ops...)
}

func (r Replies) adopt(ctx context.Context, at store.Key) error {
	s, parts, _ := scope.Parse(at.Partition)
	if len(parts) != 2 || parts[0] != "idempotency" {
		return nil
	}
	held, err := store.Read[claim](ctx, r.Store, at)
	v := held.Value
	if err != nil || v.Answer == nil || v.Listed {
		return erasure.Gone(err, store.ErrNotFound)
	}
	body := v.Answer.Body
	if v.BodyBlob != "" {
		if body, err = r.Blobs.Get(ctx, v.BodyBlob); err != nil {
			return erasure.Gone(err, blob.ErrNotFound)
		}
	}
	tenant, _ := s.Confined()
	found := marks(tenant, map[string]string{}, body)
	if len(found) == 0 || !isID.MatchString(found[0]) {
		found = append(found, nobody)
	}
	return r.Store.Write(ctx, listReply(s, at, v.Expires, found)...)
}
