package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"clscope/opencl/probe"
)

// System describes the platforms and devices. It leaves a project's environment out, since LD_PRELOAD there
// would have it run that project's code.
// The error is a failure that says why there is no platform; the description then has the drivers that failed.
func (a *App) System(ctx context.Context, timeout time.Duration) (probe.System, error) {
	return a.probe(ctx, probe.Options{Environment: a.environment, Timeout: timeout})
}

// PlatformNames lists the platforms that a project can choose.
func (a *App) PlatformNames(ctx context.Context) (names []string) {
	system, _ := a.probe(ctx, probe.Options{Environment: a.environment, Brief: true}) // the list is then empty
	for _, platform := range system.Platforms {
		names = append(names, platform.Name)
	}
	return names
}

const driverRemedy = "Install your GPU's OpenCL driver, or the package pocl-opencl-icd to run on the CPU."

func (a *App) probe(ctx context.Context, options probe.Options) (probe.System, error) {
	system := probe.Run(ctx, options)
	if ctx.Err() != nil {
		return system, ctx.Err()
	}
	causes := []string{"There is no OpenCL platform."}
	for _, failure := range system.Failures {
		a.Log.Warn(failure.String(), zap.String("remedy", failure.Remedy))
		causes = append(causes, failure.String())
	}
	if len(system.Platforms) > 0 {
		return system, nil
	} else if len(system.Failures) == 0 {
		causes = append(causes, fmt.Sprintf("No driver is listed in %s.", probe.VendorsPath(options.Environment)))
	}
	return system, fail(ExitOwnFailure, driverRemedy, "%s", strings.Join(causes, " "))
}
