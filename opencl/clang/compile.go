package clang

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"clscope/opencl/capture"
)

// Output is a compiled program.
type Output struct {
	// IR is one module for spir64, unoptimised and with debug information. That knows a unit by
	// capture.UnitName, a header of clCompileProgram by its name, and any other file by its absolute path.
	IR []byte
	// Program is the one that was given, with every unit sealed.
	Program capture.Program
}

var emitIR = []string{"-target", "spir64", "-O0", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w", "-fno-crash-diagnostics"}

var compileSource = []string{
	"-x", "cl", "-g", "-fno-discard-value-names", "-fno-color-diagnostics", "-fno-caret-diagnostics",
	"-fdebug-compilation-dir=.", "-ffile-prefix-map=" + virtualRoot + "/=", "-nostdinc",
	// Newer versions refuse what drivers accept.
	"-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
}

// Compile compiles and links a program as the device's driver would. A fault in the source is a *SourceError.
func (c *Compiler) Compile(ctx context.Context, program capture.Program, device capture.Device) (Output, error) {
	if len(program.Units) == 0 {
		return Output{}, errors.New("the program has no source")
	}
	dir, err := os.MkdirTemp("", "clscope-clang-")
	if err != nil {
		return Output{}, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is a temporary folder
	output := Output{Program: capture.Program{Units: slices.Clone(program.Units)}}
	modules := make([][]byte, len(program.Units))
	for i := range modules {
		if modules[i], err = c.compileUnit(ctx, dir, capture.UnitName(i), &output.Program.Units[i], device); err != nil {
			return Output{}, err
		}
	}
	if output.IR = modules[0]; len(modules) > 1 {
		output.IR, err = c.link(ctx, dir, modules)
	}
	return output, err
}

var unknownFunction = regexp.MustCompile(`implicit declaration of function|undeclared identifier|no matching function`)

// compileUnit also seals the unit.
func (c *Compiler) compileUnit(ctx context.Context, dir, name string, unit *capture.Unit, device capture.Device) ([]byte, error) {
	options, err := ReadOptions(*unit, device)
	if err != nil {
		return nil, err
	}
	overlay, err := c.writeOverlay(dir, name, *unit, device)
	if err != nil {
		return nil, err
	}
	included := filepath.Join(dir, name+".included")
	arguments := slices.Concat(emitIR, compileSource, deviceArguments(device, options.Language), []string{
		"-ivfsoverlay", overlay, "-isystem", c.headers, "-I" + virtualRoot, "-Xclang", "-include", "-Xclang", preludeName,
		"-Xclang", "-header-include-file", "-Xclang", included,
	}, options.arguments, []string{
		"-I" + filepath.Join("/", unit.Directory),
		// The driver looks for its input on the real disk, so the input only names the source.
		"-Xclang", "-include", "-Xclang", filepath.Join(virtualRoot, name), "-S", "-o", "-", "-",
	})
	module, err := c.run(ctx, dir, arguments...)
	// Clang's own table of built-ins is quick, and has gaps that its full header has not.
	if refusal, ok := errors.AsType[*SourceError](err); ok && unknownFunction.MatchString(refusal.Log) {
		module, err = c.run(ctx, dir, slices.Concat([]string{"-cl-no-stdinc", "-Xclang", "-finclude-default-header"}, arguments)...)
	}
	if refusal, ok := errors.AsType[*SourceError](err); ok {
		refusal.Log = strings.ReplaceAll(refusal.Log, virtualRoot+"/", "")
	}
	if err == nil && !unit.Sealed {
		*unit, err = c.seal(*unit, included)
	}
	return module, err
}

var externalFunction = regexp.MustCompile(`(?m)^define (dso_local )?spir_func `)

// link makes functions weak, because each unit that includes an inline function has a definition of it.
func (c *Compiler) link(ctx context.Context, dir string, modules [][]byte) ([]byte, error) {
	var inputs []string
	for i, module := range modules {
		path := filepath.Join(dir, capture.UnitName(i))
		if err := os.WriteFile(path+".ll", externalFunction.ReplaceAll(module, []byte("define weak spir_func ")), 0o600); err != nil {
			return nil, err
		}
		if _, err := c.run(ctx, dir, slices.Concat(emitIR, []string{"-fno-discard-value-names", "-c", "-o", path + ".bc", path + ".ll"})...); err != nil {
			return nil, err
		}
		inputs = append(inputs, "-Xclang", "-mlink-bitcode-file", "-Xclang", path+".bc")
	}
	return c.run(ctx, dir, slices.Concat(emitIR, compileSource, inputs, []string{"-cl-no-stdinc", "-S", "-o", "-", "-"})...)
}
