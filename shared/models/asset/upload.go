package asset

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"bancada/shared/base/fault"
	"bancada/shared/base/ids"
	"bancada/shared/base/scope"
	"bancada/shared/platform/blob"
	"bancada/shared/platform/store"
)

// Upload is a file as a caller gives it.
type Upload struct {
	Tenant           scope.TenantID
	UserID, Filename string
	// MediaType is what the caller says. It counts only for text, which has no signature.
	MediaType string
	Data      []byte
	// Attachment means that the file came inside a message, which may bring several.
	Attachment bool
}

const maxName = 255

func (st *Store) begin(ctx context.Context, u Upload, size int) (Asset, error) {
	for _, field := range [][2]string{{"filename", u.Filename}, {"user_id", u.UserID}, {"mime_type", u.MediaType}} {
		if text := field[1]; !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || utf8.RuneCountInString(text) > maxName {
			return Asset{}, fault.ValidationFailed.Field(field[0], "must be text of at most %d characters, with no control characters", maxName)
		}
	}
	switch {
	case size == 0:
		return Asset{}, fault.ValidationFailed.Field("file", "is empty")
	case size > MaxBytes:
		return Asset{}, fault.PayloadTooLarge.Field("file", "is over the limit of %d MiB", MaxBytes>>20)
	case u.Attachment:
		ctx = ids.Spent(ctx)
	}
	a := st.New(ctx, u.Tenant)
	a.Value = File{MIMEType: u.MediaType, ByteSize: size, Filename: u.Filename, UserID: u.UserID, ExpiresAt: a.CreatedAt.Add(st.retention)}
	return a, nil
}

// Put checks a file and stores it for the retention of runs. A picture that belongs to no
// user or message may be a reference for drawing, and stays until it is deleted.
func (st *Store) Put(ctx context.Context, s scope.Scope, u Upload) (Asset, error) {
	a, err := st.begin(ctx, u, len(u.Data))
	if err == nil {
		a, err = st.accept(ctx, s, a, u.Data, u.UserID == "" && !u.Attachment)
	}
	if err != nil {
		return a, err
	}
	return st.Save(ctx, s, a)
}

// accept stores the bytes of a, if they pass, and returns it with their true type.
func (st *Store) accept(ctx context.Context, s scope.Scope, a Asset, data []byte, picturesStay bool) (_ Asset, err error) {
	a.Value.Pending = false
	if a.Value.MIMEType, err = identify(data, a.Value.Filename, a.Value.MIMEType); err != nil {
		return a, err
	}
	switch {
	case a.Value.Kind() != Image:
	case picturesStay:
		a.Value = File{MIMEType: a.Value.MIMEType, ByteSize: len(data), Filename: a.Value.Filename}
		err = checkPixels(data)
	default:
		_, err = st.saveForModel(ctx, s, a, data)
	}
	if err != nil {
		return a, err
	}
	return a, st.SaveBytes(ctx, s, a, data)
}

// Expect stores an asset whose file is too large for a request, and returns the address
// to PUT exactly size bytes to. They are checked when the asset is next read.
func (st *Store) Expect(ctx context.Context, s scope.Scope, publicURL string, u Upload, size int) (a Asset, uploadURL string, err error) {
	if a, err = st.begin(ctx, u, size); err != nil {
		return a, "", err
	}
	a.Value.Pending = true
	if a, err = st.Save(ctx, s, a); err != nil {
		return a, "", err
	}
	uploadURL, err = st.blobs.SignedUploadURL(ctx, publicURL, blobKey(s, a, incoming), size, LinkLife)
	return a, uploadURL, err
}

// checkUpload copies what it has checked to another key, since the address can be written to again.
func (st *Store) checkUpload(ctx context.Context, s scope.Scope, a Asset) (Asset, error) {
	if err := st.checking.Acquire(ctx, int64(a.Value.ByteSize)); err != nil {
		return a, err
	}
	defer st.checking.Release(int64(a.Value.ByteSize))
	data, err := st.blobs.Get(ctx, blobKey(s, a, incoming))
	if errors.Is(err, blob.ErrNotFound) {
		return st.owned(ctx, s, a.ID) // It has not arrived, or another request has just checked it.
	} else if err != nil {
		return a, err
	}
	done, err := st.accept(ctx, s, a, data, false)
	if errors.Is(err, fault.ValidationFailed) {
		done.Value.Problem = fault.From(err).Message
	} else if err != nil {
		return a, err
	}
	a, err = st.assets.Update(ctx, s, a.ID, "", func(stored *Asset) ([]store.Op, error) {
		if stored.Value.Pending {
			stored.Value = done.Value
		}
		return nil, nil
	})
	if err != nil {
		return a, err
	}
	_ = st.blobs.Delete(ctx, blobKey(s, a, incoming)) // Failing that, it expires.
	return a, nil
}
