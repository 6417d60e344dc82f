package analyzer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"clscope/opencl/clang"
)

// EnvLibrary is the variable that names a folder with libclc or with ROCm's device libraries.
const EnvLibrary = "CLSCOPE_GPU_LIBRARY"

// Remedy says what the analyzer needs.
const Remedy = "Install clang, and a libclc that is no newer than it (apt install clang-15 libclc-15, dnf install clang libclc or pacman -S clang libclc). " +
	clang.EnvClang + " and " + EnvLibrary + " choose others."

// ErrNoTools is the cause where no clang and library go together.
var ErrNoTools = errors.New("no compiler")

// Analyzer knows the installed tools. Any goroutine may use it.
type Analyzer struct {
	compilers func() ([]*clang.Compiler, error)
	folders   []string
}

// New looks for the tools when they are first needed.
func New(getenv func(string) string) *Analyzer {
	a := &Analyzer{folders: []string{getenv(EnvLibrary)}}
	if a.folders[0] == "" {
		a.folders = []string{
			"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc", "/usr/local/share/clc",
			filepath.Join(cmp.Or(getenv("ROCM_PATH"), "/opt/rocm"), "amdgcn/bitcode"), "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", "/usr/lib64/amdgcn/bitcode",
		}
	}
	a.compilers = sync.OnceValues(func() ([]*clang.Compiler, error) {
		first, err := clang.Find(getenv(clang.EnvClang), getenv("PATH"))
		if err != nil || getenv(clang.EnvClang) != "" {
			return []*clang.Compiler{first}, err
		}
		// A library suits best the oldest clang that can read it.
		others := slices.DeleteFunc(clang.Installed(getenv("PATH")), func(c *clang.Compiler) bool { return c.Version == first.Version })
		slices.Reverse(others)
		return append([]*clang.Compiler{first}, others...), nil
	})
	return a
}

// toolchain is a clang with a library of the built-in functions, set up for a target.
type toolchain struct {
	compiler         *clang.Compiler
	machine, library []string
	rocm             bool
}

func (t toolchain) String() string {
	if t.rocm {
		return fmt.Sprintf("clang %d with ROCm's device libraries", t.compiler.Version)
	}
	return fmt.Sprintf("clang %d with libclc", t.compiler.Version)
}

func (t target) libclcFiles() []string {
	switch t.family {
	case r600:
		return []string{t.chip + "-r600--.bc", "cedar-r600--.bc"}
	case ptx:
		return []string{"nvptx64--nvidiacl.bc"}
	default:
		// The library is the same for every chip of the family.
		return []string{"tahiti-amdgcn-mesa-mesa3d.bc"}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// toolchains lists what may serve a target, in the order in which to try it.
func (a *Analyzer) toolchains(t target) (all []toolchain, err error) {
	compilers, err := a.compilers()
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(t.chip, "gfx11") {
		// Version 15 has these chips, but not their larger register file.
		compilers = slices.SortedStableFunc(slices.Values(compilers), func(x, y *clang.Compiler) int { return cmp.Compare(min(y.Version, 16), min(x.Version, 16)) })
	}
	for _, folder := range a.folders {
		folder, _ = filepath.Abs(folder)
		tools := toolchain{machine: []string{"-target", triples[t.family], "-mcpu=" + t.chip}}
		if t.family == ptx {
			tools.machine = []string{"-target", triples[ptx], "-march=" + t.chip}
		}
		if i := slices.IndexFunc(t.libclcFiles(), func(name string) bool { return exists(filepath.Join(folder, name)) }); i >= 0 {
			tools.library = []string{"-nogpulib", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", filepath.Join(folder, t.libclcFiles()[i])}
		} else if tools.rocm = true; t.family == amdgcn && exists(filepath.Join(folder, "ockl.bc")) {
			tools.machine[1], tools.library = "amdgcn-amd-amdhsa", []string{"--rocm-device-lib-path=" + folder}
		} else {
			continue
		}
		for _, tools.compiler = range compilers {
			if all = append(all, tools); t.family == ptx && tools.compiler.Version >= 21 {
				// Without CUDA, these versions would take one of PTX that is too old for the chip.
				all[len(all)-1].machine = append(slices.Clone(tools.machine), "--cuda-feature=+ptx88")
			}
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there is %w for %s: no libclc is in %s", ErrNoTools, t.name, strings.Join(a.folders, ", "))
	}
	return all, nil
}
