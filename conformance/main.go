// Conformance runs the kernel tests of Debian's piglit under `clscope check --use-replay`, so that their expected
// values judge the engine. Arguments are regular expressions that choose among the files. `make conformance` runs it.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"clscope/internal/testbed"
)

// required is the share of the files that PoCL passes which the engine has to pass.
const required = 0.99

// PoCL takes ten minutes for all files, so its results are kept until `make clean`.
var baselinePath = testbed.Root("build", "piglit-on-pocl.json")

type tally struct {
	mu       sync.Mutex
	baseline map[string]string
	// judged counts the files that PoCL passes.
	judged, passed int
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	chosen, err := regexp.Compile(strings.Join(os.Args[1:], "|"))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "clscope-conformance-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is a temporary folder
	s, err := findSuite(scratch)
	if err != nil {
		return err
	}
	t := tally{baseline: map[string]string{}}
	if text, err := os.ReadFile(baselinePath); err == nil {
		_ = json.Unmarshal(text, &t.baseline) // what is missing is run
	}
	files := slices.DeleteFunc(s.files, func(file string) bool { return !chosen.MatchString(file) })
	var workers sync.WaitGroup
	slots := make(chan struct{}, runtime.NumCPU())
	for _, file := range files {
		slots <- struct{}{}
		workers.Go(func() {
			t.judge(s, file)
			<-slots
		})
	}
	workers.Wait()
	fmt.Printf("PoCL passes %d of %d files, and the engine passes %d of those.\n", t.judged, len(files), t.passed)
	if t.judged == 0 || float64(t.passed) < required*float64(t.judged) {
		return fmt.Errorf("that is less than %g%%", 100*required)
	}
	return nil
}

func (t *tally) onPoCL(s suite, file string) string {
	t.mu.Lock()
	result, known := t.baseline[file]
	t.mu.Unlock()
	if known {
		return result
	}
	result, _ = s.runTester(file, nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.baseline[file] = result
	text, _ := json.MarshalIndent(t.baseline, "", " ") // strings always encode
	if err := os.MkdirAll(filepath.Dir(baselinePath), 0o755); err == nil {
		_ = os.WriteFile(baselinePath, text, 0o644) // it only saves time
	}
	return result
}

func (t *tally) judge(s suite, file string) {
	if result := t.onPoCL(s, file); result != "pass" {
		fmt.Printf("not judged  %s: on PoCL its result is %q\n", file, result)
		return
	}
	exception, findings := s.replay(file)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.judged++; exception == "" {
		t.passed++
	} else {
		fmt.Printf("EXCEPTION   %s: %s\n", file, exception)
	}
	for _, finding := range findings {
		fmt.Printf("finding     %s: %s\n", file, finding)
	}
}
