package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"clscope/app"
	"clscope/profiler/describe"
	"clscope/profiler/query"
	"clscope/profiler/trace"
)

func callLines(t *trace.Trace) string {
	var text strings.Builder
	describer := describe.New(t)
	for id := range trace.CallID(t.CallCount()) {
		call := describer.Call(id)
		fmt.Fprintf(&text, "%s(%s) %s\n", t.NameOf(id.Event()), call.ArgumentLine(), call.Result)
	}
	return text.String()
}

func detailLines(t *trace.Trace, e trace.Event) string {
	details := describe.New(t).Event(e)
	text := details.Title + "\n" + details.Warning + "\n"
	for _, section := range details.Sections {
		for _, field := range section.Fields {
			text += section.Title + "/" + field.Name + " = " + field.Value + "\n"
		}
	}
	return text
}

func TestArgumentsAreDecoded(t *testing.T) {
	tr := index(t, profile(t, pocl, program(t, "objects"), "arguments_of_every_kind").dir)
	contains(t, callLines(tr),
		"clGetDeviceIDs(platform 1, device_type: CL_DEVICE_TYPE_ALL, num_entries: 1, devices: {device 1}, num_devices: NULL) CL_SUCCESS",
		"clCreateCommandQueue(context 1, device 1, properties: 0, returned: queue 1) CL_SUCCESS",
		"flags: CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size: 256, ", `options: "-DFIXTURE"`,
		`clCreateKernel(program 2, kernel_name: "blend", returned: kernel 2 (blend))`,
		"clSetKernelArg(kernel 2 (blend), arg_index: 1 (gain), arg_size: 4, arg_value: 0.5)",
		"work_dim: 2, global_work_offset: NULL, global_work_size: {8, 4}, local_work_size: {4, 2}")
	contains(t, detailLines(tr, trace.CommandID(0).Event()), "blend\n", "/out = buffer 1 (256 B)", "/gain = 0.5\n", "/big = -5000000000",
		"/tint = (1, 2, 3, 4.5)", "/scratch = no value, 128 bytes", "/small = 200")
	contains(t, detailLines(tr, trace.CommandID(1).Event()), "/gain = 2\n")
	contains(t, detailLines(tr, trace.CommandID(2).Event()), "blend\n", "/gain = 0.5\n")
}

func TestFailedCallsShowWhatCanBeRead(t *testing.T) {
	p := profile(t, pocl, program(t, "transparency"), "mistakes")
	tr := index(t, p.dir)
	contains(t, callLines(tr), `kernel_name: "absent", returned: NULL) CL_INVALID_KERNEL_NAME`, "arg_value: 0x10) CL_INVALID_ARG_INDEX", "local_work_size: {7}")
	equal(t, "kernels", len(p.Kernels), 0)
	for text, want := range map[string]int{"failed": 17, "failed ndrange": 2, "absent": 1, "CL_INVALID_KERNEL_NAME": 1, "nothing-has-this": 0} {
		matches, _, err := query.Filter{Text: text}.Calls(t.Context(), tr, 0, nil)
		must(t, err)
		equal(t, "calls that match "+text, len(matches), want)
	}
}

func TestReusedHandlesKeepTheirNames(t *testing.T) {
	onEachRuntime(t, func(t *testing.T, runtime environment) {
		p := profile(t, runtime, program(t, "objects"), "reused_handles")
		equal(t, "even", p.kernel("even").Calls, 5)
		equal(t, "odd", p.kernel("odd").Calls, 4)
		contains(t, callLines(index(t, p.dir)), "clReleaseKernel(kernel 2 (even))", "clReleaseKernel(kernel 9 (odd))")
	})
}

func TestWaitListsLinkCommands(t *testing.T) {
	tr := index(t, profile(t, pocl, program(t, "objects"), "chain").dir)
	before, after := describe.New(tr).Links(trace.CommandID(2).Event())
	equal(t, "before", fmt.Sprint(before), fmt.Sprint([]trace.Event{tr.Command(2).Call.Event(), trace.CommandID(1).Event()}))
	equal(t, "after", fmt.Sprint(after), fmt.Sprint([]trace.Event{trace.CommandID(3).Event()}))
}

