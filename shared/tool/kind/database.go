package kind

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"strings"

	"bancada/shared/base/fault"
	"bancada/shared/base/ordered"
	"bancada/shared/platform/egress"
	"bancada/shared/platform/secret"
	"bancada/shared/tool"
	"bancada/shared/tool/statement"
)

var databaseKind = Kind{
	Name: "database", Label: "SQL query", About: "Runs one stored statement, with values from the model.",
	config:   func() Config { return new(DatabaseConfig) },
	callable: func() Callable { return new(databaseCall) },
	Form: []Field{
		{Name: "driver", Label: "Engine", Control: "select", Choices: []Choice{{"pgsql", "PostgreSQL"}, {"mysql", "MySQL or MariaDB"}, {"sqlsrv", "SQL Server"}}},
		{Name: "host", Label: "Host", Control: "text", Required: true, Mono: true, Beside: true},
		{Name: "port", Label: "Port", Control: "number", Required: true, Mono: true, Beside: true},
		{Name: "database", Label: "Database", Control: "text", Required: true, Mono: true},
		{Name: "username", Label: "User", Control: "text", Required: true, Mono: true, Beside: true},
		{Name: "password", Label: "Password", Control: "password", Required: true, Hint: vaultedHint, Beside: true},
		{Name: "query", Label: "Statement", Control: "area", Required: true, Mono: true, Rows: 4, Placeholder: "SELECT name, price FROM products WHERE name = {{name}}"},
		{Name: "allow_writes", Label: "It may change data", Control: "toggle"},
		{Name: "tls", Label: "TLS", Control: "select", Choices: choices("prefer", "require", "verify-full", "disable")},
		{Name: "tls_ca", Label: "Authorities to trust (PEM)", Control: "area", Mono: true, Rows: 3, When: &Condition{"tls", []string{"verify-full"}}},
		schemaField,
	},
}

