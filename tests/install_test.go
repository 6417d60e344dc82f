package tests

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"clscope/internal/testbed"
)

func succeeds(t *testing.T, env environment, words ...string) string {
	t.Helper()
	result := run(t, env, words...)
	if result.Code != 0 {
		t.Fatalf("%q: exit %d\n%s%s", words, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func glob(t *testing.T, path ...string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(path...))
	if must(t, err); len(found) == 0 {
		t.Fatalf("there is no %s", filepath.Join(path...))
	}
	return found
}

// suitsOldServer checks that a file needs only glibc 2.28 and the OpenCL loader.
func suitsOldServer(t *testing.T, path string) {
	t.Helper()
	file, err := elf.Open(path)
	must(t, err)
	defer file.Close()
	libraries, err := file.ImportedLibraries()
	must(t, err)
	for _, library := range libraries {
		if name, _, _ := strings.Cut(library, "."); !slices.Contains([]string{"libc", "libm", "libdl", "libpthread", "libOpenCL"}, name) && !strings.HasPrefix(name, "ld-linux") {
			t.Errorf("%s needs %s", path, library)
		}
	}
	symbols, err := file.ImportedSymbols()
	must(t, err)
	versioned := 0
	for _, symbol := range symbols {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil {
			versioned++
		}
		// glibc 2.28 looks for a function in no other library than the one named.
		misplaced := symbol.Library == "libc.so.6" && slices.Contains([]string{"pthread_create", "pthread_sigmask", "dlopen", "dlsym", "dlerror"}, symbol.Name)
		if minor > 28 || misplaced {
			t.Errorf("%s needs %s@%s from %s", path, symbol.Name, symbol.Version, symbol.Library)
		}
	}
	if versioned == 0 {
		t.Errorf("%s shows no versions to check", path)
	}
}

func TestPackages(t *testing.T) {
	dist, unpacked := t.TempDir(), t.TempDir()
	succeeds(t, nil, testbed.Root("packaging", "dist"), dist)

	t.Run("tarball", func(t *testing.T) {
		succeeds(t, nil, "tar", "-C", unpacked, "-xf", glob(t, dist, "*.tar.gz")[0])
		installed, home := glob(t, unpacked, "clscope-*", "bin", "clscope")[0], t.TempDir()
		env := pocl.with("XDG_DATA_HOME="+home, "XDG_CACHE_HOME="+home, "POCL_CACHE_DIR="+filepath.Join(os.Getenv("XDG_CACHE_HOME"), "pocl"))
		project, dir := strings.TrimSpace(succeeds(t, env, installed, "sample", "nbody")), newSession(t)
		succeeds(t, env, installed, "sample", "pipeline")
		succeeds(t, env, installed, "profile", "-o", string(dir), project)
		equal(t, "kernels", len(readReport(t, dir).Kernels), 2)
		contains(t, succeeds(t, env, installed, "debug", "--batch", "-ex", "break main", "-ex", "run", "-ex", "list", project), "nbody.c:", "int main(")
		for _, path := range slices.Concat([]string{installed}, glob(t, home, "clscope", "agent-*", "*", "*.so"), glob(t, home, "clscope", "samples", "*", "build", "*")) {
			suitsOldServer(t, path)
		}
	})

	t.Run("deb", func(t *testing.T) {
		deb, root := glob(t, dist, "*.deb")[0], t.TempDir()
		contains(t, succeeds(t, nil, "dpkg-deb", "--field", deb, "Depends"), "libc6", "libgl1", "libx11-6", "ocl-icd-libopencl1")
		succeeds(t, nil, "dpkg-deb", "--extract", deb, root)
		share := func(path string) string { return glob(t, root, "usr", "share", path)[0] }
		contains(t, succeeds(t, nil, filepath.Join(root, "usr", "bin", "clscope-gui"), "--version"), "clscope-gui version")
		equal(t, "complaints about the desktop entry", succeeds(t, nil, "desktop-file-validate", share("applications/clscope.desktop")), "")
		manual := run(t, environment{"MANWIDTH=200"}, "man", "--warnings", "--local-file", share("man/man1/clscope.1.gz"))
		equal(t, "complaints about the man page", manual.Stderr, "")
		contains(t, manual.Stdout, "clscope profile", "--use-replay", "clscope doctor")
		contains(t, succeeds(t, nil, "bash", "-c", `. "$0" && complete -p clscope`, share("bash-completion/completions/clscope")), "__start_clscope")
		for _, path := range []string{"icons/hicolor/*/apps/clscope.png", "zsh/vendor-completions/_clscope", "fish/vendor_completions.d/clscope.fish", "doc/clscope/docs/install.md"} {
			share(path)
		}
	})
}

func TestDoctorSaysHowToMendEachProblem(t *testing.T) {
	contains(t, succeeds(t, pocl, clscope, "doctor"), "ok       loader", "ok       driver  Portable Computing Language has 1 device", "ok       clang", "ptrace", "ok       agent")
	brokenLoader := filepath.Dir(write(t, filepath.Join(t.TempDir(), "libOpenCL.so.1"), "no library", 0o644))
	for name, c := range map[string]struct {
		env     environment
		wrapper []string
		want    []string
	}{
		"loader":    {pocl.with("LD_LIBRARY_PATH=" + brokenLoader), nil, []string{"problem  loader", brokenLoader, "ocl-icd-libopencl1"}},
		"no driver": {vendors(t, nil), nil, []string{"problem  driver", "pocl-opencl-icd"}},
		"bad file":  {vendors(t, map[string]string{"gone": "/no/libgone.so"}), nil, []string{"problem  driver", "gone.icd) cannot be loaded", "Reinstall"}},
		"clang":     {pocl.with("PATH=" + t.TempDir()), nil, []string{"problem  clang", "apt install clang"}},
		"ptrace":    {pocl, []string{debuggee(t, "no_ptrace.c", plainBuild)}, []string{"problem  ptrace", "SYS_PTRACE"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, c.env, append(c.wrapper, clscope, "doctor")...)
			equal(t, "exit", result.Code, 1)
			equal(t, "problems", strings.Count(result.Stdout, "problem  "), 1)
			contains(t, result.Stdout, c.want...)
		})
	}
}
