// Package tempstore gives a test the embedded store, for what runs below the API.
package tempstore

import (
	"path/filepath"
	"testing"

	"bancada/shared/platform/store/bolt"
	"bancada/tests/testtools"
)

// Open returns an empty store that ends with the test. It does not wait for the disk.
func Open(t testing.TB) *bolt.Store {
	t.Helper()
	s, err := bolt.Open(filepath.Join(t.TempDir(), "db"))
	testtools.Must(t, err)
	s.DB().NoSync = true
	t.Cleanup(func() { s.Close() })
	return s
}
