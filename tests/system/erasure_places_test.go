package system_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"bancada/functions/worker"
	"bancada/shared/platform"
	"bancada/shared/wiring"
	"bancada/tests/testtools"
)

// places finds the name that begins a partition, a directory, a kind of resource or a folder of blobs.
var places = regexp.MustCompile(`(?:\.Partition\([^"\n]+?, |\.Directory\(|journal\.Directory = |scope\.Path\(|resource\.Kind\[\w+\]\{\s*Name: |labelKind\()"([^"]+)"`)

func TestEveryPlaceThatIsStoredToDeclaresHowItIsErased(t *testing.T) {
	declared := map[string]bool{}
	for _, kind := range worker.Eraser(wiring.New(platform.Ports{})).Kinds {
		for _, place := range kind.Places {
			declared[place] = true
		}
	}
	root, found := os.DirFS("../.."), 0
	for _, folder := range []string{"shared", "functions"} {
		testtools.Must(t, fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "test/") {
				return err
			}
			source, err := fs.ReadFile(root, path)
			for _, match := range places.FindAllSubmatch(source, -1) {
				if found++; !declared[string(match[1])] {
					t.Errorf("%s stores in %q, which is in the Places of no kind of worker.Eraser", path, match[1])
				}
			}
			return err
		}))
	}
	if found < 35 {
		t.Errorf("only %d places were found: has the way of naming them changed?", found)
	}
}
