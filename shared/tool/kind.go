package tool

import (
	"bancada/shared/fault"
	"bancada/shared/resource"
)

// Kind is how account tools are stored: by name.
var Kind = resource.Kind[Definition]{
	Name: "tool", Prefix: "tool", NotFound: fault.ToolNotFound,
	NameOf: func(d Definition) string { return d.Name },
}
