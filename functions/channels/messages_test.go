package channels_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bancada/shared/models/llm/llmtest"
	"bancada/shared/run/channel/channeltest"
	"bancada/shared/run/webhook"
	"bancada/shared/tool/tooltest"
	"bancada/tests/testtools"
)

const (
	cannotRead = "não consigo ler"
	cannotOpen = "não consegui abrir"
)

func TestEveryRecordedPayload(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testtools.Data(t, "channels"), "*", "*.json"))
	if err != nil {
		t.Fatal(err)
	}
	// Each has what its conversation records of it, and a part of the answer. Reports have neither.
	type outcome struct{ heard, file, answer string }
	wanted := map[string]outcome{
		"telegram/text":                     {"aaaaaaaaaa", "", "Re: aaaaaaaaaa"},
		"telegram/photo":                    {"asdasdasdasdasdasd", "image/png", "Re: "},
		"telegram/voice":                    {"", "audio/ogg", spokenWords},
		"telegram/document":                 {"", "application/pdf", "Re: "},
		"telegram/callback-query":           {"> This is a test\n\n[button] thedata", "", "thedata"},
		"telegram/edited-message":           {"> This message\n\n[Edited an earlier message]\nEditing this message", "", "Editing"},
		"whatsapp/text":                     {"Body Text", "", "Re: Body Text"},
		"whatsapp/text-no-phone":            {"Hello from a username user", "", "Re: Hello"},
		"whatsapp/image":                    {"", "image/png", "Re:"},
		"whatsapp/voice":                    {"", "audio/ogg", spokenWords},
		"whatsapp/document":                 {"caption", "application/pdf", "Re: "},
		"whatsapp/location":                 {"[Location: 37.4611978, -122.2164385] Facebook HQ 1 Hacker Way, Menlo Park, CA 94025", "", "Facebook HQ"},
		"whatsapp/button-reply":             {"title", "", "Re: title"},
		"whatsapp/reaction":                 {"😮", "", ""},
		"whatsapp/unsupported":              {"[unsupported]", "", cannotRead},
		"whatsapp/interactive-without-body": {"[interactive]", "", cannotRead},
		"whatsapp/status-sent":              {},
		"whatsapp/status-failed":            {},
		"whatsapp/user-id-update":           {},
	}
	equal(t, len(files), len(wanted))
	simulate(t, nil, func(f *fixture) {
		whatsApp := f.channel
		f.useTelegram()
		for _, file := range files {
			name := filepath.Base(filepath.Dir(file)) + "/" + strings.TrimSuffix(filepath.Base(file), ".json")
			want, known := wanted[name]
			body, err := os.ReadFile(file)
			if err != nil || !known {
				f.t.Fatalf("%s: %v", name, err)
			}
			if strings.HasPrefix(name, "whatsapp") {
				f.channel = whatsApp
			}
			data := map[string][]byte{"image/png": llmtest.PNG(), "audio/ogg": voiceNote, "application/pdf": []byte("%PDF-1.4\n%%EOF\n")}[want.file]
			for _, id := range []string{"SAAS", "dfghjjghdjhgd", "a1b2c34d5e6f7g8h9i", "65463453", "1234567890987654321"} {
				f.vendor.Upload(id, want.file, data)
			}
			before := len(f.texts())
			for range 2 {
				f.deliver(string(body)).Want(200)
				f.clock.Pass(time.Minute)
			}
			answers := f.texts()[before:]
			if len(answers) != min(len(want.answer), 1) || !strings.Contains(strings.Join(answers, ""), strings.TrimSpace(want.answer)) {
				f.t.Errorf("%s was answered %q, want %q", name, answers, want.answer)
			}
			if want == (outcome{}) {
				f.Get("/v1/conversations").Has(M{"data": []M{}})
				continue
			}
			got := f.Get(f.conversation()).Has(M{"turns": 1 + strings.Count(want.answer, cannotRead)})
			equal(f.t, got.Str("messages.0.content"), want.heard)
			if want.file != "" {
				equal(f.t, got.Str("messages.0.attachments.0.mime_type"), want.file)
			}
			f.Delete(f.conversation()).Want(204)
		}
		f.clock.Pass(time.Hour)
		equal(f.t, f.clock.Jobs(), 0)
	})
}

