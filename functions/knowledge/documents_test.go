package knowledge_test

import (
	"net/http"
	"strings"
	"testing"

	"bancada/tests/apitest"
)

func TestADocumentsLife(t *testing.T) {
	t.Parallel()
	d := apitest.New(t)
	folder, tag := d.Post(folders, M{"name": "Policies"}).Want(201).ID(), d.Post(tags, M{"name": "public"}).Want(201).ID()
	created := d.Post(documents, M{"title": "Shipping", "content": "Parcels leave on Mondays.", "folder_id": folder, "tag_ids": []string{tag, tag}}).Want(201).Has(M{
		"title": "Shipping", "status": "ready", "error": nil, "format": "text", "filename": nil, "byte_size": 25, "chunk_count": 1, "language": nil,
		"folder_id": folder, "tag_ids": []string{tag}, "tenant_external_id": nil, "content": "Parcels leave on Mondays.",
	})
	id, etag := created.ID(), created.Header.Get("ETag")
	path := documents + "/" + id
	search(d.Client, "when does a parcel leave?").Has(M{"data": []M{{"document_id": id, "title": "Shipping", "text": "Parcels leave on Mondays."}}})

	read := d.Get(path).Want(200).Has(created.Body)
	if echoed := d.Patch(path, read.Body).Want(200).Has(created.Body); echoed.Header.Get("ETag") != etag {
		t.Error("sending the reply back changed the document")
	}

	d.WithHeader("If-Match", etag).Patch(path, M{"title": "Dispatch", "folder_id": nil}).Want(200).
		Has(M{"title": "Dispatch", "folder_id": nil, "tag_ids": []string{tag}, "content": "Parcels leave on Mondays."})
	finds(d.Client, search(d.Client, "dispatch"), "Dispatch")
	finds(d.Client, search(d.Client, "shipping"))
	d.WithHeader("If-Match", etag).Patch(path, M{"content": "Lost."}).Fails(412, "PRECONDITION_FAILED")

	send(d.Client, http.MethodPatch, path, file{"new.md", "", []byte("Crates leave on Fridays.")}).Want(200).
		Has(M{"title": "Dispatch", "filename": "new.md", "format": "markdown", "status": "ready"})
	finds(d.Client, search(d.Client, "parcel"))
	finds(d.Client, search(d.Client, "crate"), "Dispatch")

	d.Delete(path).Want(204)
	d.Get(path).Fails(404, "DOCUMENT_NOT_FOUND")
	search(d.Client, "crate").Has(`{"data":[]}`)
}

func TestBadRequestsNameTheFieldAndChangeNothing(t *testing.T) {
	t.Parallel()
	d := apitest.New(t)
	path := documents + "/" + add(d.Client, "Kept", "The text stays.")
	text := file{"a.txt", "text/plain", []byte("text")}
	for _, c := range []struct {
		param  string
		status int
		reply  apitest.Reply
	}{
		{"content", 400, d.Post(documents, M{"title": "T"})},
		{"title", 400, d.Post(documents, M{"content": "text"})},
		{"title", 400, d.Patch(path, M{"title": " \n"})},
		{"content", 400, d.Patch(path, M{"content": " \ufeff\n"})},
		{"language", 400, d.Patch(path, M{"content": "new", "language": "not a tag"})},
		{"folder_id", 404, d.Patch(path, M{"content": "new", "folder_id": "fold_none"})},
		{"tag_ids", 404, d.Patch(path, M{"tag_ids": []string{"tag_none"}})},
		{"tenant_external_id", 409, d.Patch(path, M{"tenant_external_id": "acme"})},
		{"content", 400, upload(d.Client, text, "content", "also text")},
		{"folder", 400, upload(d.Client, text, "folder", "misspelt")},
		{"title", 400, upload(d.Client, text, "title", "one", "title", "two")},
		{"file", 400, send(d.Client, http.MethodPatch, path, file{"a.txt", "text/plain", nil})},
		{"q", 400, search(d.Client, "")},
		{"limit", 400, search(d.Client, "text", "limit=101")},
		{"agent_id", 400, search(d.Client, "text", "agent_id=")},
	} {
		c.reply.Want(c.status).Has(M{"error": M{"param": c.param}})
	}
	// A form that ends between its parts would lose its tenant, and make a document for all of them.
	const start = "--b\r\nContent-Disposition: form-data; name=file; filename=a.txt\r\n\r\n"
	for _, cut := range []string{start + "cut sh", start + "whole\r\n--b\r\n", start + "whole\r\n--b\r\nContent-Disposition: form-data; name=tenant_ext"} {
		d.WithHeader("Content-Type", "multipart/form-data; boundary=b").Post(documents, cut).Fails(400, "VALIDATION_FAILED")
	}
	d.Get(documents).Has(`{"data":[{"title":"Kept"}]}`)
	d.Get(path).Has(M{"content": "The text stays."})
}

