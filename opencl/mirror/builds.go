package mirror

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"clscope/opencl/agent"
	"clscope/opencl/capture"
)

// maxSharedBuilds bounds the builds that are kept in case the same program is built again.
const maxSharedBuilds = 64

// build is a recipe compiled for a device. Its other fields are set once done is closed.
type build struct {
	done   chan struct{}
	source *capture.Source // nil if clang failed
	loaded Program
	err    error
}

var inclusion = regexp.MustCompile(`^[ \t]*(include|import)`)

func (r *recipe) readsFiles() bool {
	return slices.ContainsFunc(r.Units, func(u capture.Unit) bool {
		if u.Sealed {
			return false
		}
		for after := range strings.SplitSeq(string(u.Source), "#") {
			if inclusion.MatchString(after[:min(len(after), 80)]) {
				return true
			}
		}
		return strings.Contains(u.Options, "-include")
	})
}

// compileAhead starts to compile a program for its first device, which is mostly its only one.
func (p *process) compileAhead(c *agent.Call, handle uint64, awaitFiles bool) {
	if !p.expectsCaptures() {
		return
	}
	devices := c.Words("device_list")
	if len(devices) == 0 || !slices.Contains(devicesOf(c, handle), devices[0]) {
		devices = devicesOf(c, handle)
	}
	if len(devices) == 0 {
		return
	}
	g, d := p.programAt(handle), p.deviceAt(c, devices[0])
	p.mu.Lock()
	r := g.recipeFor(d.handle)
	p.mu.Unlock()
	// An object is compiled again when it is linked, so now it matters only for its files.
	if r.missing == nil && (c.Name != "clCompileProgram" || r.readsFiles()) {
		if b := p.startCompiling(g, r, d); awaitFiles && r.readsFiles() {
			<-b.done
		}
	}
}

// buildFor waits for a program's build.
func (p *process) buildFor(handle uint64, d *device) (*build, error) {
	p.mu.Lock()
	g := p.programs[handle]
	r := g.recipeFor(d.handle)
	p.mu.Unlock()
	if r.missing != nil {
		return nil, r.missing
	}
	b := p.startCompiling(g, r, d)
	<-b.done
	return b, b.err
}

// bestRecipe has the included files in it, if they are known by now.
func (p *process) bestRecipe(handle, device uint64) *recipe {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.programs[handle]
	r := g.recipeFor(device)
	if g == nil || g.builds[r][device] == nil || !r.readsFiles() {
		return r
	}
	select {
	case <-g.builds[r][device].done:
		if source := g.builds[r][device].source; source != nil {
			return &recipe{Units: source.Program.Units, Built: r.Built, stored: r.stored}
		}
	default:
	}
	return r
}

func (p *process) startCompiling(g *program, r *recipe, d *device) *build {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g.builds[r] == nil {
		g.builds[r] = map[uint64]*build{}
	}
	if b := g.builds[r][d.handle]; b != nil {
		return b
	}
	b, fresh := p.sharedBuild(r, d.Device)
	if g.builds[r][d.handle] = b; fresh {
		language := p.languageOf(d.Device)
		p.compilations.Go(func() {
			defer close(b.done)
			b.err = p.compile(b, r, d.Device, language)
		})
	}
	return b
}

func (m *Mirror) sharedBuild(r *recipe, d capture.Device) (b *build, fresh bool) {
	b = &build{done: make(chan struct{})}
	if r.readsFiles() {
		return b, true
	}
	key := digestOf(r.Units, d)
	m.mu.Lock()
	defer m.mu.Unlock()
	if shared := m.builds[key]; shared != nil {
		return shared, false
	} else if len(m.builds) == maxSharedBuilds {
		clear(m.builds)
	}
	m.builds[key] = b
	return b, true
}

func (m *Mirror) compile(b *build, r *recipe, d capture.Device, language func() int) error {
	if slices.ContainsFunc(r.Units, func(u capture.Unit) bool { return !strings.Contains(u.Options, "-cl-std=") }) {
		d.Language = language()
	}
	m.compiling <- struct{}{}
	defer func() { <-m.compiling }()
	output, err := m.Compiler.Compile(m.whileCompiled, capture.Program{Units: r.Units}, d)
	if m.whileCompiled.Err() != nil {
		return ErrCancelled
	} else if err != nil {
		return err
	}
	if err := r.verifyFiles(output.Program); err != nil {
		return err
	}
	source, err := capture.NewSource(output.Program, d)
	if err != nil {
		return err
	}
	b.source = source
	b.loaded, err = m.Client.Load(output.IR)
	return err
}

// verifyFiles matters for a binary from an earlier run, whose files were not read at the time.
func (r *recipe) verifyFiles(sealed capture.Program) error {
	for i, unit := range sealed.Units {
		for path := range unit.Files {
			if info, err := os.Stat(path); r.stored && !r.Units[i].Sealed && err == nil && info.ModTime().After(r.Built) {
				return fmt.Errorf("%s has changed since the program's binary was built", path)
			}
		}
	}
	return nil
}