func TestOutputEventInTheWaitList(t *testing.T) {
	p := profile(t, staged(t, ""), program(t, "transparency"), "event_in_wait_list")
	contains(t, callLines(index(t, p.dir)), "event_wait_list: {event 1}, event 2")
}

func TestFindStepsThroughMatchesInTime(t *testing.T) {
	tr := index(t, profile(t, pocl, program(t, "objects"), "reused_handles").dir)
	finder, at := query.NewFinder(tr, "ODD"), trace.Event{}
	for step, want := range []struct {
		backwards bool
		command   trace.CommandID
		position  int
	}{{false, 1, 1}, {false, 3, 2}, {true, 1, 1}, {true, 7, 4}, {false, 1, 1}} {
		found, err := finder.Next(t.Context(), at, want.backwards)
		must(t, err)
		equal(t, fmt.Sprint("step ", step), found, query.Found{Event: want.command.Event(), Position: want.position, Count: 4})
		at = found.Event
	}
}

func TestSourcesOptionsAndLogsAreKept(t *testing.T) {
	dir := t.TempDir()
	tr := index(t, profileWith(t, pocl, []string{"-w", dir}, program(t, "objects"), "builds").dir)
	broken := app.ProgramSource(tr, tr.Programs[1], "")
	equal(t, "the joined source", broken.Text, "kernel void broken() { nonsense; }\n// second piece\n")
	contains(t, broken.Builds, "CL_BUILD_PROGRAM_FAILURE", "Options: -DBROKEN=1", "undeclared identifier 'nonsense'")
	equal(t, "calls from the build's callback", tr.Processes[0].Threads[0].Calls[1].Len(), 1)

	linked := app.ProgramSource(tr, tr.KernelOf(tr.Command(0)).Program, "bump")
	contains(t, linked.Text, "kernel void bump")
	contains(t, linked.Builds, "clLinkProgram: CL_SUCCESS", "-DCOMPILED")
	equal(t, "line", linked.Line, 1)

	binary, project := filepath.Join(t.TempDir(), "binary"), []string{"-w", dir}
	load := func(cache string) (*trace.Trace, *trace.Program) {
		tr := index(t, profileWith(t, pocl.with("XDG_CACHE_HOME="+cache), project, program(t, "captures"), "cached_binary", binary).dir)
		return tr, tr.Programs[len(tr.Programs)-1]
	}
	cache := t.TempDir()
	load(cache)
	tr, known := load(cache)
	contains(t, app.ProgramSource(tr, known, "bump").Origin, "from which the program's binary was built")
	forAnalysis, err := app.KernelProgram(tr, known)
	must(t, err)
	contains(t, forAnalysis.Options+" "+forAnalysis.Text, "-DN=17 kernel void bump")

	tr, cached := load(t.TempDir())
	contains(t, app.ProgramSource(tr, cached, "bump").Origin, "made from a binary", "turn the cache off")
	write(t, filepath.Join(dir, "mine.cl"), "\ufeff// mine\r\nkernel void bump(global int *a, int k) {}\r\n", 0o644)
	borrowed := app.ProgramSource(tr, cached, "bump")
	contains(t, borrowed.Origin, "may differ from what ran", "mine.cl")
	equal(t, "line in the user's file", borrowed.Line, 2)
}

func TestTransfersAreMeasuredInBytes(t *testing.T) {
	p := profile(t, pocl, program(t, "objects"), "transfers")
	got := map[string]uint64{}
	for _, transfer := range p.Transfers {
		got[transfer.Kind] = transfer.Bytes
		equal(t, transfer.Kind+" timed", transfer.Timed, transfer.Calls)
	}
	equal(t, "bytes", fmt.Sprint(got), fmt.Sprint(map[string]uint64{"write": 100 + 8*4*16, "copy": 32, "fill": 40, "read": 64, "map": 24, "unmap": 24}))
	tr := index(t, p.dir)
	equal(t, "bytes allocated", tr.Totals.Contexts[0].BufferBytes, 256+256+8*4*16)
	contains(t, callLines(tr), "image_format: {CL_RGBA, CL_FLOAT}", "CL_MEM_OBJECT_IMAGE2D, 8×4", "image 3 (512 B)", "map_flags: CL_MAP_READ")
	contains(t, run(t, nil, clscope, "report", string(p.dir)).Stdout, "Bandwidth (GB/s)", "Longest transfers", "context 1")
}