func TestListsFilterAndLeaveTheTextOut(t *testing.T) {
	t.Parallel()
	d := apitest.New(t)
	folder, tag := d.Post(folders, M{"name": "F"}).ID(), d.Post(tags, M{"name": "T"}).ID()
	add(d.Client, "Devolução", "secret words", "folder_id", folder)
	upload(d.Client, file{"frete.txt", "text/plain", []byte("secret words")}, "folder_id", folder, "tag_ids", tag, "tenant_external_id", "acme").Want(201)
	add(d.Client, "Loose", "secret words")
	for query, want := range map[string]string{
		"":                                       "Loose frete.txt Devolução",
		"folder_id=" + folder:                    "frete.txt Devolução",
		"folder_id=" + folder + "&tag_id=" + tag: "frete.txt",
		"tenant_external_id=acme":                "frete.txt",
		"search=DEVOLUCAO":                       "Devolução",
		"status=failed":                          "",
	} {
		if got := strings.Join(d.Get(documents+"?"+query).Want(200).Lacks("secret").Each("data", "title"), " "); got != want {
			t.Errorf("?%s lists %q, want %q", query, got, want)
		}
	}
}

func TestFoldersAndTags(t *testing.T) {
	t.Parallel()
	d := apitest.New(t)
	for _, c := range []struct{ all, code, inUse, field string }{{folders, "FOLDER", "FOLDER_NOT_EMPTY", "folder_id"}, {tags, "TAG", "TAG_IN_USE", "tag_ids"}} {
		id := d.Post(c.all, M{"name": "FAQ"}).Want(201).Has(M{"name": "FAQ", "tenant_external_id": nil}).ID()
		one := c.all + "/" + id
		d.Post(c.all, M{"name": " FAQ "}).Fails(409, c.code+"_NAME_CONFLICT").Has(M{"id": id})
		d.Post(c.all, M{"name": "FAQ", "tenant_external_id": "acme"}).Want(201)
		d.Patch(one, M{"name": "Help"}).Want(200).Has(M{"name": "Help"})
		d.Get(c.all + "?search=help").Has(M{"data": []M{{"id": id}}})

		doc := upload(d.Client, file{"a.txt", "", []byte("text")}, c.field, id, "tenant_external_id", "acme").Want(201).ID()
		d.Delete(one).Fails(409, c.inUse).Has(M{"id": doc})
		d.Patch(documents+"/"+doc, M{c.field: nil}).Want(200)
		d.Delete(one).Want(204)
		d.Get(one).Fails(404, c.code+"_NOT_FOUND")
	}
}

func TestARepeatedUploadMakesOneDocument(t *testing.T) {
	t.Parallel()
	d := apitest.New(t)
	once, f := d.WithHeader("Idempotency-Key", "k"), file{"a.html", "", []byte("<p>text")}
	id := upload(once, f).Want(201).ID()
	upload(once, f).Want(201).Has(M{"id": id})
	settled(d.Client, id).Has(M{"status": "ready", "content": "text"})
	d.Get(documents).Has(M{"data": []M{{"id": id}}})
}
