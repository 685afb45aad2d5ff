package webhook

import (
	"errors"
	"strings"
	"testing"

	"bancada/shared/platform/store"
	"bancada/shared/platform/workflow"
	"bancada/tests/testtools/tempstore"
)

func TestTextFitsAnItemHoweverItIsEscaped(t *testing.T) {
	for _, letter := range []string{"a", "é", "\x01", `"`} {
		text := Text(strings.Repeat(letter, 400<<10))
		if op := store.Put(store.Key{}, Data{Content: &text}); len(op.Data) > store.MaxData || !strings.Contains(text, "[cut to fit") {
			t.Errorf("a text of %q takes %d bytes", letter, len(op.Data))
		}
	}
}

func TestAMessageWhoseJobIsGivenUpIsKeptAsAbandoned(t *testing.T) {
	db := tempstore.Open(t)
	job := workflow.Job{Account: "acc_1", ID: "msg_1"}
	err := db.Write(t.Context(), store.Put(key(job.Scope(), job.ID), delivery{Delivery: Delivery{Status: Retrying}}))
	err = errors.Join(err, courier{store: db}.giveUp(t.Context(), job, "it kept crashing"))
	got, readErr := store.Read[delivery](t.Context(), db, key(job.Scope(), job.ID))
	if err != nil || readErr != nil || got.Value.Status != Abandoned || got.Value.LastError != "it kept crashing" {
		t.Errorf("got %+v, %v, %v", got.Value, err, readErr)
	}
}
