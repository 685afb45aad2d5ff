// Package fault owns the errors that callers may see. Each has a stable [Code]
// and a message that is safe to show; any other error is an internal one.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind groups codes by what the caller should do about them.
type Kind int

// The kinds. Package httpapi maps each to a status.
const (
	Invalid Kind = iota + 1
	Unauthenticated
	Forbidden
	OverPlan
	Missing
	WrongMethod
	Conflict
	Stale
	TooLarge
	Throttled
	Internal
	Upstream
	Transient
)

// Code names one way to fail. It is an error so that errors.Is can match it.
type Code struct {
	Name string
	Kind Kind
}

func (c Code) Error() string { return c.Name }

// New returns an error with this code. The caller will read the message.
func (c Code) New(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Field returns an error about one field of the request, and names it in the message.
func (c Code) Field(param, format string, args ...any) *Error {
	e := c.New("%s: %s", param, fmt.Sprintf(format, args...))
	e.Param = param
	return e
}

// Extras are the details that an error body carries beside its message.
type Extras struct {
	Path     string `json:"path,omitempty" doc:"Where in a schema or document the fault is."`
	ID       string `json:"id,omitempty" doc:"The resource that is already there."`
	Name     string `json:"name,omitempty"`
	Class    string `json:"class,omitempty" doc:"Why a run failed."`
	RunID    string `json:"run_id,omitempty"`
	Recorded bool   `json:"recorded,omitempty" doc:"The message was kept for the person who has the conversation."`
	// LimitOf goes with RateLimitExceeded and with a spent budget.
	LimitOf string `json:"limit_of,omitempty" enum:"account,tenant,user" doc:"Whose limit refused the request."`
}

// Error is a failure with a code.
type Error struct {
	Code       Code
	Message    string
	Param      string
	Extras     Extras
	RetryAfter time.Duration
	// Cause goes to the log, never to the caller.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + ": " + e.Cause.Error()
	}
	return e.Message
}

// Unwrap exposes the code and the cause to errors.Is.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Code}
	}
	return []error{e.Code, e.Cause}
}

// With sets the extras.
func (e *Error) With(x Extras) *Error {
	e.Extras = x
	return e
}

// Because sets the cause.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// From returns err's coded error, or an internal error that says nothing of err.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return InternalError.New("internal error; quote the request id when you report it").Because(err)
}

// AsRefusal returns err's coded error, unless the fault is the platform's: only then could trying again help.
func AsRefusal(err error) (*Error, bool) {
	e, ok := errors.AsType[*Error](err)
	return e, ok && e.Code.Kind != Internal && e.Code.Kind != Transient
}

// Warning marks something that is legal but probably wrong.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Warn returns a warning.
func Warn(code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}
