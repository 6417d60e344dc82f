package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"clscope/internal/testbed"
)

// The client is a JavaScript library, so the scenarios are in editor/adapter.test.js.
func TestAdapterServesVSCodesClient(t *testing.T) {
	built := ""
	for _, source := range []string{"calls.c", "crashes.c", "dispatches.c", "lively.c", "steps.c", "values.c"} {
		built = filepath.Dir(debuggee(t, source, plainBuild))
	}
	env := pocl.with("CLSCOPE_ROOT="+testbed.Root(), "CLSCOPE_DEBUGGEES="+built, "PATH="+filepath.Dir(clscope)+":"+os.Getenv("PATH"))
	result := run(t, env, "node", "--test", testbed.Root("tests", "editor", "adapter.test.js"))
	if result.Code != 0 || !regexp.MustCompile(`pass [1-9]`).MatchString(result.Stdout) {
		t.Errorf("exit %d\n%s%s", result.Code, result.Stdout, result.Stderr)
	}
}

func TestAdapterExplainsInputThatIsNotAnEditors(t *testing.T) {
	result := run(t, nil, "sh", "-c", `printf 'help\r\nquit\r\n' | "$0" dap`, clscope)
	contains(t, result.Stderr, "not the Debug Adapter Protocol", "`clscope debug`")
	equal(t, "output", result.Stdout, "")
}
