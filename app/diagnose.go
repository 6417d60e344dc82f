package app

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const listLibrariesTimeout = 10 * time.Second

// programFile is what the start of an executable says of it.
type programFile struct {
	path        string
	isELF       bool
	machine     elf.Machine
	interpreter string   // the dynamic linker, or a script's interpreter
	arguments   []string // of a script's interpreter
}

func inspect(path string) programFile {
	program := programFile{path: path}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return program
	}
	file, err := os.Open(path)
	if err != nil {
		return program
	}
	defer file.Close()
	// The kernel reads this much of a script's first line.
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	if line, isScript := bytes.CutPrefix(head, []byte("#!")); isScript {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		if words := strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' || r == '\t' }); len(words) > 0 {
			program.interpreter, program.arguments = words[0], words[1:]
		}
	} else if binary, err := elf.NewFile(file); err == nil {
		program.isELF, program.machine = true, binary.Machine
		for _, segment := range binary.Progs {
			if segment.Type == elf.PT_INTERP {
				name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
				program.interpreter = unix.ByteSliceToString(name)
			}
		}
	}
	return program
}

func checkWorkingDirectory(dir string) error {
	const remedy = "Create it, or choose another working directory."
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fail(ExitCannotStart, remedy, "The working directory %s does not exist.", dir)
	case err == nil && !info.IsDir():
		return fail(ExitCannotStart, remedy, "The working directory %s is not a folder.", dir)
	}
	if err := unix.Access(dir, unix.X_OK); err != nil {
		return fail(ExitCannotStart, "Change its permissions, or choose another.", "The working directory %s cannot be entered: %v.", dir, err)
	}
	return nil
}

func (p programFile) checkWordSize(has32BitAgent bool) error {
	if p.machine == elf.EM_386 && runtime.GOARCH == "amd64" && !has32BitAgent {
		return fail(ExitCannotStart, "Install the package gcc-multilib, and build clscope again with make.",
			"%s is a 32-bit program, and this clscope was built without its 32-bit agent.", p.path)
	}
	return nil
}

// explainStart says why the kernel refused to run the program.
func (p programFile) explainStart(err error) *Failure {
	info, statErr := os.Stat(p.path)
	switch {
	case errors.Is(statErr, fs.ErrNotExist) || errors.Is(statErr, syscall.ENOTDIR):
		return fail(ExitNotFound, "Build it, or correct the path.", "The program %s does not exist.", p.path)
	case statErr != nil:
		return fail(ExitCannotStart, "Check the folders on its path.", "The program %s cannot be reached: %v.", p.path, reason(statErr))
	case info.IsDir():
		return fail(ExitCannotStart, "Name the executable inside it.", "The program %s is a directory.", p.path)
	case errors.Is(err, syscall.EACCES) && unix.Access(p.path, unix.X_OK) != nil:
		return fail(ExitCannotStart, "Give it permission with chmod +x, and keep it off file systems that are mounted noexec.", "The program %s is not executable: permission denied.", p.path)
	case errors.Is(err, syscall.ENOEXEC) && p.isELF && p.machine != inspect("/proc/self/exe").machine:
		return fail(ExitCannotStart, "Build it for this machine, or run clscope on the one that it was built for.",
			"The program %s is built for another architecture: %s, where this machine is %s.", p.path, machineName(p.machine), machineName(inspect("/proc/self/exe").machine))
	case errors.Is(err, syscall.ENOEXEC):
		return fail(ExitCannotStart, "If it is a script, begin it with a line such as #!/bin/sh.", "The program %s is in no format that this machine can run.", p.path)
	case p.interpreter != "" && (errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES)):
		return p.missingInterpreter(p.interpreter)
	}
	return fail(ExitCannotStart, "", "The program %s cannot be started: %v.", p.path, reason(err))
}

func machineName(machine elf.Machine) string {
	return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
}

func (p programFile) missingInterpreter(name string) *Failure {
	remedy := "Install it, or correct the script's first line."
	if strings.HasSuffix(name, "\r") {
		remedy = "The script has Windows line ends; convert them with dos2unix."
	} else if p.isELF {
		remedy = "Install the C library that the program was built for."
	}
	return fail(ExitNotFound, remedy, "The program %s needs the interpreter %q, which is missing or cannot be run.", p.path, name)
}

// missingFromEnv explains a script that begins with "#!/usr/bin/env NAME", where PATH has no NAME.
func (p programFile) missingFromEnv(target Target, environment map[string]string) *Failure {
	if filepath.Base(p.interpreter) != "env" || len(p.arguments) != 1 || strings.Contains(p.arguments[0], "/") {
		return nil
	}
	if _, found := target.searchFolders(p.arguments[0], filepath.SplitList(environment["PATH"])); found {
		return nil
	}
	return p.missingInterpreter(p.arguments[0])
}

var (
	libraryNotFound = regexp.MustCompile(`(\S+) => not found`)
	versionNotFound = regexp.MustCompile("(\\S+): version `([^']+)' not found")
)

// missingLibraries asks the program's dynamic linker what it cannot find, as ldd does.
func (p programFile) missingLibraries(dir string, environment map[string]string) *Failure {
	if !p.isELF || p.interpreter == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), listLibrariesTimeout)
	defer cancel()
	path, err := filepath.EvalSymlinks(p.path)
	if err != nil {
		return nil
	}
	linker := exec.CommandContext(ctx, p.interpreter, path)
	linker.Dir, linker.Env = dir, append(environ(environment), "LD_TRACE_LOADED_OBJECTS=1")
	listing, _ := linker.CombinedOutput() // it fails in just the cases that are looked for
	var missing []string
	for _, m := range libraryNotFound.FindAllSubmatch(listing, -1) {
		missing = append(missing, string(m[1]))
	}
	for _, m := range versionNotFound.FindAllSubmatch(listing, -1) {
		missing = append(missing, fmt.Sprintf("version %s of %s", m[2], m[1]))
	}
	if len(missing) == 0 {
		return nil
	}
	remedy := "Install what is missing, or add its folder to LD_LIBRARY_PATH in the run's environment."
	if strings.HasPrefix(missing[0], "libOpenCL") {
		remedy = "Install an OpenCL loader, such as the package ocl-icd-libopencl1."
	}
	return fail(ExitNotFound, remedy, "The program %s needs a shared library that was not found: %s.", p.path, strings.Join(missing, ", "))
}
