// Package files is the embedded adapter of the blob port: one file for each blob.
package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/secret"
)

const (
	kept     = "kept"
	expiring = "expiring"
	partial  = "partial"
)

// Store implements blob.Store. A file is the content type, a line feed, and the data.
type Store struct {
	dir     string
	linkKey []byte
	// deleting is shared by removals, and held whole by Hold.
	deleting sync.RWMutex
}

// New keeps blobs under dir, and signs links with a key derived from root.
func New(ctx context.Context, dir string, root secret.Root) (*Store, error) {
	key, err := root.Derive(ctx, "blob links")
	// What is in partial was never acknowledged.
	err = errors.Join(err, os.RemoveAll(filepath.Join(dir, partial)))
	for _, sub := range []string{kept, expiring, partial} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, sub), 0o700))
	}
	return &Store{dir: dir, linkKey: key}, err
}

// path names a file by its key's hash: keys can be longer than file names, and differ only in case.
func (s *Store) path(key string) string {
	sub := kept
	if strings.HasPrefix(key, blob.Expiring) {
		sub = expiring
	}
	return filepath.Join(s.dir, sub, ids.Digest(key, 32))
}

// Put implements blob.Store.
func (s *Store) Put(_ context.Context, key string, data []byte, contentType string) error {
	return s.write(key, bytes.NewReader(data), contentType)
}

func (s *Store) write(key string, data io.Reader, contentType string) error {
	temp, path := filepath.Join(s.dir, partial, rand.Text()), s.path(key)
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return unavailable(err)
	}
	_, headErr := f.WriteString(strings.ReplaceAll(contentType, "\n", " ") + "\n")
	_, err = io.Copy(f, data)
	if err = errors.Join(headErr, err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return unavailable(errors.Join(err, os.Remove(temp)))
	}
	return unavailable(syncDir(filepath.Dir(path)))
}

// syncDir makes a rename durable. Windows cannot sync a folder, and journals renames itself.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Get implements blob.Store.
func (s *Store) Get(_ context.Context, key string) ([]byte, error) {
	file, err := os.ReadFile(s.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, blob.ErrNotFound
	}
	_, data, _ := bytes.Cut(file, []byte("\n"))
	return data, unavailable(err)
}

// Delete implements blob.Store.
func (s *Store) Delete(_ context.Context, key string) error {
	return unavailable(s.remove(s.path(key)))
}

// Sweep removes the expiring blobs that were written before cutoff.
func (s *Store) Sweep(cutoff time.Time) error {
	dir := filepath.Join(s.dir, expiring)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, s.remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Hold keeps every blob from being removed until release is called, so that a backup finds all that its records name.
func (s *Store) Hold() (release func()) {
	s.deleting.Lock()
	return s.deleting.Unlock
}

// Folders returns the subfolders that hold whole blobs.
func Folders() []string { return []string{kept, expiring} }

func (s *Store) remove(path string) error {
	s.deleting.RLock()
	defer s.deleting.RUnlock()
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fault.ServiceUnavailable.New("file storage failed; try again").Because(err)
}
