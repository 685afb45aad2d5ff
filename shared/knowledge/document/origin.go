package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/knowledge/source"
	"bancada/shared/models/asset"
	"bancada/shared/platform/isolate"
	"bancada/shared/platform/store"
)

// newContent returns what replaces e's content at once, or nil, and notes a url that is to be
// fetched. A document's own text and url, sent back, change nothing.
func (w *write) newContent(ctx context.Context, e *Entry, d Definition, file *source.Source) (*source.Source, error) {
	now := &e.Value
	if d.Content != nil {
		if file != nil {
			return nil, fault.ValidationFailed.Field("content", "cannot come together with a file")
		}
		typed, err := source.FromText(*d.Content)
		if err != nil {
			return nil, err
		}
		if now.Content.Raw || now.Content.Digest != digest(typed.Data) {
			file = &typed
		}
	}
	moved := d.URL != "" && d.URL != now.URL
	switch {
	case moved && (file != nil || d.AssetID != ""):
		return nil, fault.ValidationFailed.Field("url", "cannot come together with content, a file or asset_id")
	case file != nil && d.AssetID != "":
		return nil, fault.ValidationFailed.Field("asset_id", "cannot come together with content or a file")
	case moved:
		if err := w.Guard.CheckURL(d.URL); err != nil {
			return nil, fault.ValidationFailed.Field("url", "%v", err)
		}
		now.URL, now.Fetch = d.URL, true
	case file == nil && d.AssetID == "":
		if now.Fetch && d.URL == "" {
			return nil, fault.ValidationFailed.Field("url", "cannot be removed while it is being fetched, unless new content takes its place")
		}
		now.URL = d.URL
	default:
		if now.URL, now.Fetch = "", false; file == nil {
			return w.copyAsset(ctx, e.Tenant, d.AssetID)
		}
	}
	return file, nil
}

func (w *write) copyAsset(ctx context.Context, tenant scope.TenantID, id string) (*source.Source, error) {
	a, err := w.Assets.Get(ctx, w.scope, id)
	if err != nil {
		return nil, err
	}
	// A copy of either would outlive the erasure of its owner.
	if a.Tenant != tenant && a.Tenant != scope.AccountWide || a.Value.UserID != "" {
		return nil, fault.ValidationFailed.Field("asset_id", "belongs to a user, or to a tenant that is not the document's")
	}
	if a.Value.Ready() && a.Value.Kind() != asset.Document {
		return nil, fault.ValidationFailed.Field("asset_id", "is %s, and not a document", a.Value.MIMEType)
	}
	data, err := w.Assets.Bytes(ctx, w.scope, a)
	if err != nil {
		return nil, err
	}
	file, err := source.FromFile(a.Value.Filename, a.Value.MIMEType, data)
	return &file, err
}

// defaultTitle leaves out an address's query, which may hold a token.
func defaultTitle(file *source.Source, address string) string {
	if file != nil {
		return file.Filename
	}
	u, _ := url.Parse(address) // The guard has parsed it.
	return fmt.Sprintf("%.300s", strings.TrimSuffix(u.Host+u.Path, "/"))
}

// Refresh has a document's url fetched again. Its text stays in searches until the new one has been read.
func (s *Store) Refresh(ctx context.Context, sc scope.Scope, id, ifMatch string) (View, error) {
	w := &write{Store: s, scope: sc}
	e, err := s.documents.Update(ctx, sc, id, ifMatch, func(e *Entry) ([]store.Op, error) {
		was := e.Value
		if was.URL == "" {
			return nil, fault.ValidationFailed.Field("url", "the document has none, so there is nothing to fetch")
		}
		e.Value.Fetch = true
		e.Value.leaveToJob(e.ID)
		return w.stage(ctx, *e, was)
	})
	return w.reply(ctx, e, err)
}

const (
	fetchTime    = time.Minute
	maxRedirects = 5
)

// fetch returns the file at an address. Whatever is wrong at the other end is an isolate.Refusal.
func (s *Store) fetch(ctx context.Context, address string) (source.Source, error) {
	timed, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	file, err := s.download(timed, address)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // Without the address, whose query may hold a token.
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return file, ctx.Err()
	case timed.Err() != nil:
		err = fmt.Errorf("it took more than the limit of %.0f seconds", fetchTime.Seconds())
	case errors.Is(err, fault.ValidationFailed), errors.Is(err, fault.PayloadTooLarge):
		err = errors.New(fault.From(err).Message)
	}
	return file, isolate.Refusal(source.Clean(fmt.Sprintf("the url could not be read: %.300s", err)))
}

func (s *Store) download(ctx context.Context, address string) (file source.Source, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return file, err
	}
	request.Header.Set("User-Agent", "Bancada")
	client := *s.Guard.Client()
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		if next.Header.Del("Referer"); len(before) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return s.Guard.CheckURL(next.URL.String())
	}
	reply, err := client.Do(request)
	if err != nil {
		return file, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return file, fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(reply.Body, asset.MaxBytes+1))
	if err != nil {
		return file, err
	} else if len(data) > asset.MaxBytes {
		return file, fmt.Errorf("it is over the limit of %d MiB", asset.MaxBytes>>20)
	}
	file, err = source.FromFile(filenameOf(reply), reply.Header.Get("Content-Type"), data)
	file.URL = reply.Request.URL.String()
	return file, err
}

// filenameOf gives a page none, since /docs/prices.md may well be a page that shows the file.
func filenameOf(reply *http.Response) string {
	_, disposition, _ := mime.ParseMediaType(reply.Header.Get("Content-Disposition"))
	name := disposition["filename"]
	if last := path.Base(reply.Request.URL.Path); name == "" && len(path.Ext(last)) > 1 && !strings.Contains(reply.Header.Get("Content-Type"), "html") {
		name = last
	}
	if len(name) > 255 {
		return ""
	}
	return strings.ToValidUTF8(name, "")
}
