package store

import (
	"crypto/rand"
	"time"

	"bancada/shared/base/shape"
)

// Action is what an [Op] does.
type Action int

// The actions, one for each constructor of Op.
const (
	PutItem Action = iota + 1
	DeleteItem
	CheckItem
	AddToItem
)

// Condition is what must hold for an [Op] to apply. An expired item counts as absent.
type Condition int

// The conditions, one for each If method of Op.
const (
	Always Condition = iota
	Absent
	Present
	AtRev
	UnderCeiling
)

// Op is one part of a write. Build it with Put, PutBytes, Delete, Check or Add;
// its fields are for adapters.
type Op struct {
	Action Action
	Key    Key
	Data   []byte
	// Rev is the revision that a put gives the item. It is known before the write, so
	// whoever is unsure of a write's outcome can read the item and see.
	Rev     string
	Deltas  map[string]int64
	Expires time.Time

	Condition Condition
	WantRev   string
	Counter   string
	Ceiling   int64

	err error
}

// Put replaces an item with v as JSON.
func Put(key Key, v any) Op {
	data, err := shape.Marshal(v) // HTML escapes would make markup six times as large.
	op := PutBytes(key, data)
	op.err = err
	return op
}

// PutBytes replaces an item with data.
func PutBytes(key Key, data []byte) Op {
	return Op{Action: PutItem, Key: key, Data: data, Rev: rand.Text()[:16]}
}

// Delete removes an item, if there is one.
func Delete(key Key) Op { return Op{Action: DeleteItem, Key: key} }

// Check changes nothing; give it a condition.
func Check(key Key) Op { return Op{Action: CheckItem, Key: key} }

// Add adds to an item's counters, which start at 0. DynamoDB would add to an expired
// item that it has not swept yet, so an expiring counter has its period in its key.
func Add(key Key, deltas map[string]int64) Op {
	return Op{Action: AddToItem, Key: key, Deltas: deltas}
}

// IfAbsent applies the op only when the key holds nothing.
func (o Op) IfAbsent() Op {
	o.Condition = Absent
	return o
}

// IfPresent applies the op only when the key holds something.
func (o Op) IfPresent() Op {
	o.Condition = Present
	return o
}

// IfRev applies the op only when the item is as it was read. The empty rev of a
// record that was not found means IfAbsent.
func (o Op) IfRev(rev string) Op {
	if rev == "" {
		return o.IfAbsent()
	}
	o.Condition, o.WantRev = AtRev, rev
	return o
}

// IfUnder applies an add only when the counter, before it, is less than ceiling.
func (o Op) IfUnder(counter string, ceiling int64) Op {
	o.Condition, o.Counter, o.Ceiling = UnderCeiling, counter, ceiling
	return o
}

// Until makes the item of a put or an add expire at t.
func (o Op) Until(t time.Time) Op {
	if !t.IsZero() {
		o.Expires = time.Unix(t.Add(time.Second-1).Unix(), 0)
	}
	return o
}
