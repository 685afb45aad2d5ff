// Package openapi turns a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document into tools,
// one for each operation. It reads no file and no address, whatever the document refers
// to, and the same document always gives the same tools. Start at [Import].
package openapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"bancada/shared/fault"
	"bancada/shared/tool"
)

// maxOperations is the limit of one sync.
const maxOperations = 1000

// Options say what to import, and what the tools inherit from their integration.
type Options struct {
	// Prefix follows "http_" in every name.
	Prefix string
	// Operations selects by [Operation.ID]. None means all.
	Operations []string
	// Integration is the integration's name, with which the names of secrets start. A
	// document can therefore not help itself to a secret that was stored for another API.
	Integration string
	// HasBaseURL makes every URL relative: the base URL takes the place of the document's server.
	HasBaseURL bool
	// HasAuth leaves out the document's security schemes.
	HasAuth bool
	// Headers are the names of the headers that the integration sets, and so no tool does.
	Headers []string
}

// Operation is what became of one operation.
type Operation struct {
	// ID is the operationId, or else the method and path, as in "GET /pets/{id}".
	ID string
	// Name is the tool's, and is set for a skipped operation too.
	Name string
	Tool tool.Definition
	// Skipped is the reason why there is no Tool.
	Skipped  string
	Warnings []fault.Warning
}

// Import reads a document: JSON, YAML, or either inside a JSON string, as a request
// carries it. It fails, with a fault, only when the document as a whole cannot be used.
func Import(document []byte, opts Options) ([]Operation, error) {
	var text string
	if json.Unmarshal(document, &text) == nil {
		document = []byte(text)
	}
	doc, err := load(document)
	if err != nil {
		return nil, fault.ValidationFailed.Field("openapi", "%v", err)
	}
	all, err := endpoints(doc)
	if err != nil {
		return nil, err
	}
	// Names are given before the selection, so that they do not depend on it.
	names := nameTools(opts.Prefix, all)
	selected, err := choose(all, opts.Operations)
	if err != nil {
		return nil, err
	}
	schemas := flattener{}
	var operations []Operation
	for _, i := range selected {
		b := builder{Options: opts, endpoint: all[i], doc: doc, flattener: schemas}
		if b.base, err = b.server(); err != nil {
			return nil, fault.ValidationFailed.Field("openapi", "%s: %v; give the integration a base_url", b.route(), err)
		}
		op := Operation{ID: b.id(), Name: names[i]}
		if err := b.build(); err != nil {
			op.Skipped = err.Error()
		} else {
			op.Tool, op.Warnings = b.tool, b.warnings
			op.Tool.Name = op.Name
		}
		operations = append(operations, op)
	}
	return operations, nil
}

// endpoint is an operation, with its place in the document.
type endpoint struct {
	method, path string
	item         *openapi3.PathItem
	op           *openapi3.Operation
}

func (e endpoint) route() string { return e.method + " " + e.path }
func (e endpoint) id() string    { return cmp.Or(e.op.OperationID, e.route()) }

func endpoints(doc *openapi3.T) ([]endpoint, error) {
	var all []endpoint
	for _, path := range slices.Sorted(maps.Keys(doc.Paths.Map())) {
		item := doc.Paths.Value(path)
		if item == nil {
			continue
		}
		// Its operations are unknown, so a sync could not tell which tools to spare.
		if err := unresolved(item.Extensions); err != nil {
			return nil, fault.ValidationFailed.Field("openapi", "path %s: %v", path, err)
		}
		operations := item.Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			all = append(all, endpoint{method, path, item, operations[method]})
		}
	}
	if len(all) == 0 {
		return nil, fault.ValidationFailed.Field("openapi", `the document has no operations under "paths"`)
	}
	return all, nil
}

// choose returns the indexes of the endpoints that are asked for, by id or by route.
func choose(all []endpoint, wanted []string) ([]int, error) {
	found := map[string]bool{}
	for _, id := range wanted {
		found[id] = false
	}
	var chosen []int
	for i, e := range all {
		_, byID := found[e.id()]
		_, byRoute := found[e.route()]
		if byID || byRoute {
			found[e.id()], found[e.route()] = true, true
		}
		if byID || byRoute || len(wanted) == 0 {
			chosen = append(chosen, i)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(wanted), func(id string) bool { return found[id] }); len(missing) > 0 {
		return nil, fault.ValidationFailed.Field("operations", "the document has no %s; its first operation is %q", strings.Join(missing, ", "), all[0].id())
	}
	if len(chosen) > maxOperations {
		return nil, fault.ValidationFailed.Field("openapi", `%d operations are over the limit of %d in one sync; choose some with "operations"`, len(chosen), maxOperations)
	}
	return chosen, nil
}