// DatabaseConfig is a server and one statement. TLS takes the names of PostgreSQL's sslmode.
type DatabaseConfig struct {
	Driver      string          `json:"driver" enum:"mysql,pgsql,sqlsrv"`
	Host        string          `json:"host" minLength:"1" maxLength:"255"`
	Port        int             `json:"port" minimum:"1" maximum:"65535"`
	Database    string          `json:"database" minLength:"1" maxLength:"255"`
	Username    string          `json:"username" minLength:"1" maxLength:"255"`
	Password    string          `json:"password,omitempty"`
	Query       string          `json:"query" minLength:"1" maxLength:"50000"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	AllowWrites *bool           `json:"allow_writes,omitempty"`
	TLS         string          `json:"tls,omitempty" enum:"disable,prefer,require,verify-full"`
	TLSCA       string          `json:"tls_ca,omitempty" maxLength:"200000"`
}

// Writes reports whether the query may change data.
func (c *DatabaseConfig) Writes() bool { return c.AllowWrites != nil && *c.AllowWrites }

func (c *DatabaseConfig) statement() (statement.Statement, error) {
	return statement.Parse(statement.Driver(c.Driver), c.Query)
}

func (c *DatabaseConfig) schema() json.RawMessage {
	if len(c.InputSchema) > 0 {
		return c.InputSchema
	}
	s, _ := c.statement() // check has refused a malformed one.
	// Strings are also the safe choice: to MySQL, the number 0 equals nearly every text.
	return placeholderSchema(s.Arguments(), s.TakesList)
}

func (c *DatabaseConfig) check(guard *egress.Guard) error {
	if err := guard.CheckHost(c.Host); err != nil {
		return fault.ToolURLInvalid.Field("host", "%v", err)
	}
	if _, err := c.statement(); err != nil {
		return fault.ValidationFailed.Field("query", "%v", err)
	}
	// In a login packet a NUL ends one field and begins another.
	for _, f := range [][2]string{{"database", c.Database}, {"username", c.Username}, {"password", c.Password}, {"query", c.Query}} {
		if f[1] == "" {
			return fault.ValidationFailed.Field(f[0], "is required")
		} else if strings.Contains(f[1], "\x00") {
			return fault.ValidationFailed.Field(f[0], "must not hold a NUL character")
		}
	}
	switch {
	case c.TLSCA == "":
	case c.TLS != "verify-full":
		return fault.ValidationFailed.Field("tls_ca", `is used only with "tls": "verify-full"`)
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(c.TLSCA)):
		return fault.ValidationFailed.Field("tls_ca", "holds no PEM certificate")
	}
	return tool.CheckSchema(c.schema())
}

func (c *DatabaseConfig) Credential() Credential {
	return Credential{"password", &c.Password, fmt.Sprintf("%s %s %d", c.Driver, strings.ToLower(c.Host), c.Port)}
}

func (c *DatabaseConfig) Repeatable() bool { return !c.Writes() }

func (c *DatabaseConfig) Warnings(Own) (warnings []fault.Warning) {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(c.schema(), &schema) // It has passed check, as has the statement.
	s, _ := c.statement()
	for _, path := range s.Arguments() {
		if name, _, _ := strings.Cut(path, "."); schema.Properties[name] == nil {
			warnings = append(warnings, fault.Warn("ARGUMENT_UNDECLARED", "{{%s}} is not in input_schema, so the model will leave it NULL", path))
		}
	}
	return warnings
}

func (c *DatabaseConfig) Mount(o Own) Offer {
	mounted := databaseCall{*c, Vaulted{o.Credential}}
	mounted.InputSchema = nil
	return Offer{Tool: tool.Tool{Kind: "database", Schema: c.schema(), Config: ordered.Encode(mounted)}}
}

type databaseCall struct {
	DatabaseConfig
	Vaulted
}

// Query is one statement, and where it goes.
type Query struct {
	Config   DatabaseConfig
	Password secret.Secret
	// SQL has a marker for each of Values, which are as [statement.Statement.Bind] gives them.
	SQL    string
	Values []any
	// MaxChars ends the result at the last whole row that fits.
	MaxChars int
}

// Check spares an approver a call that lacks a value.
func (c *databaseCall) Check(a Attempt) error {
	_, err := c.bound(a)
	return err
}

func (c *databaseCall) Call(ctx context.Context, a Attempt) (tool.Result, error) {
	q, err := c.bound(a)
	if err != nil {
		return tool.Refused(err), nil
	}
	return a.QuerySQL(ctx, q)
}

func (c *databaseCall) bound(a Attempt) (Query, error) {
	s, err := c.statement()
	if err != nil {
		return Query{}, err
	}
	values := make([]any, len(s.Params))
	for i, p := range s.Params {
		if values[i], err = lookup(a, p); err != nil {
			return Query{}, err
		}
	}
	q := Query{Config: c.DatabaseConfig, Password: a.Credential, MaxChars: cmp.Or(a.Tool.MaxChars, tool.DefaultMaxResponseChars)}
	q.SQL, q.Values, err = s.Bind(values)
	return q, err
}

// lookup returns the value of one parameter. Only an argument may be absent, and it is then NULL.
func lookup(a Attempt, p statement.Param) (any, error) {
	switch {
	case p.Run != "":
		if value, _ := tool.RunValue(a.Call.Identity, p.Run); value != "" {
			return value, nil
		}
		return nil, fmt.Errorf("the query needs ${run:%s}, which this call does not have", p.Run)
	case p.Context != "":
		// Always as text: to MySQL, the number 7 also equals another patient's "7a".
		if value, ok := a.Call.Context.Text(p.Context); ok {
			return value, nil
		}
		return nil, fmt.Errorf("the query needs ${context:%s}, which this call does not have", p.Context)
	}
	value, _ := a.Args.Lookup(p.Argument)
	return value, nil
}
