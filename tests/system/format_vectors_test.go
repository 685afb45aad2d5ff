package system_test

import (
	"bytes"
	"os"
	"testing"

	"bancada/shared/models/llm/llmtest"
	"bancada/shared/wiring/embedded"
	"bancada/tests/apitest"
	"bancada/tests/rehearsal"
	"bancada/tests/testtools"
	"bancada/tests/testtools/fakeclock"
)

func TestAnIndexOfFormat1GainsVectors(t *testing.T) {
	s := newSurroundings(t)
	gains := func(d *apitest.Deployment, r recording) {
		const search = "/v1/knowledge/search?tenant_external_id=acme&q=" + private
		c := d.Operator.WithKey(r.Key)
		d.Operator.Patch("/v1/accounts/"+r.IDs["account_id"], M{"embedding_model": llmtest.Embedder}).Want(200)
		apitest.Eventually(d.Operator.T, "vectors", func() bool { return c.Get(search).Want(200).At("warnings") == nil })
		c.Get(search + "&mode=meaning").Has(M{"data": []M{{"document_id": r.IDs["document_id"]}}}).Lacks("warnings")
		c.Get(search + "&mode=words").Has([]byte(r.Replies[search]))
	}
	if apitest.Rehearsing() {
		stored, d := load[struct {
			Recording recording
			Dump      rehearsal.Dump
		}](t, "testdata/format1/tables.json"), apitest.New(t, s.options)
		d.AWS.Load(stored.Dump)
		gains(d, stored.Recording)
		return
	}
	fakeclock.Test(t, func(t *testing.T) {
		backup, err := os.ReadFile("testdata/format1/folder.tar.gz")
		testtools.Must(t, err)
		dir := t.TempDir()
		testtools.Must(t, embedded.Restore(bytes.NewReader(backup), dir))
		gains(apitest.SimulateIn(t, dir, s.options).Deployment, load[recording](t, "testdata/format1/folder.json"))
	})
}
