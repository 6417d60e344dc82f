package analyzer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"clscope/opencl/clang"
	"clscope/profiler/occupancy"
)

type family int

const (
	amdgcn family = iota
	r600
	ptx
)

var triples = [...]string{amdgcn: "amdgcn-mesa-mesa3d", r600: "r600", ptx: "nvptx64--nvidiacl"}

type target struct {
	name, chip string
	family     family
}

var (
	chipName = regexp.MustCompile(`^[a-z][\w-]*$`)
	ptxNames = []string{"ptx", "nvptx", "nvptx64", "nvidia"}
	// Clang names the Radeon HD 2000 to 4000, but cannot compile a kernel for them.
	olderVLIW = regexp.MustCompile(`^r[sv]?[678]\d0$`)
)

const defaultPTX = "sm_70"

func targetOf(name string) (target, error) {
	t := target{name: name, chip: occupancy.Chip(name)}
	switch {
	case slices.Contains(ptxNames, t.chip):
		t.chip, t.family = defaultPTX, ptx
	case !chipName.MatchString(t.chip):
		return t, unknownChip(name)
	case strings.HasPrefix(t.chip, "sm_"):
		t.family = ptx
	case olderVLIW.MatchString(t.chip):
		return t, fmt.Errorf("clang cannot compile kernels for %s, or any chip before the Radeon HD 5000", name)
	case occupancy.IsVLIW(t.chip):
		t.family = r600
	}
	return t, nil
}

func unknownChip(name string) error {
	return fmt.Errorf("no installed clang knows the chip %q; `clscope analyze --list-targets` lists those that one does", name)
}

// explain says why none of the toolchains served.
func (t target) explain(failures []error) error {
	var reasons []string
	for _, failure := range failures {
		if text := failure.Error(); !strings.Contains(text, "target ID") && !strings.Contains(text, "target CPU") && !strings.Contains(text, "gpu architecture") {
			reasons = append(reasons, text)
		}
	}
	if len(reasons) == 0 {
		return unknownChip(t.name)
	}
	return fmt.Errorf("there is %w for %s: %s", ErrNoTools, t.name, strings.Join(reasons, "; "))
}

// Chip is a target that an installed clang knows.
type Chip struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
}

var (
	listedChip = regexp.MustCompile(`(?m)^\t(gfx[0-9a-f]+|sm_\d+a?|[a-z]+\d*)$`)
	longNumber = regexp.MustCompile(`^(gfx|sm_)1`)
)

// Chips asks the newest clang what it can compile for.
func (a *Analyzer) Chips(ctx context.Context) (chips []Chip, err error) {
	compilers, err := a.compilers()
	if err != nil {
		return nil, err
	}
	newest := slices.MaxFunc(compilers, func(x, y *clang.Compiler) int { return cmp.Compare(x.Version, y.Version) })
	for _, family := range []family{r600, amdgcn, ptx} {
		output, log, err := newest.Run(ctx, "/", "-target", triples[family], "-nogpulib", "-print-supported-cpus")
		if err != nil {
			return nil, err
		}
		var names []string
		for _, match := range listedChip.FindAllStringSubmatch(string(output)+log, -1) {
			if name := match[1]; name != "generic" && !olderVLIW.MatchString(name) && occupancy.Chip(name) == name {
				names = append(names, name)
			}
		}
		// They come by the alphabet, in which gfx1030 is before gfx600.
		slices.SortStableFunc(names, func(x, y string) int {
			return cmp.Compare(len(longNumber.FindString(x)), len(longNumber.FindString(y)))
		})
		for _, name := range names {
			chips = append(chips, Chip{name, occupancy.Aliases(name)})
		}
	}
	return chips, nil
}
