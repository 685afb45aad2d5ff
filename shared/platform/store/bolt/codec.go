package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"bancada/shared/platform/store"
)

// encodeKey leads with the partition's length, so that one partition is never a prefix of another.
func encodeKey(partition, sort string) []byte {
	k := make([]byte, 0, 2+len(partition)+len(sort))
	k = binary.BigEndian.AppendUint16(k, uint16(len(partition)))
	return append(append(k, partition...), sort...)
}

func decodeKey(t store.Table, k []byte) store.Key {
	end := 2 + int(binary.BigEndian.Uint16(k))
	return store.Key{Table: t, Partition: string(k[2:end]), Sort: string(k[end:])}
}

// A value is: the format (1 byte), the expiry in Unix seconds or 0 (8), the revision's
// length (1), the counters' length (4), the revision, the counters as JSON, the data.
const headerSize = 14

func encodeItem(item store.Item) ([]byte, error) {
	var counters []byte
	if len(item.Counters) > 0 {
		var err error
		if counters, err = json.Marshal(item.Counters, json.Deterministic(true)); err != nil {
			return nil, err
		}
	}
	v := make([]byte, headerSize, headerSize+len(item.Rev)+len(counters)+len(item.Data))
	v[0], v[9] = store.Format, byte(len(item.Rev))
	if !item.Expires.IsZero() {
		binary.BigEndian.PutUint64(v[1:], uint64(item.Expires.Unix()))
	}
	binary.BigEndian.PutUint32(v[10:], uint32(len(counters)))
	return append(append(append(v, item.Rev...), counters...), item.Data...), nil
}

// decodeItem copies what it returns: v is only valid inside its transaction.
func decodeItem(key store.Key, v []byte) (store.Item, error) {
	item := store.Item{Key: key}
	if len(v) < headerSize {
		return item, fmt.Errorf("item %q is damaged", key.Sort)
	}
	if err := store.CheckFormat(int(v[0])); err != nil {
		return item, err
	}
	revEnd := headerSize + int(v[9])
	countersEnd := revEnd + int(binary.BigEndian.Uint32(v[10:]))
	if countersEnd > len(v) {
		return item, fmt.Errorf("item %q is damaged", key.Sort)
	}
	item.Expires, item.Rev = expiry(v), string(v[headerSize:revEnd])
	if countersEnd < len(v) {
		item.Data = bytes.Clone(v[countersEnd:])
	}
	if revEnd < countersEnd {
		return item, json.Unmarshal(v[revEnd:countersEnd], &item.Counters)
	}
	return item, nil
}

func expiry(v []byte) time.Time {
	if len(v) < headerSize || binary.BigEndian.Uint64(v[1:]) == 0 {
		return time.Time{}
	}
	return time.Unix(int64(binary.BigEndian.Uint64(v[1:])), 0)
}
