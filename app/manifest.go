package app

import (
	"maps"
	"os"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"

	"clscope/session"
)

// openCLVariable matches the variables of loaders and drivers, which are the only ones whose values are kept.
var openCLVariable = regexp.MustCompile(`^(OCL|OPENCL|CL|POCL|RUSTICL|CLOVER|PYOPENCL|OCLGRIND|AMD_OCL|GPU_(MAX|FORCE|SINGLE|USE|DEVICE))_|^(CUDA|ROCR|HIP)_VISIBLE_DEVICES$`)

func describeTarget(target Target, environment map[string]string) session.Manifest {
	m := session.Manifest{
		Executable: target.Executable, Arguments: target.Arguments, WorkingDirectory: target.workingDirectory(),
		SourceFolders: target.sourceFolders(), Platform: target.Platform, System: describeSystem(),
		Environment: map[string]string{}, Variables: slices.Sorted(maps.Keys(target.Environment)),
	}
	for name, value := range environment {
		if openCLVariable.MatchString(name) {
			m.Environment[name] = value
		}
	}
	for _, f := range target.Recording.LeftOut() {
		m.LeftOut = append(m.LeftOut, f.Name)
	}
	return m
}

func describeSystem() session.System {
	var name unix.Utsname
	_ = unix.Uname(&name) // cannot fail with a valid pointer
	return session.System{
		Host:   unix.ByteSliceToString(name.Nodename[:]),
		Kernel: unix.ByteSliceToString(name.Release[:]),
		OS:     findInFile("/etc/os-release", `(?m)^PRETTY_NAME="?([^"\n]*)`),
		CPU:    findInFile("/proc/cpuinfo", `(?m)^model name\s*: (.*)`),
	}
}

// findInFile reads only the start: all of /proc/cpuinfo is slow to make on a large machine.
func findInFile(path, pattern string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 1024)
	n, _ := file.Read(start)
	if m := regexp.MustCompile(pattern).FindSubmatch(start[:n]); m != nil {
		return string(m[1])
	}
	return ""
}

func environ(environment map[string]string) []string {
	variables := make([]string, 0, len(environment))
	for _, name := range slices.Sorted(maps.Keys(environment)) {
		variables = append(variables, name+"="+environment[name])
	}
	return variables
}
