package document

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"bancada/shared/base/fault"
	"bancada/shared/base/scope"
	"bancada/shared/base/shape"
	"bancada/shared/knowledge/source"
	"bancada/shared/platform/resource"
	"bancada/shared/platform/store"
)

// LabelDefinition is a folder or a tag as callers write it.
type LabelDefinition struct {
	Name   string  `json:"name" minLength:"1" maxLength:"128" doc:"Unique within its tenant."`
	Tenant *string `json:"tenant_external_id,omitempty"`
}

// Label is a stored folder or tag. They differ only in how many a document can have.
type Label struct {
	Name string `json:"name"`
	// Tenant is here for the claim: every tenant may have its own "FAQ".
	Tenant scope.TenantID `json:"tenant,omitempty"`
}

// LabelView is a folder or a tag as replies show it.
type LabelView struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Tenant    *string   `json:"tenant_external_id"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Rev       string    `json:"-"`
}

func showLabel(e resource.Entry[Label]) LabelView {
	return LabelView{e.ID, e.Value.Name, e.Tenant.Ptr(), e.CreatedAt, e.UpdatedAt, e.Rev}
}

// Labels keeps folders, or tags.
type Labels struct {
	labels resource.Collection[Label]
	inUse  fault.Code
}

func folders(s store.Store) Labels {
	return Labels{labelKind("folder", "fold", fault.FolderNotFound, fault.FolderNameConflict).In(s), fault.FolderNotEmpty}
}

func tags(s store.Store) Labels {
	return Labels{labelKind("tag", "tag", fault.TagNotFound, fault.TagNameConflict).In(s), fault.TagInUse}
}

func labelKind(name, prefix string, notFound, conflict fault.Code) resource.Kind[Label] {
	return resource.Kind[Label]{
		Name: name, Prefix: prefix, NotFound: notFound,
		Claims: func(l Label) []string { return []string{scope.Join(string(l.Tenant), l.Name)} },
		Conflict: func(l Label) *fault.Error {
			return conflict.New("a %s named %q already exists", name, l.Name).With(fault.Extras{Name: l.Name})
		},
	}
}

// labelGate is an item that lives as long as a label, and that each document rewrites as it
// joins. So a document cannot join a label that is being deleted.
func labelGate(sc scope.Scope, id string) store.Key {
	return store.Key{Table: store.Resources, Partition: sc.Directory("label gates"), Sort: scope.Join(id)}
}

func labelName(given string) (string, error) {
	name := strings.Join(strings.Fields(source.Clean(given)), " ")
	if name == "" {
		return "", fault.ValidationFailed.Field("name", "must not be blank")
	}
	return name, nil
}

// Create stores a new label.
func (l Labels) Create(ctx context.Context, sc scope.Scope, d LabelDefinition) (LabelView, error) {
	tenant, err := sc.Place(d.Tenant)
	if err != nil {
		return LabelView{}, err
	}
	name, err := labelName(d.Name)
	if err != nil {
		return LabelView{}, err
	}
	e := l.labels.New(ctx, tenant, Label{name, tenant})
	e, err = l.labels.Create(ctx, sc, e, store.Put(labelGate(sc, e.ID), struct{}{}))
	return showLabel(e), err
}

// Get returns one label.
func (l Labels) Get(ctx context.Context, sc scope.Scope, id string) (LabelView, error) {
	e, err := l.labels.Get(ctx, sc, id)
	return showLabel(e), err
}

// List returns a page of the labels whose names hold search, oldest first.
func (l Labels) List(ctx context.Context, sc scope.Scope, f resource.Filter, search string) (resource.List[LabelView], error) {
	page, err := l.labels.List(ctx, sc, f, resource.Listing[Label]{
		Size: resource.Medium, Match: func(e resource.Entry[Label]) bool { return resource.Matches(search, e.Value.Name) },
	})
	return resource.Map(page, showLabel), err
}

// Update renames a label.
func (l Labels) Update(ctx context.Context, sc scope.Scope, id, ifMatch string, patch shape.Patch[LabelDefinition]) (LabelView, error) {
	e, err := l.labels.Update(ctx, sc, id, ifMatch, func(e *resource.Entry[Label]) ([]store.Op, error) {
		d, err := patch.Apply(LabelDefinition{e.Value.Name, e.Tenant.Ptr()})
		if err == nil {
			err = resource.CheckTenant(e.Tenant, d.Tenant)
		}
		if err == nil {
			e.Value.Name, err = labelName(d.Name)
		}
		return nil, err
	})
	return showLabel(e), err
}

// Delete removes a label that no document has. Taking one off its documents would show
// them to every agent whose access excludes it.
func (l Labels) Delete(ctx context.Context, sc scope.Scope, id, ifMatch string) error {
	_, err := l.labels.Delete(ctx, sc, id, ifMatch, func(*resource.Entry[Label]) ([]store.Op, error) {
		before, err := l.labels.Store.Get(ctx, labelGate(sc, id))
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		for d, err := range Kind.In(l.labels.Store).All(ctx, sc, resource.Listing[Document]{Group: id}) {
			if err != nil {
				return nil, err
			}
			return nil, l.inUse.New("the %s still has documents, such as %q; move or delete them first", l.labels.Kind.Name, d.Value.Title).With(fault.Extras{ID: d.ID})
		}
		return []store.Op{store.Delete(labelGate(sc, id)).IfRev(before.Rev)}, nil
	})
	return err
}

// join checks the folder and tags that e has and was lacks, and returns the ops of joining them.
func (w *write) join(ctx context.Context, e Entry, was Document) ([]store.Op, error) {
	var ops []store.Op
	for _, field := range []struct {
		name     string
		labels   resource.Collection[Label]
		has, had []string
	}{
		{"folder_id", w.Folders.labels, []string{e.Value.FolderID}, []string{was.FolderID, ""}},
		{"tag_ids", w.Tags.labels, e.Value.TagIDs, was.TagIDs},
	} {
		added := slices.DeleteFunc(slices.Clone(field.has), func(id string) bool { return slices.Contains(field.had, id) })
		// A document sees what its tenant sees, whoever writes it.
		found, err := field.labels.Find(ctx, scope.Tenant(w.scope.AccountID(), e.Tenant), added...)
		if err != nil {
			return nil, err
		}
		for _, id := range added {
			if _, ok := found[id]; !ok {
				return nil, field.labels.Kind.NotFound.Field(field.name, "there is no %s %.100q, account-wide or of the document's tenant", field.labels.Kind.Name, id)
			}
			ops = append(ops, store.Put(labelGate(w.scope, id), struct{}{}).IfPresent())
		}
	}
	return ops, nil
}

// Names returns the names of the folders and tags, and the titles of the documents, that exist among ids.
func Names(ctx context.Context, s store.Store, sc scope.Scope, ids ...string) (map[string]string, error) {
	names := map[string]string{}
	documents, err := Kind.In(s).Find(ctx, sc, ids...)
	if err != nil {
		return nil, err
	}
	for id, e := range documents {
		names[id] = e.Value.Title
	}
	for _, kind := range []Labels{folders(s), tags(s)} {
		labels, err := kind.labels.Find(ctx, sc, ids...)
		if err != nil {
			return nil, err
		}
		for id, e := range labels {
			names[id] = e.Value.Name
		}
	}
	return names, nil
}
