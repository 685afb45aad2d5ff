// Package scope says whose data a piece of work may touch. Storage takes its
// partition keys from a [Scope], and a tenant's scope can form only its own and the
// account-wide one, so isolation does not rest on a filter.
package scope

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"bancada/shared/base/fault"
)

// AccountID names an account.
type AccountID string

// TenantID is the account's own name for one of its customers.
type TenantID string

// AccountWide is the tenant of what belongs to no tenant.
const AccountWide TenantID = ""

// MaxTenantLength keeps an escaped tenant well inside DynamoDB's key sizes.
const MaxTenantLength = 128

// ParseTenant checks a tenant_external_id from a request. Nil means account-wide.
func ParseTenant(s *string) (TenantID, error) {
	const param = "tenant_external_id"
	switch {
	case s == nil:
		return AccountWide, nil
	case strings.TrimSpace(*s) == "":
		return "", fault.ValidationFailed.Field(param, "must not be empty; leave it out for the whole account")
	case utf8.RuneCountInString(*s) > MaxTenantLength:
		return "", fault.ValidationFailed.Field(param, "must have at most %d characters", MaxTenantLength)
	}
	if err := CheckID(param, *s); err != nil {
		return "", err
	}
	return TenantID(*s), nil
}

// CheckID refuses an id of a tenant or a user that a header would change, since two could then become one.
func CheckID(param, id string) error {
	if !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) || strings.TrimSpace(id) != id {
		return fault.ValidationFailed.Field(param, "must be text with no control characters or surrounding spaces")
	}
	return nil
}

// Ptr returns the tenant as replies show it: null when account-wide.
func (t TenantID) Ptr() *string {
	if t == AccountWide {
		return nil
	}
	return new(string(t))
}

// Actor is who acts, for the audit trail. It is empty for Bancada's own work.
type Actor struct {
	KeyID     string `json:"key_id,omitempty"`
	KeyName   string `json:"key_name,omitempty"`
	RequestID string `json:"request_id,omitempty"`
}

// Scope is the reach of a caller or a run. The zero Scope reaches nothing.
type Scope struct {
	account  AccountID
	tenant   TenantID
	confined bool
	actor    Actor
}

// Account returns the scope that reaches all of an account's tenants.
func Account(a AccountID) Scope { return Scope{account: a} }

// Tenant returns the scope that reads t's and account-wide data, and writes only t's.
// With [AccountWide] it reaches no tenant's data: that is a run without a tenant.
func Tenant(a AccountID, t TenantID) Scope { return Scope{account: a, tenant: t, confined: true} }

// By returns the same reach, on behalf of an actor.
func (s Scope) By(a Actor) Scope {
	s.actor = a
	return s
}

// AccountID returns the account.
func (s Scope) AccountID() AccountID { return s.account }

// Actor returns who acts.
func (s Scope) Actor() Actor { return s.actor }

// Confined returns the one tenant that s is held to, if it is held to one.
func (s Scope) Confined() (TenantID, bool) { return s.tenant, s.confined }

// Reads reports whether s may read and use what belongs to t.
func (s Scope) Reads(t TenantID) bool { return s.Owns(t) || s.account != "" && t == AccountWide }

// Owns reports whether s may change what belongs to t, and see t's runs.
func (s Scope) Owns(t TenantID) bool { return s.account != "" && (!s.confined || s.tenant == t) }

// Narrow returns s held to t. It reaches nothing if s does not own t.
func (s Scope) Narrow(t TenantID) Scope {
	if !s.Owns(t) {
		return Scope{}
	}
	return Tenant(s.account, t).By(s.actor)
}

// Under returns what s reaches through an agent, a tool or a key that belongs to t: only t,
// or all that it did before if that thing is account-wide.
func (s Scope) Under(t TenantID) Scope {
	if t == AccountWide {
		return s
	}
	return s.Narrow(t)
}

// Place returns the tenant of a new resource: the one that the request names, else
// the scope's own. It fails with TenantMismatch when a confined scope names another.
func (s Scope) Place(requested *string) (TenantID, error) {
	t, err := ParseTenant(requested)
	if err != nil || !s.confined {
		return t, err
	}
	if requested != nil && t != s.tenant {
		return "", fault.TenantMismatch.Field("tenant_external_id", "this request is for another tenant")
	}
	return s.tenant, nil
}

// Partition returns the partition key of t's data, narrowed by any further parts.
// Out of reach it returns "", which the store refuses.
func (s Scope) Partition(t TenantID, parts ...string) string {
	if !s.Reads(t) {
		return ""
	}
	return Join(append([]string{"t", string(s.account), string(t)}, parts...)...)
}

// Parse undoes [Scope.Partition]. It reports false for any other partition.
func Parse(partition string) (s Scope, parts []string, ok bool) {
	if parts = strings.Split(partition, "#"); len(parts) < 3 || parts[0] != "t" {
		return Scope{}, nil, false
	}
	for i, p := range parts {
		parts[i], _ = url.PathUnescape(p) // Join escapes every percent sign.
	}
	return Tenant(AccountID(parts[1]), TenantID(parts[2])), parts[3:], true
}

// Directory returns a partition key of the account itself. Directories hold pointers
// and counters, never a tenant's content.
func (s Scope) Directory(parts ...string) string {
	if s.account == "" {
		return ""
	}
	return Join(append([]string{"a", string(s.account)}, parts...)...)
}

// Join makes a key from parts, escaped so that no part can imitate two.
// A last part of "" gives the prefix of every longer key.
func Join(parts ...string) string {
	var b strings.Builder
	b.Grow(64)
	for i, p := range parts {
		if i > 0 {
			b.WriteByte('#')
		}
		b.WriteString(escaper.Replace(p))
	}
	return b.String()
}

var escaper = strings.NewReplacer("%", "%25", "#", "%23", "\x00", "%00")

// Path is [Join] for blob keys, whose parts become folders.
func Path(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, p := range parts {
		// The mark keeps "", "." and ".." from meaning anything to a file system.
		if escaped[i] = url.QueryEscape(p); strings.Trim(p, ".") == "" {
			escaped[i] = "=" + p + "="
		}
	}
	return strings.Join(escaped, "/")
}
