package clang

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"clscope/opencl/capture"
)

// onEachClang runs a test on every installed version.
func onEachClang(t *testing.T, test func(*testing.T, *Compiler)) {
	t.Helper()
	compilers := Installed(os.Getenv("PATH"))
	if len(compilers) == 0 {
		t.Fatal(ErrMissing)
	}
	for _, c := range compilers {
		t.Run(filepath.Base(c.Path), func(t *testing.T) { test(t, c) })
	}
}

func program(units ...capture.Unit) capture.Program { return capture.Program{Units: units} }

func compile(t *testing.T, c *Compiler, p capture.Program, device capture.Device, want ...string) Output {
	t.Helper()
	output, err := c.Compile(t.Context(), p, device)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range want {
		if !strings.Contains(string(output.IR), part) {
			t.Errorf("no %q in:\n%s", part, output.IR)
		}
	}
	return output
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestSourceThatDriversAccept(t *testing.T) {
	source := "\ufeffinline int plain(int x) { return x + A; }\r\n" +
		"__attribute__((always_inline)) inline int always(int x) { return x * B(2); }\r\n" +
		"void takes(global uint *p) { half h = 1; *p = h; }\r\n#line 70 \"other.cl\"\r\n" +
		"kernel void k(global int *a) { takes(a); *a = always(plain(C)); }\r\n"
	unit := capture.Unit{Source: []byte(source), Options: `-D A=1234 "-DB(x)=(x + 1)" -DC="4 + 5" -cl-nv-verbose -cl-intel-no-prera-scheduling -O3 -Werror -cl-std=CL3.1`}
	onEachClang(t, func(t *testing.T, c *Compiler) {
		compile(t, c, program(unit), capture.GenericDevice(), "spir_func i32 @plain(i32 noundef %x)", "call spir_func i32 @always(", ", 1234", "noundef 9)",
			`filename: "program.cl"`, `filename: "other.cl"`, "line: 70", "alloca")
	})
}

func TestMacrosAreTheDevices(t *testing.T) {
	device := capture.Device{Version: 300, Language: 300, Extensions: []string{"cl_khr_fp64", "cl_vendor_thing"}, Features: []string{"__opencl_c_int64"}}
	source := `
		#if defined cl_khr_fp16 || defined cl_khr_subgroup_shuffle || defined __opencl_c_images || defined __IMAGE_SUPPORT__ || \
			defined __opencl_c_generic_address_space || defined __opencl_c_atomic_scope_all_devices || defined cl_khr_int64_base_atomics
		#error too many
		#endif
		#if !(cl_khr_fp64 && __opencl_c_fp64 && cl_vendor_thing && __OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 300 && __FAST_RELAXED_MATH__)
		#error too few
		#endif`
	onEachClang(t, func(t *testing.T, c *Compiler) {
		compile(t, c, program(capture.Unit{Source: []byte(source), Options: "-cl-fast-relaxed-math"}), device)
	})
}

func TestBuiltInsOfEachVersionAreDeclared(t *testing.T) {
	const common = "long l = 1; a[0] = read_imagef(in, (int2)0).x + sin((double)l) + sin((half)1) + atom_add((global long *)a, 1); write_imagei(out, (int4)0, 1);" +
		"vstorea_half2((float2)1, 0, (global half *)a);"
	const newer = "a[1] = work_group_reduce_add(1) + sub_group_reduce_add(2) + atomic_fetch_add((global atomic_int *)a, 1) + *to_global((int *)a);"
	onEachClang(t, func(t *testing.T, c *Compiler) {
		for options, body := range map[string]string{"-cl-std=CL1.2": common, "-cl-std=CL2.0": common + newer, "-cl-std=CL3.0": common + newer} {
			source := "kernel void k(global int *a, read_only image2d_t in, write_only image3d_t out) {" + body + "}"
			compile(t, c, program(capture.Unit{Source: []byte(source), Options: options}), capture.GenericDevice(), "@_Z3sinDh(")
		}
	})
}

func TestSealedProgramNeedsNoFiles(t *testing.T) {
	onEachClang(t, func(t *testing.T, c *Compiler) {
		dir := filepath.Join(t.TempDir(), `a "földer"`)
		write(t, filepath.Join(dir, "inc/a.h"), "#include \"../b.h\"\nint a(void) { return B; }\n")
		write(t, filepath.Join(dir, "b.h"), "#define B 4321\n")
		write(t, filepath.Join(dir, "sub/c.h"), "#define C 8765\n")
		unit := capture.Unit{Directory: dir, Options: "-I inc -DWHERE=sub", Headers: map[string][]byte{"given/d.h": []byte("int d(void) { return 7; }\n")},
			Source: []byte("#define S(x) #x\n#define X(x) S(x)\n#include <a.h>\n#include X(WHERE/c.h)\n#include \"given/d.h\"\nkernel void k(global int *p) { *p = C; }\n")}
		sealed := compile(t, c, program(unit), capture.GenericDevice()).Program
		if got := len(sealed.Units[0].Files); got != 3 {
			t.Errorf("got %d included files, want 3", got)
		}
		write(t, filepath.Join(dir, "b.h"), "#error changed\n")
		if err := os.RemoveAll(filepath.Join(dir, "inc")); err != nil {
			t.Fatal(err)
		}
		compile(t, c, sealed, capture.GenericDevice(), "ret i32 4321", "i32 8765", `filename: "given/d.h"`, `/inc/a.h"`)

		sealed.Units[0].Files, sealed.Units[0].Source = nil, []byte("#include \"sub/c.h\"\n")
		if _, err := c.Compile(t.Context(), sealed, capture.GenericDevice()); err == nil || !strings.Contains(err.Error(), ": program.cl:1:10: fatal error: 'sub/c.h' file not found") {
			t.Errorf("a sealed unit read the disk: %v", err)
		}
	})
}

func TestUnitsAreLinked(t *testing.T) {
	const shared = "inline int both(int x) { return x + 1; }\n"
	p := program(
		capture.Unit{Source: []byte(shared + "int other(int);\nstatic int own(void) { return 11; }\nkernel void k(global int *a) { *a = other(both(own())); }\n")},
		capture.Unit{Source: []byte(shared + "static int own(void) { return N; }\nint other(int x) { return both(x) + own(); }\n"), Options: "-DN=22"})
	onEachClang(t, func(t *testing.T, c *Compiler) {
		compile(t, c, p, capture.GenericDevice(), "@other(i32 noundef %x)", "ret i32 11", "ret i32 22", `filename: "program-2.cl"`, "spir_kernel void @k(")
	})
}

func TestOptionsCannotWriteFilesOrLoadPlugins(t *testing.T) {
	onEachClang(t, func(t *testing.T, c *Compiler) {
		dir := t.TempDir()
		write(t, dir+"/more", "-MD -MF "+dir+"/written")
		options := strings.ReplaceAll("-o D/written -MD -MF D/written -Xclang -load -Xclang D/none.so -fplugin=D/none.so -fpass-plugin=D/none.so "+
			"@D/more -I @D/more -D @D/more -include-pch D/none --config D/more -save-temps -Wp,-MD,D/written -ftime-trace=D/written", "D/", dir+"/")
		unit := capture.Unit{Source: []byte("kernel void k() {}"), Options: options, Directory: dir, Headers: map[string][]byte{"../.." + dir + "/written": nil}}
		compile(t, c, program(unit), capture.GenericDevice(), "@k(")
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the folder holds %v", entries)
		}
	})
}

func TestClangThatHangsIsEnded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clang")
	write(t, path, "#!/bin/sh\nsleep 60\n")
	c := &Compiler{Path: path, Timeout: 100 * time.Millisecond}
	if _, err := c.Compile(t.Context(), program(capture.Unit{}), capture.GenericDevice()); err == nil || err.Error() != "clang did not finish within 100ms" {
		t.Errorf("got %v", err)
	}
}

func TestUnsuitableClangIsNamed(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "clang"), "#!/bin/sh\necho /usr/lib/clang/11.0.1\n")
	if _, err := Find("", dir); !errors.Is(err, ErrMissing) || !strings.HasSuffix(err.Error(), "/clang is version 11") {
		t.Errorf("got %v", err)
	}
}
