package channel

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"bancada/shared/base/scope"
	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/shared/tenancy/account"
)

// The timers. Each is started for one message, and works through that message's queue.
const (
	ReceiveKind workflow.Kind = "channel_in"
	SendKind    workflow.Kind = "channel_out"
)

const (
	// claimTime is how long a message is left to the worker that has it.
	claimTime = callTime + 5*time.Second
	// shift is how long one step goes on through a queue.
	shift = time.Minute
)

// Heard is a person's message, for the inbox.
type Heard struct {
	AgentID, ConversationID, UserID, Text, PublicURL string
	// Data is nil unless the message has a file.
	Data                []byte
	MediaType, Filename string
}

// Worker moves messages between the messengers and the inbox.
type Worker struct {
	*Service
	hear  func(context.Context, account.Caller, Heard) error
	split func(markdown string, s Style) []Piece
	// fetching bounds the files that are in memory at once.
	fetching *semaphore.Weighted
}

// NewWorker takes what only the worker links. hear queues a message, once for each id that
// its context reserves. split writes an answer in a messenger's markup, alike each time.
func NewWorker(sv *Service, hear func(context.Context, account.Caller, Heard) error, split func(string, Style) []Piece) *Worker {
	return &Worker{sv, hear, split, semaphore.NewWeighted(4)}
}

// ReceiveHandler does the timers of kind [ReceiveKind].
func (w *Worker) ReceiveHandler() workflow.Handler {
	return workflow.Handler{CountsOwnCrashes: true, Step: func(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
		id := strings.Split(job.ID, "/") // The line, and the message's hash.
		if _, err := w.Journal.Store.Get(ctx, messageKey(job.Scope(), id[1], "seen")); errors.Is(err, store.ErrNotFound) {
			return workflow.Unwritten(job), nil
		} else if err != nil {
			return workflow.Plan{}, err
		}
		return drain(ctx, w.Journal.Store, job.Scope(), id[0], "in", w.receive)
	}}
}

// SendHandler does the timers of kind [SendKind].
func (w *Worker) SendHandler() workflow.Handler {
	return workflow.Handler{CountsOwnCrashes: true, Step: func(ctx context.Context, job workflow.Job) (workflow.Plan, error) {
		id := strings.Split(job.ID, "/") // The line, the conversation, the delivery, and its round.
		round, _ := strconv.Atoi(id[3])
		own, err := w.outgoing(ctx, job.Scope(), ref{id[1], id[2]})
		if errors.Is(err, store.ErrNotFound) || err == nil && own.Round < round {
			return workflow.Unwritten(job), nil
		} else if err != nil {
			return workflow.Plan{}, err
		}
		return drain(ctx, w.Journal.Store, job.Scope(), id[0], "out", w.send)
	}}
}

// drain works on the first item of a queue until there is none. work returns the time until which
// that item must be left alone, if it must. Whoever has the item goes on to those behind it, so a
// timer that waits is only there in case that worker dies.
func drain[T any](ctx context.Context, db store.Store, s scope.Scope, line, queue string,
	work func(context.Context, scope.Scope, store.Record[T]) (time.Time, error),
) (workflow.Plan, error) {
	q := under(lineKey(s, line, queue, ""))
	q.Limit = 1
	for began := time.Now(); time.Since(began) < shift; {
		var first *store.Item
		for item, err := range store.All(ctx, db, q) {
			if err != nil {
				return workflow.Plan{}, err
			}
			first = &item
			break
		}
		if first == nil {
			return workflow.Plan{Done: true}, nil
		}
		record, err := store.Decode[T](*first)
		var until time.Time
		if err == nil {
			until, err = work(ctx, s, record)
		}
		if !errors.Is(err, store.ErrConflict) && (err != nil || !until.IsZero()) {
			return workflow.Plan{Until: until}, err
		}
	}
	return workflow.Plan{}, nil
}

// afterwards returns a context for writing down what a call did, also at a shutdown.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}
