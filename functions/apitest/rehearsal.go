package apitest

import "testing"

func (d *Deployment) startRehearsal(t testing.TB, _ Options) (url string) {
	t.Helper()
	t.Fatal("the rehearsal is not wired in")
	return ""
}
