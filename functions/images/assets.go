package images

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"strings"
	"time"

	"bancada/shared/api/form"
	"bancada/shared/api/httpapi"
	"bancada/shared/base/fault"
	"bancada/shared/base/shape"
	"bancada/shared/models/asset"
	"bancada/shared/models/image"
	"bancada/shared/platform/resource"
	"bancada/shared/tenancy/account"
)

// Asset is an uploaded file or a generated image.
type Asset struct {
	ID           string     `json:"id"`
	URL          string     `json:"url" doc:"Needs no key, and lasts up to an hour. Read the resource again for a fresh one. Empty unless it is ready."`
	AssetID      string     `json:"asset_id"`
	MIMEType     string     `json:"mime_type"`
	ByteSize     int        `json:"byte_size"`
	Status       string     `json:"status" enum:"pending,ready,failed" doc:"An upload to a signed address is pending until the asset is next read by its id or attached."`
	Kind         asset.Kind `json:"kind,omitempty" enum:"image,audio,document"`
	Error        string     `json:"error,omitempty" doc:"Why it failed."`
	UploadURL    string     `json:"upload_url,omitempty" doc:"Only in the reply to byte_size. PUT exactly that many bytes here, with no key, within an hour."`
	Filename     *string    `json:"filename"`
	UserID       *string    `json:"user_id"`
	GenerationID *string    `json:"generation_id" doc:"null for an upload."`
	Tenant       *string    `json:"tenant_external_id"`
	CreatedAt    time.Time  `json:"created_at"`
	ExpiresAt    *time.Time `json:"expires_at" doc:"null for an image that stays until it is deleted."`
}

// AssetUpload is the JSON form of an upload. A multipart form has the same fields, with the bytes as they are.
type AssetUpload struct {
	File     []byte  `json:"file,omitempty" doc:"An image, audio or a document, in base64."`
	ByteSize int     `json:"byte_size,omitempty" minimum:"1" doc:"In place of file: asks for an upload_url for a file of this size, up to 50 MiB."`
	Filename string  `json:"filename,omitempty"`
	MIMEType string  `json:"mime_type,omitempty" doc:"Needed only for text whose filename does not say what it is."`
	UserID   *string `json:"user_id,omitempty" doc:"Only this user's messages can then attach it."`
	Tenant   *string `json:"tenant_external_id,omitempty"`
}

type uploadInput struct {
	Tenant   *string `query:"tenant_external_id" doc:"For a body that is the file itself."`
	UserID   *string `query:"user_id" doc:"For a body that is the file itself."`
	Filename string  `query:"filename" doc:"For a body that is the file itself."`
	Body     httpapi.Content[AssetUpload]
}

type assetInput struct {
	ID string `path:"asset_id"`
}

func (a api) showAsset(ctx context.Context, c account.Caller, stored asset.Asset) (Asset, error) {
	url, err := a.files.Link(ctx, c.Scope, httpapi.PublicURL(ctx), stored)
	f := stored.Value
	shown := Asset{
		ID: stored.ID, URL: url, AssetID: stored.ID, MIMEType: f.MIMEType, ByteSize: f.ByteSize, Status: "ready", Kind: f.Kind(), Error: f.Problem,
		Filename: shape.OrNull(f.Filename), UserID: shape.OrNull(f.UserID), Tenant: stored.Tenant.Ptr(), CreatedAt: stored.CreatedAt, ExpiresAt: shape.OrNull(f.ExpiresAt),
	}
	switch {
	case f.Pending:
		shown.Status = "pending"
	case f.Problem != "":
		shown.Status = "failed"
	case f.Generation != nil:
		shown.GenerationID = new(image.GenerationID(stored.ID))
	}
	return shown, err
}

