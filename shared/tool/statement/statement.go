// Package statement turns a database tool's stored query into SQL with bound
// parameters. It reads a query only to find its placeholders, never to judge what it
// does, and links no driver.
package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bancada/shared/base/distinct"
	"bancada/shared/tool"
)

// Driver names a database engine. The names are public and stored.
type Driver string

// The drivers.
const (
	MySQL     Driver = "mysql"
	Postgres  Driver = "pgsql"
	SQLServer Driver = "sqlsrv"
)

// Param says where one bound value comes from. Exactly one of its names is set.
type Param struct {
	// Argument is the path in {{a.b}}.
	Argument string
	// Run is the name in ${run:name}.
	Run string
	// Context is the name in ${context:name}.
	Context string
	place   place
}

func (p Param) String() string {
	if p.Argument == "" {
		return "the run's " + p.Run + p.Context
	}
	return "the argument " + p.Argument
}

// Statement is SQL with one Param for each placeholder.
type Statement struct {
	Params []Param
	driver Driver
	// texts has the SQL before each of Params, and after the last.
	texts []string
}

// TakesList reports whether an argument stands only in IN (…).
func (s Statement) TakesList(argument string) bool {
	return !slices.ContainsFunc(s.Params, func(p Param) bool { return p.Argument == argument && p.place != inList })
}

// Arguments returns the distinct arguments that s names, in order.
func (s Statement) Arguments() []string {
	var names []string
	for _, p := range s.Params {
		if p.Argument != "" {
			names = append(names, p.Argument)
		}
	}
	return distinct.Of(names)
}

const placeholderPattern = `\{\{\s*([\pL_][\pL\pN_-]*(?:\.[\pL\pN_-]+)*)\s*\}\}|\$\{(run|secret|context):([^}]*)\}`

var (
	placeholder     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(placeholderPattern) })
	placeholderHere = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + placeholderPattern + `)`) })
)

// Parse finds the placeholders of a query. Its errors are for the query's author.
func Parse(driver Driver, query string) (Statement, error) {
	s, from := Statement{driver: driver}, 0
	var before position
	for at := 0; at < len(query); {
		rest := query[at:]
		n := commentLength(driver, rest)
		switch q, quoted := quoteAt(driver, query, at); {
		case n > 0:
			at += n
			continue
		case quoted:
			var err error
			if n, err = q.skip(driver, rest); err != nil {
				return s, err
			}
		case strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "${"):
			p, length, err := paramAt(rest)
			if err != nil {
				return s, err
			}
			n, p.place = length, before.place(rest[length:])
			s.Params, s.texts, from = append(s.Params, p), append(s.texts, query[from:at]), at+n
		default:
			for n = 1; n < len(rest) && isWordByte(rest[0]) && isWordByte(rest[n]) && rest[n] != '$'; n++ {
			}
		}
		before.pass(rest[:n])
		at += n
	}
	s.texts = append(s.texts, query[from:])
	return s, nil
}

func paramAt(text string) (Param, int, error) {
	m := placeholderHere().FindStringSubmatch(text)
	switch {
	case m == nil:
		return Param{}, 0, fmt.Errorf("%.20q does not begin a placeholder such as {{name}} or ${run:user_id}", text)
	case m[2] == "secret":
		return Param{}, 0, fmt.Errorf("%s: a query cannot hold a secret", m[0])
	case m[2] == "context":
		return Param{Context: m[3]}, len(m[0]), tool.CheckContextName(m[3])
	case m[2] == "run":
		if _, known := tool.RunValue(tool.Identity{}, m[3]); !known {
			return Param{}, 0, fmt.Errorf("%s: a run has only tenant_external_id, user_id, session_id", m[0])
		}
		return Param{Run: m[3]}, len(m[0]), nil
	}
	return Param{Argument: m[1]}, len(m[0]), nil
}
