package mirror

import "clscope/opencl/agent"

// references names the objects of a held kernel's arguments. The program may release those once it has enqueued
// the kernel, and the device may yet have to run it.
func (d *dispatch) references() (kept []agent.Copy) {
	for i, a := range d.Arguments {
		handle := agent.Answer(a.Value).Number()
		if object := d.kernel.arguments[uint64(i)].object; a.Omitted || object != nil && !isBlock(object) {
			kept = append(kept, agent.Copy{Kind: agent.KeepObject, Object: handle})
		} else if a.Sampler != nil {
			kept = append(kept, agent.Copy{Kind: agent.KeepSampler, Object: handle})
		}
	}
	return kept
}
