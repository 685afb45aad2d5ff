// Package database runs one statement on an account's own MySQL, PostgreSQL or SQL Server,
// for package dispatch. Read [Client.Run] first.
//
// A call has a connection to itself and closes it. So no session state passes from one
// tenant's call to the next, and a frozen Lambda holds none of a customer's connections.
package database

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/platform/secret"
	"bancada/shared/tool/kind"
	"bancada/shared/tool/statement"
)

// maxRead bounds what one call takes from its server, which may send a single huge value.
const maxRead = 8 << 20

// lateBy is how long after the deadline its backstops act.
const lateBy = 250 * time.Millisecond

var errTooLarge = fmt.Errorf("the database sent more than %d MiB; select fewer or smaller columns", maxRead>>20)

// Client runs queries. It is safe for concurrent use, and bounds its connections: keep one.
type Client struct {
	dial  dialFunc
	slots *slots
}

// New returns a client that reaches every server through dial.
func New(dial func(ctx context.Context, network, address string) (net.Conn, error)) *Client {
	return &Client{dial: dial, slots: newSlots()}
}

// Refusal is the database's own error: the login or the statement is known to have failed.
type Refusal struct {
	error
	Login bool
}

// Run returns {columns, rows, truncated} as JSON. Its error is a [Refusal], or else the
// network's or the context's. sending is called once the connection is ready, just before the
// statement leaves, and can stop it with an error.
func (c *Client) Run(ctx context.Context, account scope.AccountID, q kind.Query, sending func() error) (string, error) {
	open, ok := drivers[statement.Driver(q.Config.Driver)]
	if !ok {
		return "", fmt.Errorf("there is no driver %q", q.Config.Driver)
	}
	// The SQL Server driver waits for a silent server for ever, whatever its context says. So every
	// connection is closed for it, a moment after the drivers that do heed one have cancelled their query.
	over, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lateBy, end) })()
	m := &meter{dial: c.dial, call: over}
	to := server{
		host: q.Config.Host, port: q.Config.Port, database: q.Config.Database, user: q.Config.Username,
		password: q.Password, readOnly: !q.Config.Writes(), dial: m.connect,
	}
	if err := to.secure(q.Config.TLS, q.Config.TLSCA); err != nil {
		return "", err
	}
	t := newTable(q.MaxChars)
	err := c.slots.hold(ctx, account, func() error {
		s, err := open(ctx, to)
		if err != nil {
			return err
		}
		defer s.close(ctx)
		if err := sending(); err != nil {
			return err
		}
		return s.query(ctx, q.SQL, q.Values, t)
	})
	if err != nil && m.over() {
		return "", errTooLarge
	} else if err != nil && over.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", err
	}
	if to.readOnly && len(t.Columns) == 0 {
		// On SQL Server, which can only roll a write back, this is what makes one an error.
		return "", Refusal{error: errors.New("the statement is not a query, and the tool is read-only; nothing was kept")}
	}
	text, err := shape.Marshal(t)
	return string(text), err
}

// server is where a query goes, and as whom.
type server struct {
	host, database, user string
	port                 int
	password             secret.Secret
	// tls is nil when encryption is off. With optionalTLS, a server without it will do.
	tls         *tls.Config
	optionalTLS bool
	readOnly    bool
	dial        dialFunc
}

func (s server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// meter counts what one call reads. Drivers hide why a read failed, so Run asks it.
type meter struct {
	dial dialFunc
	read atomic.Int64
	// call ends its connections.
	call context.Context
}

func (m *meter) over() bool { return m.read.Load() > maxRead }

func (m *meter) connect(ctx context.Context, _, address string) (net.Conn, error) {
	conn, err := m.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(m.call, func() { _ = conn.Close() })
	return meteredConn{conn, m}, nil
}

type meteredConn struct {
	net.Conn
	meter *meter
}

func (c meteredConn) Read(p []byte) (int, error) {
	if c.meter.over() {
		return 0, errTooLarge
	}
	n, err := c.Conn.Read(p)
	c.meter.read.Add(int64(n))
	return n, err
}

// session is one open connection, already read-only if its server says so.
type session interface {
	// query runs one statement into t. When the database answers with an error, that is a Refusal.
	query(ctx context.Context, sql string, values []any, t *table) error
	close(ctx context.Context)
}

var drivers = map[statement.Driver]func(context.Context, server) (session, error){
	statement.MySQL:     openMySQL,
	statement.Postgres:  openPostgres,
	statement.SQLServer: openSQLServer,
}

// secure applies one of PostgreSQL's sslmode names, whatever the engine.
func (s *server) secure(mode, authority string) error {
	switch mode {
	case "disable":
	case "verify-full":
		s.tls = &tls.Config{ServerName: s.host}
		if authority != "" {
			s.tls.RootCAs = x509.NewCertPool()
			if !s.tls.RootCAs.AppendCertsFromPEM([]byte(authority)) {
				return errors.New("tls_ca holds no certificate")
			}
		}
	default:
		s.tls = &tls.Config{ServerName: s.host, InsecureSkipVerify: true} // The tool's author chose a mode that only encrypts.
		s.optionalTLS = mode != "require"
	}
	return nil
}

// serverTimeout is for the database, so that a query does not outlive its abandoned call.
// It is a little late, so that our own deadline is the one that reports.
func serverTimeout(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0
	}
	return max(time.Until(deadline), 0) + lateBy
}
