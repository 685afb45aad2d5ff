// Package importer syncs an OpenAPI document into an integration, and reports what
// became of each operation. Start at [Run].
package importer

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"bancada/cmd/bancada/client"
	"bancada/cmd/bancada/term"
	"bancada/shared/fault"
	"bancada/shared/openapi"
	"bancada/shared/yamljson"
)

// Options say where the tools go, and which.
type Options struct {
	Project, Integration string
	BaseURL, Tenant      string
	Prefix               string
	Operations           []string
	Prune, DryRun        bool
}

// Result is the sync's reply, with where it went.
type Result struct {
	ProjectID     string `json:"project_id,omitempty"`
	IntegrationID string `json:"integration_id,omitempty"`
	DryRun        bool   `json:"dry_run"`
	Created       int    `json:"created"`
	Updated       int    `json:"updated"`
	Unchanged     int    `json:"unchanged"`
	Pruned        int    `json:"pruned"`
	Skipped       int    `json:"skipped"`
	Failed        int    `json:"failed"`
	Results       []Item `json:"results"`
}

// Item is what became of one operation, or of one pruned tool.
type Item struct {
	Name      string          `json:"name"`
	Status    string          `json:"status"`
	ID        string          `json:"id,omitempty"`
	ErrorCode string          `json:"error_code,omitempty"`
	Path      string          `json:"path,omitempty"`
	Message   string          `json:"message,omitempty"`
	Warnings  []fault.Warning `json:"warnings,omitempty"`
}

type place struct {
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	BaseURL string `json:"base_url,omitempty"`
	Tenant  string `json:"tenant_external_id,omitempty"`
}

// Run imports a document. An operation that fails is in the result, and is not an error.
func Run(ctx context.Context, api *client.Client, document []byte, opts Options) (Result, error) {
	text, err := yamljson.Text(document)
	if err != nil {
		return Result{}, err
	}
	project, integration, err := locate(ctx, api, opts)
	if err != nil {
		return Result{}, err
	}
	if integration.ID == "" || opts.BaseURL != "" && opts.BaseURL != integration.BaseURL {
		// Read the document first, so that a bad one leaves the account as it was.
		result, err := preview(text, opts)
		if err != nil || opts.DryRun && integration.ID == "" {
			return result, err
		}
		if opts.DryRun {
			return Result{}, fmt.Errorf("the integration's base URL is %q, and a dry run cannot try another; leave out --base-url", integration.BaseURL)
		}
		if err := prepare(ctx, api, &project, &integration, opts); err != nil {
			return Result{}, err
		}
	}
	result := Result{ProjectID: project.ID, IntegrationID: integration.ID, DryRun: opts.DryRun}
	err = api.Do(ctx, http.MethodPost, client.Path("projects", project.ID, "integrations", integration.ID, "tools", "sync"), struct {
		OpenAPI    string   `json:"openapi"`
		Prefix     string   `json:"prefix,omitempty"`
		Operations []string `json:"operations,omitempty"`
		Prune      bool     `json:"prune"`
		DryRun     bool     `json:"dry_run"`
	}{string(text), opts.Prefix, opts.Operations, opts.Prune, opts.DryRun}, &result)
	return result, err
}

// locate finds the project and the integration. One that does not exist has no id.
func locate(ctx context.Context, api *client.Client, opts Options) (project, integration place, err error) {
	find := func(path, name string) (place, error) {
		all, err := client.List[place](ctx, api, path+"?limit=100")
		if i := slices.IndexFunc(all, func(p place) bool { return p.Name == name }); i >= 0 {
			return all[i], nil
		}
		return place{}, err
	}
	if project, err = find(client.Path("projects"), opts.Project); project.ID == "" {
		return project, integration, err
	}
	integration, err = find(client.Path("projects", project.ID, "integrations"), opts.Integration)
	if integration.ID != "" && opts.Tenant != "" && opts.Tenant != integration.Tenant {
		err = fmt.Errorf("the integration %q is not tenant %q's, and cannot move; choose another --integration", opts.Integration, opts.Tenant)
	}
	return project, integration, err
}

func prepare(ctx context.Context, api *client.Client, project, integration *place, opts Options) error {
	if project.ID == "" {
		if err := api.Do(ctx, http.MethodPost, client.Path("projects"), place{Name: opts.Project}, project); err != nil {
			return err
		}
	}
	path := client.Path("projects", project.ID, "integrations")
	if integration.ID != "" {
		return api.Do(ctx, http.MethodPatch, path+"/"+integration.ID, place{BaseURL: opts.BaseURL}, nil)
	}
	return api.Do(ctx, http.MethodPost, path, place{Name: opts.Integration, BaseURL: opts.BaseURL, Tenant: opts.Tenant}, integration)
}

// preview is the dry run for an integration that is not there to be asked.
func preview(document []byte, opts Options) (Result, error) {
	operations, err := openapi.Import(document, openapi.Options{
		Prefix: opts.Prefix, Operations: opts.Operations, Integration: opts.Integration, HasBaseURL: opts.BaseURL != "",
	})
	result := Result{DryRun: true}
	for _, op := range operations {
		item := Item{Name: op.Name, Status: "created", Message: op.Skipped, Warnings: op.Warnings}
		if op.Skipped != "" {
			item.Status = "skipped"
			result.Skipped++
		} else {
			result.Created++
		}
		result.Results = append(result.Results, item)
	}
	return result, err
}

var marks = map[string]term.Styled{
	"created": term.Green.Of("+"), "updated": term.Yellow.Of("~"), "pruned": term.Red.Of("-"),
	"skipped": term.Dim.Of("·"), "failed": term.Red.Of("✗"),
}

// Print lists what changed, and each warning once.
func (r Result) Print(out *term.Printer) {
	warned := map[string][]string{}
	for _, item := range r.Results {
		for _, w := range item.Warnings {
			warned[w.Message] = append(warned[w.Message], item.Name)
		}
		if mark, ok := marks[item.Status]; ok && item.Message != "" {
			out.Printf("%s %s %s: %s\n", mark, item.Name, item.Status, item.Message)
		} else if ok {
			out.Printf("%s %s\n", mark, item.Name)
		}
	}
	for _, message := range slices.Sorted(maps.Keys(warned)) {
		who := warned[message][0]
		if n := len(warned[message]); n > 1 {
			who = term.Count(n, "tool")
		}
		out.Printf("%s %s: %s\n", term.Yellow.Of("!"), who, message)
	}
	out.Printf("%d created, %d updated, %d unchanged, %d pruned, %d skipped, %d failed.\n",
		r.Created, r.Updated, r.Unchanged, r.Pruned, r.Skipped, r.Failed)
	if r.DryRun {
		out.Printf("This was a dry run: nothing was changed.\n")
	} else if r.Created > 0 {
		out.Printf("%s\n", term.Dim.Of(`An agent sees a tool once its name is in the agent's "tools".`))
	}
}