func TestFilesReachTheAgentAndAnythingElseGetsASentence(t *testing.T) {
	f := newFixture(t)
	f.vendor.Upload("voice", "audio/ogg", voiceNote)
	f.vendor.Upload("photo", "image/png", llmtest.PNG())
	f.vendor.Upload("notes", "text/plain", []byte("Glicose 92"))
	f.vendor.Upload("program", "application/x-msdownload", []byte("MZ\x90\x00\x03\x00"))
	for i, c := range [][2]string{
		{`"type":"audio","audio":{"id":"voice","mime_type":"audio/ogg; codecs=opus","voice":true}`, spokenWords},
		{`"type":"image","image":{"id":"photo","mime_type":"image/png","caption":"Meu exame"}`, "Meu exame"},
		{`"type":"document","document":{"id":"notes","mime_type":"text/plain","filename":"exame.txt"}`, "Glicose 92"},
		{`"type":"location","location":{"latitude":-23.5,"longitude":-46.6}`, "-23.5, -46.6"},
		{`"type":"button","button":{"payload":"x","text":"Confirmar"}`, "Re: Confirmar"},
		{`"type":"sticker","sticker":{"id":"1"}`, cannotRead},
		{`"type":"text","text":7`, cannotRead},
		{`"type":"document","document":{"id":"program","filename":"a.exe"}`, cannotRead},
		{`"type":"image","image":{"id":"expired"}`, cannotOpen},
	} {
		id, at := f.next()
		f.changes(ana.Sends(number, id, at, c[0]))
		contains(t, f.sent(i+1).Text, c[1])
	}
	// The model is not shown the stock sentences, or it would learn to answer so.
	equal(t, f.ask(ana, "Oi").Text, "Re: Oi")
	last := f.model.Requests()[len(f.model.Requests())-1]
	if strings.Contains(string(last.Body), "Desculpe") || len(last.Assets) != 1 {
		t.Errorf("the model was sent %s", last.Body)
	}
}

func TestAQuotedMessageComesWithItsWords(t *testing.T) {
	f := newFixture(t)
	own := f.write(ana, "Terça")
	answer := f.sent(1)
	f.shows("messages.1.delivery.status", "sent")
	stranger := channeltest.Person{Phone: "5511987650002"}
	for i, c := range []struct {
		who          channeltest.Person
		quoted, want string
	}{{ana, own, "Re: > Terça\n\nEsta"}, {ana, answer.ID, "Re: > Re: Terça\n\nEsta"}, {stranger, answer.ID, "Re: Esta"}} {
		id, at := f.next()
		f.changes(c.who.Sends(number, id, at, `"type":"text","text":{"body":"Esta"},"context":{"id":"`+c.quoted+`"}`))
		equal(t, f.sent(i+2).Text, c.want)
	}
}

func TestALongAnswerGoesInOrderInTheMessengersMarkup(t *testing.T) {
	f := newFixture(t)
	f.ask(ana, "say # Horários\n\n"+strings.Repeat("**manhã** 🌞 ", 600)+"fim")
	f.shows("messages.1.delivery.status", "sent")
	equal(t, len(f.texts()), 2)
	equal(t, strings.Join(f.texts(), " "), "*Horários*\n\n"+strings.Repeat("*manhã* 🌞 ", 600)+"fim")
}

func TestReportsInAnyOrderLeaveTheFurthestState(t *testing.T) {
	f := newFixture(t)
	first := f.ask(ana, "Um")
	f.changes(first.Report("read", 0))
	f.shows("messages.1.delivery.status", "read")
	second := f.ask(ana, "Dois")
	f.changes(first.Report("delivered", 0), first.Report("sent", 0), second.Report("failed", 131026))
	contains(t, f.shows("messages.3.delivery.status", "failed").Str("messages.3.delivery.reason"), "131026")

	// An answer that may have left is not sent again, and a report settles it.
	f.vendor.Decide(func(channeltest.Message) channeltest.Fate { return channeltest.Cut })
	third := f.ask(ana, "Três")
	f.shows("messages.5.delivery.status", "unknown")
	f.changes(third.Report("delivered", 0))
	equal(t, f.shows("messages.5.delivery.status", "delivered").Str("messages.1.delivery.status"), "read")

	f.vendor.Decide(func(channeltest.Message) channeltest.Fate { return channeltest.Blocked })
	f.write(ana, "Quatro")
	f.shows("messages.7.delivery.status", "failed")
	// Meta's refusal quotes the token.
	f.Put("/v1/tool-secrets", M{"name": "TOKEN", "value": "an-expired-token"}).Want(200)
	f.write(ana, "Cinco")
	contains(t, f.shows("messages.9.delivery.status", "failed").Lacks("an-expired-token").Str("messages.9.delivery.reason"), "190")
	equal(t, f.texts(), []string{"Re: Um", "Re: Dois", "Re: Três"})
}

