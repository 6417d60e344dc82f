package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/opencl/clang"
)

// quick has one file for each kind of thing that the suite tests. PoCL passes them all.
var quick = []string{
	"calls-struct.cl", "local-memory.cl", "switch-case.cl", "vector-conversion.cl", "image-read-2d.cl", "image-write-2d.cl",
	"program-scope-arrays.cl", "global-offset.cl", "atomic_cmpxchg-local.cl", "builtin-float-sincos-1.0.generated.cl",
	"builtin-long-mad_sat-1.0.generated.cl", "builtin-shuffle2-float-uint.cl", "vstorea_half-float-global.cl", "store-char4-local.program_test",
}

func TestQuickPartOnTheOldestAndNewestClang(t *testing.T) {
	s, err := findSuite(t.TempDir())
	compilers := clang.Installed(os.Getenv("PATH"))
	if err != nil || len(compilers) < 2 {
		t.Fatalf("%v, with %d versions of clang", err, len(compilers))
	}
	for _, name := range quick {
		i := slices.IndexFunc(s.files, func(file string) bool { return strings.HasSuffix(file, "/"+name) })
		if i < 0 {
			t.Fatalf("piglit has no %s", name)
		}
		for _, compiler := range []*clang.Compiler{compilers[0], compilers[len(compilers)-1]} {
			t.Run(name+"/"+filepath.Base(compiler.Path), func(t *testing.T) {
				t.Parallel()
				if exception, findings := s.replay(s.files[i], clang.EnvClang+"="+compiler.Path); exception != "" || len(findings) > 0 {
					t.Error(exception, findings)
				}
			})
		}
	}
}
