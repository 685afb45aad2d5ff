package ordered

import (
	"net/url"
	"strings"
)

// UnescapeStep returns the key that one step of a JSON pointer stands for.
var UnescapeStep = strings.NewReplacer("~1", "/", "~0", "~").Replace

// Follow returns what a reference such as "#/$defs/name" leads to in root, or nil.
func Follow(root any, ref string) any {
	pointer, _ := url.PathUnescape(ref) // A malformed one is empty.
	steps := strings.Split(pointer, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		root, _ = Child(root, UnescapeStep(step))
	}
	return root
}
