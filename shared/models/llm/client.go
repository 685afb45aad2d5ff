package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"bancada/shared/base/ordered"
	"bancada/shared/base/shape"
	"bancada/shared/platform/secret"
)

// UserAgent is how Bancada names itself to every provider.
const UserAgent = "Bancada/1"

const (
	// maxStalls ends a stream that sends keep-alives for ever, after this many stall periods.
	maxStalls = 15
	// drainWait is how long a finished stream may take to close, so that its connection is reused.
	drainWait = 200 * time.Millisecond
)

// Target is one model at one provider, with a credential.
type Target struct {
	Wire    Wire
	Dialect string
	BaseURL string
	// Model is the provider's own name for it.
	Model string
	Key   secret.Secret
	// Header is laid over the format's own. An empty value removes one.
	Header http.Header
	// Sign, if set, adds a signature to the finished request, in place of a key.
	Sign func(r *http.Request, body []byte) error
	// Origin is written on the reply's [State], and only state that has it is sent.
	Origin string
	// Stall is how long the provider may stay silent.
	Stall time.Duration
	// Thinking asks for the model's reasoning.
	Thinking bool
	// BindsThinking marks a model that refuses its old reasoning once the history before it has changed.
	BindsThinking bool
}

// Client sends requests to providers. It is safe for concurrent use. Its addresses are
// the operator's, so it does not go through the egress guard.
type Client struct {
	HTTP *http.Client
	// lessons is keyed by a target's origin.
	lessons *lru.Cache[string, lesson]
}

