//go:build unix

package agenttools_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"bancada/tests/testtools"
	"bancada/tests/testtools/sqlservers"
)

// testArgumentTypes puts each type of argument in each usual place. The row with the id 0 is
// the one that MySQL finds when it takes text for a number.
func testArgumentTypes(t *testing.T, a agent, s sqlservers.Server) {
	s.Exec(t, "CREATE TABLE pecas (id int, nome text, preco decimal(8,2), ativa bool, dia date)", `INSERT INTO pecas VALUES
		(0, 'zero', 0, false, '2026-01-01'), (1, 'a,"b"', 19.90, true, '2026-02-01'), (2, 'chá', 5, true, '2026-03-01'), (3, '7', 7, false, NULL)`)
	const refused = "refused"
	anything := json.RawMessage(`{"type":"object","properties":{"x":{"type":["string","number","boolean","object","array","null"],"items":{"anyOf":[{}]}}}}`)
	try := func(query, value string, more M) (body string) {
		t.Helper()
		r := a.Post(a.add("Tipos", "database", with(databaseAt(s, query), more))+"/test", `{"args":{"x":`+value+`}}`).Want(200)
		if r.At("ok") != true {
			return refused
		}
		return r.Str("response.body")
	}
	selects := func(clause string, more M, pairs ...string) {
		t.Helper()
		for i := 0; i < len(pairs); i += 2 {
			got := try("SELECT id FROM (SELECT * FROM pecas) p "+clause, pairs[i], more)
			var table struct{ Rows [][1]int }
			if json.Unmarshal([]byte(got), &table) == nil {
				got = ""
				for _, row := range table.Rows {
					got += fmt.Sprint(row[0])
				}
			}
			if got != pairs[i+1] {
				t.Errorf("%s with %s: got the rows %q, want %q", clause, pairs[i], got, pairs[i+1])
			}
		}
	}
	where := func(condition string, pairs ...string) {
		t.Helper()
		selects("WHERE "+condition+" ORDER BY id", M{"input_schema": anything}, pairs...)
	}
	where("id IN ({{x}})", `[1,2]`, "12", `["1","2"]`, "12", `[]`, "", `2`, "2", `null`, "", `[null,2]`, "2", `"1,2"`, refused, `["a"]`, refused, `[[1]]`, refused, `{"a":1}`, refused)
	where("id not in (\n{{x}} )", `[1,2]`, "03", `[]`, "0123")
	where("NOT (id IN ({{x}}))", `[]`, "0123")
	where("id IN (3, {{x}}, {{x}})", `[1]`, "13", `[]`, "3")
	where("id NOT IN ({{x}}, 3)", `[]`, "012")
	where("nome IN (/* names */ {{x}}) OR id = 0", `["a,\"b\"","chá"]`, "012", `[]`, "0", `["x') OR ('1'='1"]`, "0")
	where("nome IN ({{x}})", `[0,7]`, "3")
	where("id = {{x}}", `2`, "2", `"2"`, "2", `2.0`, "2", `null`, "", `"abc"`, refused, `"2a"`, refused, `[1,2]`, refused, `{"a":1}`, refused)
	where("nome = {{x}}", `"chá"`, "2", `0`, "", `7`, "3", `false`, "", `["chá"]`, "")
	where("preco > {{x}}", `19.89`, "1", `"6.5"`, "13", `1e1`, "1")
	where("ativa = {{x}}", `true`, "12", `false`, "03")
	where("dia >= {{x}}", `"2026-02-01"`, "12", `"2026-02-15T10:00:00Z"`, "2")
	where("id BETWEEN {{x}} AND 2", `1`, "12")
	where("nome LIKE CONCAT('%', {{x}}, '%')", `"h"`, "2", `7`, "3")
	where("({{x}} IS NULL OR id = {{x}})", `null`, "0123", `1`, "1")
	selects("ORDER BY id LIMIT {{x}} OFFSET {{x}}", M{"input_schema": anything}, `1`, "1", `"2"`, "23", `-1`, refused, `1.5`, refused, `[1]`, refused)
	selects("WHERE id IN ({{x}}) ORDER BY id", nil, `[1,2]`, "12", `"3"`, "3") // With no input_schema.
	if s.Driver == "pgsql" {
		where("id = ANY({{x}})", `[1,2]`, "12", `[]`, "")
		where("nome = ANY({{x}}::text[])", `["a,\"b\"",null,"\\"]`, "1")
		where("{{x}}::jsonb @> to_jsonb(id)", `[1,2]`, "12")
	} else {
		where("JSON_CONTAINS({{x}}, CAST(id AS CHAR))", `[1,2]`, "12")
		where("id > 0 AND (id = {{x}} OR nome = {{x}})", `"chá"`, "2")
	}

	writes := M{"input_schema": anything, "allow_writes": true}
	for _, c := range [][3]string{
		{"DELETE FROM pecas WHERE id = {{x}}", `[1,2]`, refused},
		{"DELETE FROM pecas WHERE nome = {{x}}", `0`, `"rows_affected":0`},
		{"DELETE FROM pecas WHERE id IN ({{x}})", `[]`, `"rows_affected":0`},
		{"UPDATE pecas SET nome = {{x}} WHERE id = 3", `{"a":[1]}`, `"rows_affected":1`},
		{"DELETE FROM pecas WHERE id IN ({{x}})", `[1,2]`, `"rows_affected":2`},
	} {
		testtools.Contains(t, try(c[0], c[1], writes), c[2])
	}
	where("nome = {{x}} OR id < 3", `{"a":[1]}`, "03")
	if s.Driver == "mysql" { // What cannot be undone is not reported as refused.
		s.Exec(t, "CREATE TABLE velhas (id int) ENGINE=MyISAM", "INSERT INTO velhas VALUES (0)")
		testtools.Contains(t, try("DELETE FROM velhas WHERE id = {{x}}", `"abc"`, writes), `"rows_affected":1`)
	}
}