func TestAnAttendantAnswersThroughTheChannel(t *testing.T) {
	f := newFixture(t)
	contains(t, f.ask(ana, "person").Text, "para uma pessoa")
	waiting := f.As("member", "north").Get("/v1/conversations?with_person=true").Has(M{"data": []M{{"status": "human"}}})
	if waiting.At("data.0.waiting_since") == nil {
		t.Errorf("nobody waits: %s", waiting)
	}
	f.As("member", "south").Get("/v1/conversations?with_person=true").Has(M{"data": []M{}})
	f.write(ana, "Alô?")
	f.shows("messages.2.content", "Alô?")
	for range 2 {
		f.WithHeader("Idempotency-Key", "one").Post(f.conversation()+"/messages", M{"role": "assistant", "content": "Sou a **recepção**."}).Want(201)
	}
	f.shows("messages.3.delivery.status", "sent").Has(M{"waiting_since": nil, "messages": []M{{"author": "user"}, {"author": "system"}, {"author": "user"}, {"author": "attendant"}}})
	f.Patch(f.conversation(), M{"status": "active"}).Want(200)
	f.Get("/v1/conversations?with_person=true").Has(M{"data": []M{}})
	f.ask(ana, "Oi")
	equal(t, f.texts()[1:], []string{"Sou a *recepção*.", "Re: Oi"})
}

func TestThePersonTalksOnWhileACallWaitsAndIsToldItsOutcome(t *testing.T) {
	f := newFixture(t)
	shop := tooltest.New(t, nil)
	f.Post("/v1/tools", M{"name": "http_refund", "url": shop.URL, "requires_approval": true, "headers": M{"X-Phone": "${context:channel_phone}"}}).Want(201)
	f.Patch("/v1/agents/"+f.agent, M{"tools": []string{"http_refund"}}).Want(200)
	f.ask(ana, "refund")
	f.ask(ana, "Oi")
	waiting := f.Get("/v1/approvals")
	f.Post("/v1/runs/"+waiting.Str("data.0.run_id")+"/tool-calls/"+waiting.Str("data.0.tool_call.id")+"/approve", M{}).Succeeds()
	f.sent(3)
	equal(t, f.texts(), []string{"It waits.", "Re: Oi", "Refunded."})
	equal(t, shop.One().Header.Get("X-Phone"), ana.Phone)
}

func TestThePersonIsToldWhenTheAgentCannotAnswer(t *testing.T) {
	f := newFixture(t)
	contains(t, f.ask(ana, "fail").Text, "algo deu errado")
	account := "/v1/accounts/" + f.AccountID
	f.ask(ana, "Oi")
	f.Operator.Patch(account, M{"limits": M{"monthly_budget_usd": 0.000001}}).Want(200)
	contains(t, f.ask(ana, "Oi").Text, "não está disponível")
	f.Operator.Patch(account, M{"limits": M{}}).Want(200)
	f.Patch("/v1/agents/"+f.agent, M{"language": "es", "status": "inactive"}).Want(200)
	contains(t, f.ask(ana, "Hola").Text, "no está disponible")
}

func TestATenantsLanguageLimitsAndSuspensionHoldOnItsChannel(t *testing.T) {
	simulate(t, nil, func(f *fixture) {
		f.Put("/v1/tenants/north", M{"language": "es", "limits": M{"user_requests_per_minute": 1}}).Want(200)
		f.write(ana, "Uno")
		f.write(ana, "Dos")
		f.sent(2)
		if all := strings.Join(f.texts(), " "); !strings.Contains(all, "Re: Uno") || !strings.Contains(all, "demasiados mensajes") {
			f.t.Errorf("sent %q", f.texts())
		}
		f.Patch("/v1/tenants/north", M{"status": "suspended"}).Want(200)
		contains(f.t, f.ask(ana, "Tres").Text, "no está disponible")
		f.Post(f.path()+"/messages", M{"to": ana.Phone, "template": "consulta"}).Fails(403, "TENANT_SUSPENDED")
		equal(f.t, len(f.model.Requests()), 1)
	})
}

func TestAPersonKeepsTheirConversationWhenTheirIdsChange(t *testing.T) {
	simulate(t, nil, func(f *fixture) {
		f.ask(channeltest.Person{Phone: ana.Phone}, "Before there were ids")
		f.ask(ana, "With both")
		equal(f.t, f.ask(channeltest.Person{UserID: ana.UserID}, "With a hidden phone").To, ana.UserID)
		f.changes(`{"field":"user_id_update","value":{"metadata":{"phone_number_id":"` + number + `"},
			"user_id_update":[{"wa_id":"5511987650009","user_id":{"previous":"BR.1001","current":"BR.2002"}}]}}`)
		f.clock.Pass(time.Second)
		equal(f.t, f.ask(channeltest.Person{Phone: "5511987650009", UserID: "BR.2002"}, "With a new phone").To, "5511987650009")
		f.Get("/v1/conversations").Has(M{"data": []M{{"turns": 4}}})

		f.clock.Pass(24 * time.Hour)
		f.ask(channeltest.Person{UserID: "BR.2002"}, "The next day")
		f.Get("/v1/conversations").Has(M{"data": []M{{"turns": 1, "user_id": "whatsapp:" + ana.Phone}, {"turns": 4}}})
	})
}