// NewClient returns a client that keeps enough idle connections for many concurrent runs.
func NewClient() *Client {
	lessons, _ := lru.New[string, lesson](256) // It fails only for a size below 1.
	return &Client{lessons: lessons, HTTP: &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 128,
			IdleConnTimeout:     90 * time.Second,
			// A thawed Lambda may hold a connection that died while it was frozen.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 5 * time.Second},
		},
		// A redirect would carry x-api-key to wherever it points.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// format is one wire format.
type format struct {
	// encode returns the path under the base URL and the body, and sets the headers.
	encode func(r *request, h http.Header) (path string, body any)
	// split cuts a stream into events.
	split   func(r io.Reader, handle func(data []byte) (last bool, err error)) error
	decoder func(b *builder) decoder
}

// decoder reads one reply into a builder.
type decoder interface {
	// event takes the data of one event, and reports whether it was the last.
	event(data []byte) (last bool, err error)
	// whole takes the reply of a host that did not stream although it was asked to.
	whole(data []byte) error
	// end is called after the last event of a reply that did not fail.
	end()
}

var formats = map[Wire]format{
	WireChat:      {encodeChat, readEvents, newChatDecoder},
	WireResponses: {encodeResponses, readEvents, newResponsesDecoder},
	WireAnthropic: {encodeAnthropic, readEvents, newAnthropicDecoder},
	WireGemini:    {encodeGemini, readEvents, newGeminiDecoder},
	WireBedrock:   {encodeBedrock, readFrames, newBedrockDecoder},
}

// Stream asks for one answer and gives it to onDelta, which may be nil, as it arrives. If the
// provider refuses a part of the request that the answer can do without, it asks again without that.
// The prompt must already fit the model. A failure is an *[Error] or ctx's own; the
// reply then holds only the usage so far, so half an answer never passes for a whole one.
func (c *Client) Stream(ctx context.Context, t Target, p Prompt, onDelta func(Delta)) (Reply, error) {
	known := c.recall(t.Origin)
	conceded, lasting := known, known
	var m remedy
	for {
		r := newRequest(t, p, conceded)
		reply, err := c.stream(ctx, r, onDelta)
		e, failed := errors.AsType[*Error](err)
		if !failed || reply.Generated > 0 {
			if err == nil && lasting != known {
				c.lessons.Add(t.Origin, lesson{lasting, time.Now()})
			}
			return reply, err
		}
		if m.answers(e) {
			// The last remedy did not help. The refusal only quotes this caller's words, and others must not learn from it.
			lasting &^= m.concede
		}
		if m = remedyFor(r, e); m.concede == 0 {
			return reply, err
		}
		if conceded |= m.concede; m.lasting {
			lasting |= m.concede
		}
	}
}

func (c *Client) stream(ctx context.Context, r *request, onDelta func(Delta)) (Reply, error) {
	f := formats[r.Wire]
	header := http.Header{"Accept": {"text/event-stream"}}
	path, body := f.encode(r, header)
	b := newBuilder(r, onDelta)
	d := f.decoder(b)
	err := c.post(ctx, r.Target, path, header, body, func(h http.Header, body io.Reader) error {
		if !strings.HasPrefix(h.Get("Content-Type"), "application/json") {
			return f.split(body, func(data []byte) (bool, error) {
				last, err := d.event(data)
				return last, cmp.Or(err, b.checkSize())
			})
		}
		data, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return d.whole(data)
	})
	if err == nil && b.finish == "" {
		err = Fail(ClassUnavailable, "the stream ended before the answer did")
	}
	if err == nil {
		d.end()
		err = cmp.Or(b.unusable, b.checkSize())
	}
	if err != nil {
		return Reply{Usage: b.used(), Generated: b.generated()}, err
	}
	reply := b.reply()
	reply.Generated = b.generated()
	return reply, nil
}

var errStalled = errors.New("stalled")

// post sends JSON and hands a 2xx body to read. Whatever goes wrong on the way becomes
// an *Error that holds neither the key nor the address.
func (c *Client) post(ctx context.Context, t Target, path string, header http.Header, body any, read func(http.Header, io.Reader) error) error {
	data, err := shape.Marshal(body)
	if err != nil {
		return Fail(ClassInvalidRequest, err.Error())
	}
	header.Set("Content-Type", "application/json")
	return c.send(ctx, t, path, header, data, read)
}

// send is post for a body of any type.
func (c *Client) send(ctx context.Context, t Target, path string, header http.Header, data []byte, read func(http.Header, io.Reader) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(t.Stall, func() { cancel(errStalled) })
	defer watch.Stop()

	req, err := http.NewRequestWithContext(watched, http.MethodPost, t.BaseURL+path, bytes.NewReader(data))
	if err != nil {
		return Fail(ClassInvalidRequest, "the provider's address is not valid")
	}
	req.Header = header
	header.Set("User-Agent", UserAgent)
	for name, values := range t.Header {
		if header[name] = values; values[0] == "" {
			delete(header, name)
		}
	}
	err = func() error {
		if t.Sign != nil {
			if err := t.Sign(req, data); err != nil {
				return err
			}
		}
		resp, err := c.HTTP.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode/100 != 2 {
			data, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // The status will do without it.
			return Classify(resp.StatusCode, resp.Header, data)
		}
		alive := &watchedReader{resp.Body, watch, t.Stall, time.Now().Add(maxStalls * t.Stall)}
		if err := read(resp.Header, http.MaxBytesReader(nil, io.NopCloser(alive), maxReply)); err != nil {
			return err
		}
		watch.Reset(drainWait)
		_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBody)
		return nil
	}()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e, ok := errors.AsType[*Error](err)
	switch {
	case errors.Is(context.Cause(watched), errStalled) && !ok:
		e = Fail(ClassUnavailable, fmt.Sprintf("the answer stalled for %v", t.Stall))
		e.Final = true
	case errors.As(err, new(*http.MaxBytesError)):
		e = overLimit("the reply", maxReply>>20, "MiB")
	case !ok:
		e = Fail(ClassUnavailable, "the connection failed: "+innermost(err).Error())
	}
	e.Detail, e.Code = redact(e.Detail, t, header), redact(e.Code, t, header)
	return e
}

// watchedReader restarts the stall timer on each read, but not after until.
type watchedReader struct {
	r     io.Reader
	watch *time.Timer
	stall time.Duration
	until time.Time
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if time.Now().Before(w.until) {
		w.watch.Reset(w.stall)
	}
	return w.r.Read(p)
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func bearer(h http.Header, key secret.Secret) {
	if !key.Empty() {
		h.Set("Authorization", "Bearer "+key.Reveal())
	}
}

// raw marshals a value that was decoded from JSON, which cannot fail.
func raw(v any) json.RawMessage { return ordered.Encode(v) }

func malformed(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Fail(ClassUnavailable, "the reply is not in the provider's format: "+err.Error())
}
