//go:build unix

package agenttools_test

import (
	"testing"

	"bancada/tests/apitest"
	"bancada/tests/testtools"
	"bancada/tests/testtools/sqlservers"
)

func databaseAt(s sqlservers.Server, query string) M {
	return M{
		"driver": s.Driver, "host": "127.0.0.1", "port": s.Port, "query": query,
		"database": sqlservers.Database, "username": sqlservers.User, "password": sqlservers.Password,
	}
}

func (a agent) selects(s sqlservers.Server, query string, args M, want string) {
	a.T.Helper()
	a.try(a.add("Consulta", "database", databaseAt(s, query)), args).Has(M{"ok": true, "response": M{"body": want}})
}

func TestPostgres(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	s, a := sqlservers.Postgres(t, nil), onModel(d, nil)
	slow := onModel(d, nil)
	slow.add("Cobrar", "database", with(databaseAt(s, "SELECT pg_sleep(600)"), M{"allow_writes": true}), M{"timeout_ms": 2000})
	slow.ask("{}").Want(200).Has(M{"tool_calls": []M{{"status": "unknown"}}})

	a.selects(s, `SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS id, 12345678901234567.80 AS n, date '2026-03-01' AS d, '{"a": [1]}'::jsonb AS j`, nil,
		`{"columns":["id","n","d","j"],"rows":[["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11","12345678901234567.80","2026-03-01",{"a":[1]}]],"truncated":false}`)

	typed := a.add("Tipos", "database", with(databaseAt(s, "SELECT {{n}}::numeric AS n, {{ids}}::jsonb AS ids, {{ok}}::bool AS ok, {{falta}}::text AS falta"), M{
		"input_schema": M{"type": "object", "properties": M{
			"n": M{"type": "number"}, "ids": M{"type": "array", "items": M{"type": "integer"}}, "ok": M{"type": "boolean"}, "falta": M{"type": "string"},
		}},
	}))
	a.Post(typed+"/test", `{"args":{"n":12345678901234567.80,"ids":[1,2],"ok":true}}`).
		Has(M{"response": M{"body": `{"columns":["n","ids","ok","falta"],"rows":[["12345678901234567.80",[1,2],true,null]],"truncated":false}`}})

	testQueries(t, a, s, "CREATE FUNCTION apaga() RETURNS int LANGUAGE sql AS 'DELETE FROM clientes; SELECT 1'")
}

func TestMariaDB(t *testing.T) {
	d, _ := apitest.WithModel(t, apitest.CallEveryTool)
	s, a := sqlservers.MariaDB(t), onModel(d, nil)
	s.Exec(t, "CREATE TABLE produtos (nome text, preco decimal(8,2), ativo bool)", "INSERT INTO produtos VALUES ('Café', 19.90, 1), ('Chá', 5, 0)")
	answersWith(onModel(d, nil), "Consultar catálogo", "database", databaseAt(s, "SELECT nome, preco FROM produtos WHERE ativo = 1 LIMIT 50"), `{}`, `"rows":[["Café","19.90"]]`)

	a.selects(s, "SELECT NULL AS a, 'ç' AS b", nil, `{"columns":["a","b"],"rows":[[null,"ç"]],"truncated":false}`)
	testQueries(t, a, s, "CREATE FUNCTION apaga() RETURNS int BEGIN DELETE FROM clientes; RETURN 1; END")
}

func testQueries(t *testing.T, a agent, s sqlservers.Server, writingFunction string) {
	s.Exec(t, "CREATE TABLE clientes (id int, nome text, loja text)", "INSERT INTO clientes VALUES (1, 'O''Brien', 'acme'), (2, 'Ana', 'rival')", writingFunction)
	testArgumentTypes(t, a, s)
	const byName = "SELECT id FROM clientes WHERE nome = {{nome}}"
	a.selects(s, byName, M{"nome": "O'Brien"}, `{"columns":["id"],"rows":[[1]],"truncated":false}`)
	a.selects(s, byName, M{"nome": "x' OR '1' = '1"}, `{"columns":["id"],"rows":[],"truncated":false}`)
	a.selects(s, "SELECT nome FROM clientes WHERE id = {{id}}", M{"id": "2"}, `{"columns":["nome"],"rows":[["Ana"]],"truncated":false}`)

	quoted := a.Post(a.tools(), M{"name": "x", "type": "database", "config": databaseAt(s, "SELECT id FROM clientes WHERE nome = '{{nome}}'")})
	testtools.Contains(t, quoted.Fails(400, "VALIDATION_FAILED").Str("message"), "config.query", "write {{nome}}")

	mine := a.add("Meus", "database", databaseAt(s, "SELECT nome FROM clientes WHERE loja = ${run:tenant_external_id}"))
	a.Post(mine+"/test", M{"tenant_external_id": "rival"}).Has(M{"response": M{"body": `{"columns":["nome"],"rows":[["Ana"]],"truncated":false}`}})
	a.try(mine, nil).Has(M{"error": M{"code": "ARGUMENTS_INVALID"}})

	named := a.add("Por contexto", "database", databaseAt(s, "SELECT nome FROM clientes WHERE id = ${context:id} OR loja = ${context:loja}"))
	a.Post(named+"/test", M{"context": M{"id": 2, "loja": 0}}).Has(M{"response": M{"body": `{"columns":["nome"],"rows":[["Ana"]],"truncated":false}`}})
	testtools.Contains(t, a.try(named, M{"id": 1, "loja": "acme"}).Str("error.message"), "${context:id}", "not sent")

	for _, write := range []string{"DELETE FROM clientes", "SELECT apaga()"} {
		a.try(a.add("Apagar", "database", databaseAt(s, write)), nil).Has(M{"ok": false, "error": M{"code": "TOOL_FAILED"}})
	}
	allowed := a.add("Apagar", "database", with(databaseAt(s, "DELETE FROM clientes"), M{"allow_writes": true}))
	a.Get(allowed).Has(M{"idempotent": false})
	a.try(allowed, nil).Has(M{"response": M{"body": `{"columns":[],"rows":[],"truncated":false,"rows_affected":2}`}})

	a.try(a.add("Errada", "database", with(databaseAt(s, "SELECT 1"), M{"password": "senha-errada"})), nil).
		Has(M{"error": M{"code": "AUTH_FAILED"}}).Lacks("senha-errada")
}
