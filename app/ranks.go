package app

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"strconv"

	"clscope/session"
)

var unfitForName = regexp.MustCompile(`[^\w.-]+`)

// rankIn finds the parallel job that a launcher has started us in. A job of one rank is an ordinary run.
func rankIn(environment map[string]string) (job *session.Job, rank int) {
	var id, number, size string
	// mpirun comes first: within Slurm, its ranks inherit the variables of its helper's step.
	if number = environment["OMPI_COMM_WORLD_RANK"]; number != "" {
		id, size = cmp.Or(environment["PMIX_NAMESPACE"], environment["OMPI_MCA_ess_base_jobid"]), environment["OMPI_COMM_WORLD_SIZE"]
		// Open MPI 4 has only 65,536 ids, but draws this for each job.
		if key := environment["OMPI_MCA_orte_precondition_transports"]; key != "" {
			id += "-" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(key))), 16)
		}
	} else if step := environment["SLURM_STEP_ID"]; step != "" {
		id, number, size = environment["SLURM_JOB_ID"]+"."+step, environment["SLURM_PROCID"], environment["SLURM_STEP_NUM_TASKS"]
	}
	rank, err := strconv.Atoi(number)
	ranks, _ := strconv.Atoi(size) // it is then 0
	if err != nil || ranks < 2 || rank < 0 || rank >= ranks {
		return nil, 0
	}
	return &session.Job{ID: unfitForName.ReplaceAllString(id, "-"), Size: ranks}, rank
}
