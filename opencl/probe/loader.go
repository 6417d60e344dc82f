package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"clscope/opencl/binding"
)

const loaderArgument = "--probe-loader"

type loaderAnswer struct{ Name, Failure string }

// Loader names the loader that programs get under an environment. The executable must call ServeIfChild first thing.
func Loader(ctx context.Context, environment map[string]string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()
	// A driver's crash must not pass for the loader's, so it is shown none.
	hidden := map[string]string{"OCL_ICD_VENDORS": "/dev/null", "OCL_ICD_FILENAMES": ""}
	output, err := childCommand(ctx, []string{loaderArgument, "", ""}, environment, hidden).Output()
	var a loaderAnswer
	if json.Unmarshal(output, &a) != nil {
		return "", errors.New(binding.LoaderName + " " + howItEnded(err, ctx.Err() != nil, DefaultTimeout))
	} else if a.Failure != "" {
		return "", errors.New(a.Failure)
	}
	return a.Name, nil
}

func describeLoader() loaderAnswer {
	loader, err := binding.Open(binding.LoaderName)
	if err != nil {
		return loaderAnswer{Failure: err.Error()}
	}
	properties := loaderProperties(loader)
	return loaderAnswer{Name: cmp.Or(strings.TrimSpace(Lookup(properties, "CL_ICDL_NAME")+" "+Lookup(properties, "CL_ICDL_VERSION")), binding.LoaderName)}
}
