package tools_test
import ("testing";"os/exec")
func TestZZPython(t *testing.T) { testVerifier(t, exec.Command("/tmp/tools-r/venv/bin/python", example(t,"python","v.py"))) }
