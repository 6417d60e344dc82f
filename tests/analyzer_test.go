package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"clscope/internal/testbed"
	"clscope/opencl/probe"
	"clscope/profiler/dispatch"
)

const tiledKernel = `#include "tile.h"
kernel void tiled(global float *a, int n) {
    local float tile[TILE];
    tile[get_local_id(0)] = sin(a[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[n];
}
`

func tiledFile(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my kernels")
	must(t, os.Mkdir(dir, 0o700))
	write(t, filepath.Join(dir, "tile.h"), "#define TILE 4096\n", 0o600)
	return write(t, filepath.Join(dir, "tiled.cl"), tiledKernel, 0o600)
}

func TestAnalyzeGivesClangsOwnFigures(t *testing.T) {
	path := tiledFile(t)
	var got struct {
		Target  string
		Kernels []map[string]any
	}
	must(t, json.Unmarshal([]byte(succeed(t, environment{"CLSCOPE_CLANG=clang-15"}, "analyze", "--json", "--target", "hawaii", path).Stdout), &got))
	assembly := run(t, nil, "clang-15", "-target", "amdgcn-mesa-mesa3d", "-mcpu=hawaii", "-O3", "-S", "-o", "-",
		"-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/hawaii-amdgcn-mesa-mesa3d.bc", path).Stdout
	for key, comment := range map[string]string{"vgprs": "NumVgprs:", "sgprs": "NumSgprs:", "lds_bytes": "LDSByteSize:", "scratch_bytes": "ScratchSize:", "code_bytes": "codeLenInByte ="} {
		equal(t, key, fmt.Sprint(got.Kernels[0][key]), regexp.MustCompile("; " + comment + ` (\d+)`).FindStringSubmatch(assembly)[1])
	}
	equal(t, "the rest", fmt.Sprint(got.Target, " ", got.Kernels[0]["name"], " ", got.Kernels[0]["occupancy_percent"]), "hawaii tiled 40")
}

func TestAnalyzeExplainsEachFailure(t *testing.T) {
	path := tiledFile(t)
	wrong := write(t, filepath.Join(t.TempDir(), "wrong.cl"), "kernel void k(global int *a) {\n    *a = b;\n}\n", 0o600)
	faulty := func(action string) environment {
		script := "#!/bin/sh\ncase \"$*\" in *-target*) " + action + ";; esac\nexec clang-15 \"$@\"\n"
		return environment{"CLSCOPE_CLANG=" + write(t, filepath.Join(t.TempDir(), "faulty"), script, 0o700)}
	}
	for words, c := range map[string]struct {
		env   environment
		flags []string
		code  int
	}{
		"wrong.cl:2:10: error: use of undeclared": {nil, []string{"--target", "hawaii", wrong}, 1},
		"holds no source":                         {nil, []string{"--target", "hawaii", clscope}, 125},
		`knows the chip "gfx999"`:                 {nil, []string{"--target", "gfx999", path}, 125},
		"segmentation fault":                      {faulty("kill -SEGV $$"), []string{"--target", "hawaii", path}, 125},
		"did not finish within 200ms":             {faulty("sleep 30"), []string{"--timeout", "200ms", "--target", "hawaii", path}, 125},
		"no libclc is in":                         {environment{"CLSCOPE_GPU_LIBRARY=" + t.TempDir()}, []string{"--target", "ptx", path}, 125},
		"a libclc that is no newer":               {environment{"CLSCOPE_CLANG=clang-14"}, []string{"--target", "hawaii", path}, 125},
		"crashed with SIGSEGV while building":     {staged(t, "crash-in-build"), []string{"--drivers", path}, 1},
		"timed out after 200ms":                   {staged(t, "hang-at-load"), []string{"--drivers", "--timeout", "200ms", path}, 1},
		"CL_BUILD_PROGRAM_FAILURE":                {pocl, []string{"--drivers", wrong}, 1},
	} {
		result := run(t, c.env, append([]string{clscope, "analyze"}, c.flags...)...)
		equal(t, words, result.Code, c.code)
		contains(t, result.Stdout+result.Stderr, words)
	}
}

func TestEachDriverBuildsTheSource(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		saved := t.TempDir()
		var got struct{ Drivers []probe.Built }
		must(t, json.Unmarshal([]byte(succeed(t, runtime, "analyze", "--json", "--drivers", "--save", saved, tiledFile(t)).Stdout), &got))
		if k := got.Drivers[0].Kernels[0]; k.Name != "tiled" || k.Local < 16384 || k.GroupSize == 0 {
			t.Errorf("%+v", k)
		}
		equal(t, "the binary's size", testbed.FolderSize(saved), int64(max(1, got.Drivers[0].Size)))
	})
}

func TestASessionsProgramIsAnalyzedWithItsOptions(t *testing.T) {
	p := profile(t, pocl, program(t, "habits"), "spare_memory")
	contains(t, run(t, nil, clscope, "analyze", "--target", "gfx906", string(p.dir)).Stderr, "--program: 1 (bump), 2 (heavy)")
	// The first was built with -DFIXTURE, which this makes an error of.
	contains(t, run(t, nil, clscope, "analyze", "--target", "gfx906", "--program", "1", "--options", "-Dk=FIXTURE", string(p.dir)).Stderr, "#define FIXTURE 1")
	contains(t, succeed(t, nil, "analyze", "--target", "gfx906", "--program", "2", "--isa", string(p.dir)).Stdout, "; program-2.cl:3: for (int i", "v_fma", "may differ")
	contains(t, succeed(t, nil, "occupancy", string(p.dir)).Stdout, "no model of this device", "best in multiples of", "16,384 bytes of local memory")
}

func TestEachDispatchToAKnownChipHasItsOccupancy(t *testing.T) {
	p := profile(t, staged(t, "radeon"), program(t, "habits"), "spare_memory")
	var launches []dispatch.Launch
	must(t, json.Unmarshal([]byte(succeed(t, nil, "occupancy", "--json", string(p.dir)).Stdout), &launches))
	found := map[int]string{}
	for _, l := range launches {
		found[l.Usage.LDS] = fmt.Sprint(l.Count, l.Percent, l.Limits, l.Usage.VGPRs > 0)
	}
	equal(t, "launches", fmt.Sprint(found), "map[1024:3 100 [] true 16384:3 40 [local memory] true]")
	_, advice := p.advice("work-size")
	contains(t, advice, "4 of the 60 compute units")
	if items, text := p.advice("deprecated"); len(items) > 0 {
		t.Errorf("on a platform of OpenCL 1.2: %s", text)
	}
	_, rows := exported(t, p.dir, "run.occupancy")
	contains(t, rows, ",16384,64,256,4,1024,16,1024,0,40,40,16,40,40,9,4\n")
	contains(t, succeed(t, nil, "occupancy", "--target", "Tahiti", "--vgprs", "48", "--sgprs", "16", "--work-group-size", "128").Stdout, "20 of 40 wavefronts", "50%, limited by VGPRs", "← 48")
}