func (a api) upload(ctx context.Context, c account.Caller, in uploadInput) (Asset, error) {
	given, err := in.fields()
	if err != nil {
		return Asset{}, err
	}
	u := asset.Upload{UserID: *cmp.Or(given.UserID, new("")), Filename: given.Filename, MediaType: given.MIMEType, Data: given.File}
	if t := c.Token; t != nil {
		if u.UserID = cmp.Or(u.UserID, t.UserID); u.UserID != t.UserID {
			return Asset{}, fault.PermissionDenied.Field("user_id", "a user token uploads only for its own user")
		}
	}
	if u.Tenant, err = c.Scope.Place(given.Tenant); err != nil {
		return Asset{}, err
	}
	var stored asset.Asset
	var uploadURL string
	if given.ByteSize > 0 {
		stored, uploadURL, err = a.files.Expect(ctx, c.Scope, httpapi.PublicURL(ctx), u, given.ByteSize)
	} else {
		stored, err = a.files.Put(ctx, c.Scope, u)
	}
	if err != nil {
		return Asset{}, err
	}
	shown, err := a.showAsset(ctx, c, stored)
	shown.UploadURL = uploadURL
	return shown, err
}

// fields joins what the query and the body say.
func (in uploadInput) fields() (AssetUpload, error) {
	u, err := readUpload(in.Body)
	differ := func(a, b *string) bool { return a != nil && b != nil && *a != *b }
	switch user := cmp.Or(u.UserID, in.UserID); {
	case err != nil:
		return u, err
	case differ(u.Tenant, in.Tenant):
		return u, fault.TenantMismatch.Field("tenant_external_id", "the query and the body name different tenants")
	case differ(u.UserID, in.UserID):
		return u, fault.ValidationFailed.Field("user_id", "the query and the body name different users")
	case user != nil && (*user == "" || strings.TrimSpace(*user) != *user): // An empty one would give the file to every user.
		return u, fault.ValidationFailed.Field("user_id", "must not be empty, or have surrounding spaces")
	case (u.File == nil) == (u.ByteSize == 0):
		return u, fault.ValidationFailed.Field("file", "is required; give either file or byte_size")
	}
	u.Tenant, u.UserID, u.Filename = cmp.Or(u.Tenant, in.Tenant), cmp.Or(u.UserID, in.UserID), cmp.Or(u.Filename, in.Filename)
	return u, nil
}

func readUpload(body httpapi.Content[AssetUpload]) (AssetUpload, error) {
	if body.MediaType == "application/json" {
		return body.JSON()
	}
	if body.MediaType != form.MediaType {
		return AssetUpload{File: body.Data, MIMEType: mime.FormatMediaType(body.MediaType, body.Params)}, nil
	}
	var upload AssetUpload
	for field, err := range form.Fields(body.Data, body.Params["boundary"]) {
		switch {
		case err != nil:
			return upload, err
		case field.Name == "tenant_external_id" && upload.Tenant != nil, field.Name == "user_id" && upload.UserID != nil:
			return upload, fault.ValidationFailed.Field(field.Name, "is given twice")
		case field.Name == "tenant_external_id":
			upload.Tenant = new(string(field.Data))
		case field.Name == "user_id":
			upload.UserID = new(string(field.Data))
		case field.Name != "file":
			return upload, fault.ValidationFailed.Field(fmt.Sprintf("%.100s", field.Name), "is not a field of this request; the file goes in file")
		case upload.File != nil:
			return upload, fault.ValidationFailed.Field("file", "takes one file; upload each in a request of its own")
		default:
			upload.File, upload.Filename, upload.MIMEType = field.Data, strings.ToValidUTF8(field.Filename, "\ufffd"), field.ContentType
		}
	}
	return upload, nil
}

func (a api) asset(ctx context.Context, c account.Caller, in assetInput) (Asset, error) {
	stored, err := a.files.Get(ctx, c.Scope, in.ID)
	if err != nil {
		return Asset{}, err
	}
	return a.showAsset(ctx, c, stored)
}

func (a api) assets(ctx context.Context, c account.Caller, in struct {
	resource.Filter
	UserID *string `query:"user_id" minLength:"1" doc:"Only this user's."`
}) (resource.List[Asset], error) {
	group := asset.All
	if in.UserID != nil {
		group = asset.OfUser(*in.UserID)
	}
	page, err := a.files.List(ctx, c.Scope, in.Filter, group)
	if err != nil {
		return resource.List[Asset]{}, err
	}
	return showPage(ctx, c, page, a.showAsset)
}

func (a api) delete(ctx context.Context, c account.Caller, in assetInput) (httpapi.NoContent, error) {
	return httpapi.NoContent{}, a.files.Delete(ctx, c.Scope, in.ID)
}
