package summary

import (
	"cmp"
	"fmt"
	"slices"

	"clscope/opencl/api"
	"clscope/profiler/trace"
)

// FailedBuilds has a sentence for each of the first few builds that failed for different reasons.
func FailedBuilds(t *trace.Trace) (sentences []string) {
	const looked, listed = 100, 3
	var reasons []string
	for _, program := range t.Programs {
		for _, build := range program.Builds {
			if build.Status == 0 || len(reasons) == looked || len(sentences) == listed {
				continue
			}
			reason := cmp.Or(t.FirstError(build), api.StatusName(build.Status))
			if !slices.Contains(reasons, reason) {
				sentences = append(sentences, fmt.Sprintf("%s failed for program %d: %s", build.Function, program.Number, reason))
			}
			reasons = append(reasons, reason)
		}
	}
	return sentences
}
