package template

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// evaluator resolves the intrinsic functions that template.yaml uses, in their short forms.
// A name or a function that it does not know is an error, never an empty value.
type evaluator struct {
	// values holds what Ref, GetAtt and Sub can name.
	values     map[string]any
	conditions map[string]yaml.Node
	mappings   map[string]map[string]map[string]any
	err        error
}

var placeholder = regexp.MustCompile(`\$\{[^}]+\}`)

func (e *evaluator) eval(n *yaml.Node) any {
	var plain any
	var args []any
	switch n.Kind {
	case yaml.AliasNode:
		return e.eval(n.Alias)
	case yaml.MappingNode:
		object := map[string]any{}
		for i := 0; i < len(n.Content); i += 2 {
			object[n.Content[i].Value] = e.eval(n.Content[i+1])
		}
		plain = object
	case yaml.SequenceNode:
		for _, item := range n.Content {
			args = append(args, e.eval(item))
		}
		plain = args
	default:
		if strings.HasPrefix(n.Tag, "!!") && n.Decode(&plain) != nil {
			return e.fail(n, "%q cannot be read", n.Value)
		}
	}

	switch n.Tag {
	case "!Ref", "!GetAtt":
		return e.lookup(n, n.Value)
	case "!Sub":
		return placeholder.ReplaceAllStringFunc(n.Value, func(p string) string { return fmt.Sprint(e.lookup(n, p[2:len(p)-1])) })
	case "!If":
		condition, known := e.conditions[fmt.Sprint(args[0])]
		if !known {
			return e.fail(n, "there is no condition %v", args[0])
		}
		if e.eval(&condition) == true {
			return args[1]
		}
		return args[2]
	case "!Equals":
		return fmt.Sprint(args[0]) == fmt.Sprint(args[1])
	case "!Not":
		return args[0] == false
	case "!Join":
		list, _ := args[1].([]string)
		return strings.Join(list, fmt.Sprint(args[0]))
	case "!FindInMap":
		return e.mappings[fmt.Sprint(args[0])][fmt.Sprint(args[1])][fmt.Sprint(args[2])]
	}
	if !strings.HasPrefix(n.Tag, "!!") {
		return e.fail(n, "package template does not know %s", n.Tag)
	}
	return plain
}

func (e *evaluator) lookup(n *yaml.Node, name string) any {
	value, known := e.values[name]
	if !known {
		return e.fail(n, "nothing is called %s", name)
	}
	return value
}

func (e *evaluator) fail(n *yaml.Node, format string, args ...any) any {
	if e.err == nil {
		e.err = fmt.Errorf("template.yaml:%d: %s", n.Line, fmt.Sprintf(format, args...))
	}
	return nil
}