func TestTheWebhookIsToldOnceOfEachAnswerThatMayNotHaveArrived(t *testing.T) {
	f, posted := newFixture(t), make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m webhook.Body
		if json.NewDecoder(r.Body).Decode(&m) == nil && m.Type == webhook.MessageUndelivered && m.Data.Reason != "" {
			posted <- strings.Join([]string{*m.Data.Tenant, m.Data.UserID, *m.Data.Content, m.Data.Status}, ", ")
		}
	}))
	t.Cleanup(hook.Close)
	f.Patch("/v1/agents/"+f.agent, M{"webhook_url": hook.URL}).Want(200)
	next := func() string {
		f.until("message.undelivered", func() bool { return len(posted) > 0 })
		return <-posted
	}
	first, second := f.ask(ana, "Um"), f.ask(ana, "Dois")
	f.changes(first.Report("read", 0), second.Report("failed", 131026))
	equal(t, next(), "north, whatsapp:BR.1001, Re: Dois, failed")
	f.changes(second.Report("sent", 0))
	f.vendor.Decide(func(channeltest.Message) channeltest.Fate { return channeltest.Cut })
	f.write(ana, "Três")
	equal(t, next(), "north, whatsapp:BR.1001, Re: Três, unknown")
}

func TestAFileThatIsStillBeingFetchedIsErasedWithItsSender(t *testing.T) {
	f, began, erased := newFixture(t), make(chan struct{}, 10), make(chan struct{})
	f.vendor.Upload("notes", "text/plain", []byte("Glicose 92"))
	f.vendor.BeforeDownload(func() {
		began <- struct{}{}
		select {
		case <-erased:
		case <-t.Context().Done():
		}
	})
	f.changes(ana.Sends(number, "a", 1, `"type":"document","document":{"id":"notes","mime_type":"text/plain"}`))
	f.until("the download", func() bool { return len(began) > 0 })
	receipt := "/v1/erasures/" + f.Delete("/v1/users/whatsapp:"+ana.UserID+"?tenant_external_id=north").Want(202).ID()
	f.until("the erasure", func() bool { return f.Get(receipt).Str("status") == "completed" })
	close(erased)
	f.ask(channeltest.Person{Phone: "5511987650002"}, "Oi") // The file's worker has less left to do than this takes.
	for name, item := range f.Contents() {
		if strings.Contains(item, "Glicose") || strings.Contains(item, ana.UserID) {
			t.Errorf("%s holds %.300s", name, item)
		}
	}
}

func TestAFloodIsRecordedAndToldOnceToSlowDown(t *testing.T) {
	simulate(t, nil, func(f *fixture) {
		for range 40 {
			f.write(ana, "x")
		}
		f.clock.Pass(time.Minute)
		all := strings.Join(f.texts(), "\n")
		equal(f.t, []int{strings.Count(all, "x"), strings.Count(all, "muitas mensagens")}, []int{30, 1})
		recorded := f.Get(f.conversation()).Each("messages", "content")
		equal(f.t, len(slices.DeleteFunc(recorded, func(text string) bool { return text != "x" })), 40)
		equal(f.t, f.ask(ana, "Oi").Text, "Re: Oi")
	})
}

func TestACompanyOpensAConversationWithItsOwnMessages(t *testing.T) {
	f := newFixture(t)
	agent := "/v1/agents/" + f.agent
	greeting := f.Get(agent + "/tools?type=first_message").Str("data.0.id")
	f.Patch(agent+"/tools/"+greeting, M{"is_active": true, "config": M{"message": "Olá!"}}).Want(200)
	open := func(body M) []string {
		return f.Post(agent+"/conversations", body).Want(201).Each("messages", "content")
	}
	f.Post(agent+"/conversations", M{}).Has(M{"messages": []M{{"content": "Olá!", "author": "agent"}}})
	equal(t, len(open(M{"messages": []M{}})), 0)
	equal(t, open(M{"messages": []M{{"role": "assistant", "content": "Confirma?"}}}), []string{"Confirma?"})
	f.Post(agent+"/query", M{"query": "Sim", "conversation_id": f.Get(f.conversation()).ID()}).Want(200)
	contains(t, string(f.model.Requests()[0].Body), "Confirma?")
	f.Post(agent+"/conversations", M{"messages": []M{{"role": "user", "content": " "}}}).Fails(400, "VALIDATION_FAILED")
}
