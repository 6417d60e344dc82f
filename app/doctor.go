package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"clscope/debugger/host"
	"clscope/debugger/ptrace"
	"clscope/opencl/agent"
	"clscope/opencl/probe"
	"clscope/profiler/units"
	"clscope/session"
)

// Health says how well something that clscope needs is doing.
type Health string

// The states of health.
const (
	Healthy Health = "ok"
	// Limited leaves Profile, Debug and Check working.
	Limited Health = "warning"
	Broken  Health = "problem"
)

// Diagnosis is the state of one thing that clscope needs.
type Diagnosis struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	session.Notice
}

func healthy(subject, format string, args ...any) Diagnosis {
	return Diagnosis{subject, Healthy, session.Notice{Cause: fmt.Sprintf(format, args...)}}
}

// Doctor examines the loader, the drivers, clang, the permission to trace, and the agent's folder.
func (a *App) Doctor(ctx context.Context) []Diagnosis {
	loader := examineLoader(ctx, a.environment)
	diagnoses := []Diagnosis{loader}
	if loader.Health == Healthy {
		diagnoses = append(diagnoses, a.examineDrivers(ctx)...)
	}
	return append(diagnoses, a.examineClang(), examinePtrace(), a.examineAgent())
}

func examineLoader(ctx context.Context, environment map[string]string) Diagnosis {
	name, err := probe.Loader(ctx, environment)
	if err != nil {
		return Diagnosis{"loader", Broken, session.Notice{
			Cause:  fmt.Sprintf("There is no OpenCL loader, so no driver can be reached: %v.", err),
			Remedy: "Install one (apt install ocl-icd-libopencl1, or dnf install ocl-icd), or add its folder to LD_LIBRARY_PATH.",
		}}
	}
	return healthy("loader", "%s", name)
}

func (a *App) examineDrivers(ctx context.Context) (diagnoses []Diagnosis) {
	system := probe.Run(ctx, probe.Options{Environment: a.environment})
	devices := 0
	for _, platform := range system.Platforms {
		var names []string
		for _, device := range platform.Devices {
			names = append(names, device.Name)
		}
		if devices += len(names); len(names) > 0 {
			diagnoses = append(diagnoses, healthy("driver", "%s has %s: %s", platform.Name, units.Plural(int64(len(names)), "device", "devices"), strings.Join(names, ", ")))
			continue
		}
		diagnoses = append(diagnoses, Diagnosis{"driver", Limited, session.Notice{
			Cause:  fmt.Sprintf("%s (%s) has no device.", platform.Name, platform.Driver),
			Remedy: "If it should have one, check that you may open /dev/dri, /dev/kfd or /dev/nvidia*. Rusticl needs RUSTICL_ENABLE.",
		}})
	}
	for _, failure := range system.Failures {
		diagnoses = append(diagnoses, Diagnosis{"driver", Limited, session.Notice{Cause: failure.String(), Remedy: failure.Remedy}})
	}
	if devices == 0 {
		diagnoses = append(diagnoses, Diagnosis{"driver", Broken, session.Notice{
			Cause: fmt.Sprintf("No driver in %s has a device.", probe.VendorsPath(a.environment)), Remedy: driverRemedy,
		}})
	}
	return diagnoses
}

func (a *App) examineClang() Diagnosis {
	compiler, err := a.findClang()
	if failure, failed := errors.AsType[*Failure](err); failed {
		return Diagnosis{"clang", Broken, session.Notice{Cause: failure.Cause + " Profile and the host debugger work without it.", Remedy: failure.Remedy}}
	}
	return healthy("clang", "%s, version %d", compiler.Path, compiler.Version)
}

// examinePtrace traces a child, as a run does: a system may allow the call, and still refuse each process.
func examinePtrace() Diagnosis {
	if err := ptrace.Try("/proc/self/exe"); err != nil {
		return Diagnosis{"ptrace", Broken, explainForbidden(host.ForbiddenError{Err: err}, 0).Notice}
	} else if findInFile(ptraceScopeFile, `(\d)`) == "1" {
		return Diagnosis{"ptrace", Limited, session.Notice{
			Cause:  "Programs that clscope starts can be debugged. Only root can attach to others, since kernel.yama.ptrace_scope is 1.",
			Remedy: ptraceScopeRemedy,
		}}
	}
	return healthy("ptrace", "programs can be debugged")
}

func (a *App) examineAgent() Diagnosis {
	library, err := agent.Install(a.agentDirs...)
	if err != nil {
		return Diagnosis{"agent", Broken, noPlaceForAgent(err).Notice}
	}
	return healthy("agent", "%s", library)
}
