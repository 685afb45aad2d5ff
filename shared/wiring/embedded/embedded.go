// Package embedded fills the ports from one data folder, for `bancada serve`.
package embedded

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"bancada/shared/base/sleep"
	"bancada/shared/platform"
	"bancada/shared/platform/blob/files"
	"bancada/shared/platform/config"
	"bancada/shared/platform/secret"
	"bancada/shared/platform/secret/sealed/sealedfile"
	"bancada/shared/platform/store/bolt"
)

// What a data folder holds.
const (
	DatabaseFile  = "bancada.db"
	BlobsFolder   = "blobs"
	MasterKeyFile = "master.key"
)

// maxHold is the longest that a tool's connection is held.
const maxHold = time.Hour

// Folder is an open data folder. Its Ports lack only a Workflow.
type Folder struct {
	platform.Ports
	DB    *bolt.Store
	Files *files.Store
	// NewOwnerKey and NewOperatorKey are set by the Welcome that made them, and by no other.
	NewOwnerKey, NewOperatorKey secret.Secret

	dir         string
	deployment  deployment
	operatorKey secret.Secret
}

// Open opens a data folder, or makes one.
func Open(ctx context.Context, dir string, getenv func(string) string) (*Folder, error) {
	cfg, err := loadConfig(getenv)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	db, err := bolt.Open(filepath.Join(dir, DatabaseFile))
	if err != nil {
		return nil, err
	}
	f := &Folder{Ports: platform.Ports{Config: cfg, Store: db, Platform: environment(getenv)}, DB: db, dir: dir}
	f.operatorKey, f.OperatorKey = secret.New(getenv("BANCADA_OPERATOR_KEY")), f.operatorHash
	if err := f.fill(ctx, dir, getenv); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return f, nil
}

func (f *Folder) fill(ctx context.Context, dir string, getenv func(string) string) (err error) {
	if err := f.unlock(ctx, dir, getenv); err != nil {
		return err
	}
	if f.Values, err = sealedfile.New(f.DB.DB(), f.Root); err != nil {
		return err
	}
	f.Files, err = files.New(ctx, filepath.Join(dir, BlobsFolder), f.Root)
	f.Blobs = f.Files
	return err
}

// Close closes the database.
func (f *Folder) Close() error { return f.DB.Close() }

// Sweep frees the space of what has expired, once an hour, until ctx is done.
func (f *Folder) Sweep(ctx context.Context) {
	for wait := time.Minute; sleep.For(ctx, wait) == nil; wait = time.Hour {
		// A run can wait a week for a callback after its first blob is written.
		cutoff := time.Now().Add(-f.Config.Retention - 8*24*time.Hour)
		if err := errors.Join(f.DB.Sweep(ctx), f.Files.Sweep(cutoff)); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "expired data was not removed", "error", err)
		}
	}
}

func loadConfig(getenv func(string) string) (config.Config, error) {
	var file []byte
	if path := getenv("BANCADA_CONFIG"); path != "" {
		var err error
		if file, err = os.ReadFile(path); err != nil {
			return config.Config{}, fmt.Errorf("BANCADA_CONFIG: %w", err)
		}
	}
	return config.Load(getenv, file, maxHold)
}

// environment implements secret.Platform.
type environment func(string) string

func (getenv environment) Key(_ context.Context, name string) (secret.Secret, string, error) {
	if getenv(name) == "" {
		return secret.Secret{}, "", nil
	}
	sum := sha256.Sum256([]byte(getenv(name)))
	return secret.New(getenv(name)), fmt.Sprintf("%x", sum[:8]), nil
}

func (getenv environment) Version(ctx context.Context, name string) (string, error) {
	_, version, err := getenv.Key(ctx, name)
	return version, err
}
