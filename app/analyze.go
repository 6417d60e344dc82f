package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"clscope/opencl/clang"
	"clscope/opencl/probe"
	"clscope/profiler/analyzer"
	"clscope/profiler/trace"
)

// KernelFile reads a file for the analyzer.
func KernelFile(path string) (analyzer.Source, error) {
	source := analyzer.Source{Name: path}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return source, err
	}
	file, err := os.Open(absolute)
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), analyzer.MaxSource+1))
	}
	if err != nil {
		return source, fail(ExitOwnFailure, "Give a file of OpenCL C, or a session's folder.", "Cannot read %s: %v.", path, reason(err))
	} else if len(text) > analyzer.MaxSource {
		return source, fail(ExitOwnFailure, "", "%s is larger than the limit of %d MiB.", path, analyzer.MaxSource>>20)
	}
	if slices.Contains(text, 0) || bytes.HasPrefix(text, []byte("TraceFileVersion=")) {
		return source, fail(ExitOwnFailure, "Give a file of OpenCL C, or a session's folder.", "%s holds no source: it is a binary file or a trace.", path)
	}
	source.Text, source.Folders = string(text), []string{filepath.Dir(absolute)}
	source.Directory, err = os.Getwd()
	return source, err
}

// SaveKernel writes a source or a binary to a new file or, if before is given, over one that still has that text.
func SaveKernel(path string, before *string, text string) error {
	const remedy = "Choose another name."
	_, missing := os.Lstat(path)
	switch present, _ := KernelFile(path); { // one that cannot be read counts as changed
	case missing != nil:
	case before == nil:
		return fail(ExitOwnFailure, remedy, "%s exists already.", path)
	case present.Text != *before:
		return fail(ExitOwnFailure, remedy, "%s has changed on disk since it was opened.", path)
	case !utf8.ValidString(present.Text):
		return fail(ExitOwnFailure, remedy, "%s is not in UTF-8, so saving would change some of its characters.", path)
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	if err := renameio.WriteFile(path, []byte(text), 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

// KernelProgram returns a session's program with the options of its last build. The trace must be locked.
func KernelProgram(t *trace.Trace, program *trace.Program) (analyzer.Source, error) {
	if program == nil {
		return analyzer.Source{}, errors.New("the session does not have the kernel's program")
	}
	source := analyzer.Source{Name: fmt.Sprintf("program-%d.cl", program.Number), Directory: t.Manifest.WorkingDirectory}
	if source.Folders = t.Manifest.SourceFolders; source.Directory != "" {
		source.Folders = append([]string{source.Directory}, source.Folders...)
	}
	switch {
	case t.Manifest.Imported != nil:
		return source, errors.New("CodeXL's files hold no source")
	case program.Source == 0 && len(program.Inputs) == 1:
		return KernelProgram(t, program.Inputs[0])
	case program.Source == 0:
		return source, fmt.Errorf("program %d was made from %s, so it has no source of its own", program.Number, program.Origin)
	}
	var textErr, optionsErr error
	if source.Text, textErr = t.Dir.Text(program.Source); program.IsBinary() {
		source.Options, optionsErr = t.Dir.Text(program.SourceOptions)
	} else if len(program.Builds) > 0 {
		source.Options, optionsErr = t.Dir.Text(program.Builds[len(program.Builds)-1].Options)
	}
	return source, cmp.Or(textErr, optionsErr)
}

// Analyze compiles a source for several targets at once. Each has a build or an error.
func (a *App) Analyze(ctx context.Context, source analyzer.Source, targets []string) ([]*analyzer.Build, []error) {
	builds, errs := make([]*analyzer.Build, len(targets)), make([]error, len(targets))
	slots := make(chan struct{}, runtime.NumCPU())
	var group sync.WaitGroup
	for i, target := range targets {
		slots <- struct{}{}
		group.Go(func() {
			builds[i], errs[i] = a.analyzer.Build(ctx, source, target)
			errs[i] = explainTools(errs[i])
			<-slots
		})
	}
	group.Wait()
	return builds, errs
}

func explainTools(err error) error {
	if errors.Is(err, clang.ErrMissing) || errors.Is(err, analyzer.ErrNoTools) {
		return fail(ExitOwnFailure, analyzer.Remedy, "%s", sentence(err.Error()))
	}
	return err
}

// Chips lists the analyzer's targets.
func (a *App) Chips(ctx context.Context) ([]analyzer.Chip, error) {
	chips, err := a.analyzer.Chips(ctx)
	return chips, explainTools(err)
}

// BuildWithDrivers builds a source on each installed device.
func (a *App) BuildWithDrivers(ctx context.Context, source analyzer.Source) ([]probe.Built, error) {
	links, err := os.MkdirTemp("", "clscope-folders-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(links) //nolint:errcheck // it is a temporary folder
	options := source.Options
	for i, folder := range source.Folders {
		// Drivers disagree on quotes, so a folder that would need them gets another name.
		if link := filepath.Join(links, fmt.Sprint(i)); shellquote.Join(folder) != folder && os.Symlink(folder, link) == nil {
			folder = link
		}
		options += " -I " + folder
	}
	request := probe.Request{Source: []byte(source.Text), Options: []byte(options), Directory: source.Directory}
	built := probe.Build(ctx, request, probe.Options{Environment: a.environment, Timeout: source.Timeout})
	if len(built) == 0 {
		return nil, fail(ExitOwnFailure, "`clscope devices` says more.", "No installed driver has a device.")
	}
	return built, ctx.Err()
}
