package template

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Policy is one of a function's inline policies.
type Policy struct{ Statement []Statement }

// Statement allows actions on resources. Decoding refuses any other kind, since
// [Function.Allows] would misjudge it.
type Statement struct{ Action, Resource list }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Statement) UnmarshalJSON(text []byte) error {
	var fields map[string]list
	if err := json.Unmarshal(text, &fields); err != nil || len(fields) != 3 || fmt.Sprint(fields["Effect"]) != "[Allow]" {
		return fmt.Errorf("the statement %s is more than Effect: Allow, Action and Resource", text)
	}
	s.Action, s.Resource = fields["Action"], fields["Resource"]
	return nil
}

// list is one string or several.
type list []string

func (l *list) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = []byte("[" + string(text) + "]")
	}
	return json.Unmarshal(text, (*[]string)(l))
}

// Grant is one action on one resource, whose ARN may end in a *.
type Grant struct{ Action, Resource string }

// Grants returns all that the function's role may do.
func (f Function) Grants() (grants []Grant) {
	for _, policy := range f.Policies {
		for _, s := range policy.Statement {
			for _, action := range s.Action {
				for _, resource := range s.Resource {
					grants = append(grants, Grant{action, resource})
				}
			}
		}
	}
	return grants
}

// Allows returns the grant that lets the function take an action on a resource.
func (f Function) Allows(action, arn string) (Grant, bool) {
	for _, g := range f.Grants() {
		if prefix, wild := strings.CutSuffix(g.Resource, "*"); g.Action == action && (g.Resource == arn || wild && strings.HasPrefix(arn, prefix)) {
			return g, true
		}
	}
	return Grant{}, false
}
