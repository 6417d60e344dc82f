// Package analyzer compiles OpenCL C for GPUs that need not be present, with the user's clang and a library of
// the built-in functions, and reads from the assembly what each kernel uses.
package analyzer

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"clscope/profiler/occupancy"
)

// Caveat goes with every figure.
const Caveat = "These figures come from clang. The driver has a compiler of its own, so its figures may differ."

// MaxSource is the size of the largest source that is compiled.
const MaxSource = 64 << 20

// sourceName is what clang calls the source, whatever its own name is.
const sourceName = "clscope-source.cl"

// Source is a program to compile.
type Source struct {
	// Name is the one by which messages know it.
	Name, Text, Options string
	// Directory is where relative paths in the options start, and Folders are searched for its includes.
	Directory string
	Folders   []string
	// GroupSize is for the occupancy of kernels that require none. Zero means 256.
	GroupSize int
	// Timeout bounds each run of a compiler. Zero means the default.
	Timeout time.Duration
}

// Build is a source compiled for one target.
type Build struct {
	Target   string `json:"target"` // as it was asked for
	Chip     string `json:"chip"`   // as clang names it
	Compiler string `json:"compiler"`
	Note     string `json:"note"`
	// Warnings say why figures are missing or too low.
	Warnings    []string         `json:"warnings,omitempty"`
	Diagnostics []Diagnostic     `json:"diagnostics,omitempty"`
	Model       *occupancy.Model `json:"model,omitempty"`
	Kernels     []Kernel         `json:"kernels"`
	// Failed is set where clang refused the source.
	Failed bool   `json:"failed,omitempty"`
	Log    string `json:"-"`
	// Module and Assembly are as clang wrote them, and IR and ISA what is shown of them.
	Module   []byte `json:"-"`
	Assembly []byte `json:"-"`
	IR       []Line `json:"-"`
	ISA      []Line `json:"-"`
}

// Line is a line of IR or assembly. Source is the line that it comes from, or 0.
type Line struct {
	Text   string
	Source int
}

// Listing returns lines as text, with each source line before what was made of it.
func Listing(lines []Line, source Source) string {
	var out strings.Builder
	texts, last := strings.Split(source.Text, "\n"), 0
	for _, line := range lines {
		if n := line.Source; n != last && n > 0 && n <= len(texts) {
			fmt.Fprintf(&out, "; %s:%d: %.120s\n", filepath.Base(source.Name), n, strings.TrimSpace(texts[n-1]))
			last = n
		}
		out.WriteString(line.Text + "\n")
	}
	return out.String()
}

// Kernel is what a kernel uses. A figure is nil where the target has none.
type Kernel struct {
	Name    string `json:"name"`
	VGPRs   *int   `json:"vgprs"`
	SGPRs   *int   `json:"sgprs"`
	LDS     *int   `json:"lds_bytes"`
	Scratch *int   `json:"scratch_bytes"`
	Code    *int   `json:"code_bytes"`
	// VirtualRegisters are those that PTX declares, which the driver's compiler maps to far fewer.
	VirtualRegisters *int `json:"virtual_registers,omitempty"`
	// Mix counts the instructions by kind, without those of functions that the kernel calls.
	Instructions int            `json:"instructions"`
	Mix          map[string]int `json:"instruction_mix"`
	GroupSize    int            `json:"work_group_size"`
	Percent      *float64       `json:"occupancy_percent"`
	Waves        *int           `json:"wavefronts"`
	Limits       []string       `json:"limited_by,omitempty"`
	// ClangWaves is clang's own figure for the wavefronts on one SIMD.
	ClangWaves *int `json:"clang_wavefronts_per_simd,omitempty"`
}

func orZero(figure *int) int {
	if figure == nil {
		return 0
	}
	return *figure
}

// Usage returns the kernel's inputs to an estimate of occupancy.
func (k Kernel) Usage() occupancy.Usage {
	return occupancy.Usage{VGPRs: orZero(k.VGPRs), SGPRs: max(0, orZero(k.SGPRs)-occupancy.VCC), LDS: orZero(k.LDS), GroupSize: k.GroupSize}
}
