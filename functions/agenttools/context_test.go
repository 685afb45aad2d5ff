package agenttools_test

import (
	"testing"

	"bancada/shared/tool/tooltest"
	"bancada/tests/apitest"
	"bancada/tests/testtools"
)

func TestContextValuesAreEscapedAndNeverExpanded(t *testing.T) {
	d, shop := apitest.New(t), tooltest.New(t, nil)
	d.Put("/v1/tool-secrets", M{"name": "K", "value": "token-da-loja"}).Want(200)
	draft := M{
		"url": shop.URL + "/p/${context:patient}?q=${context:patient}", "headers": M{"X-Plan": "plan ${context:plan}"},
		"body": M{"plan": "${context:plan}", "who": "${context:patient}"},
	}
	try := func(context M) apitest.Reply {
		return d.Post("/v1/tools/test-draft", with(draft, M{"context": context}))
	}

	try(M{"patient": `a/b&"${secret:K}`, "plan": int64(9007199254740993)}).Want(200).Has(`{"ok":true}`).Lacks("PLACEHOLDER_UNKNOWN")
	got := shop.One()
	testtools.Contains(t, got.Target, "/p/a%2Fb&%22$%7Bsecret:K%7D?q=a%2Fb%26%22%24%7Bsecret%3AK%7D")
	testtools.Contains(t, got.Header.Get("X-Plan"), "plan 9007199254740993")
	testtools.Contains(t, got.Body, `"plan":9007199254740993`, `"who":"a/b&\"${secret:K}"`)

	for says, context := range map[string]M{"${context:plan}": {"patient": "a"}, `".."`: {"patient": "..", "plan": 1}, "line break": {"patient": "a", "plan": "a\nb"}} {
		testtools.Contains(t, try(context).Want(200).Str("error.message"), says, "was not sent")
	}
	try(M{"patient": true}).Fails(400, "VALIDATION_FAILED")
	d.Post("/v1/tools", M{"name": "http_a", "url": shop.URL + "/${context:a b}"}).Fails(400, "VALIDATION_FAILED")
	shop.Take(0)
}
