package session

// LineProfile says what each line of the kernels costs. It is modelled from replays of their source, and is not read
// from hardware. docs/line-profile.md defines the figures.
type LineProfile struct {
	// Wavefront is how many work-items are taken to run in step.
	Wavefront int             `json:"wavefront"`
	Kernels   []KernelProfile `json:"kernels"`
	// Dispatches are in the order of their replays. Only the first of each kernel are listed.
	Dispatches []DispatchProfile `json:"dispatches"`
}

// KernelProfile sums up the dispatches of one kernel from one source.
type KernelProfile struct {
	Kernel     string `json:"kernel"`
	Dispatches int64  `json:"dispatches"`
	Counts
	// Files hold the lines that have code, whether or not it ran.
	Files []FileProfile `json:"files"`
}

// FileProfile has the lines of one file, in order. Its place is that of the first.
type FileProfile struct {
	Place
	Lines []LineCounts `json:"lines"`
}

// LineCounts is the cost of one line.
type LineCounts struct {
	Line int `json:"line"`
	Counts
}

// DispatchProfile is the cost of one dispatch. Its executions are its work-items.
type DispatchProfile struct {
	Dispatch uint64 `json:"dispatch"`
	Kernel   string `json:"kernel"`
	Counts
	// DeviceTime is what the driver measured, or 0.
	DeviceTime int64 `json:"device_ns,omitempty"`
	// Command is the dispatch's number among the commands of the session's trace, if it was recorded.
	Command *uint32 `json:"command,omitempty"`
	// The rates are for each second of DeviceTime.
	BytesPerSecond      float64 `json:"bytes_per_second,omitempty"`
	FloatOpsPerSecond   float64 `json:"float_ops_per_second,omitempty"`
	IntegerOpsPerSecond float64 `json:"integer_ops_per_second,omitempty"`
}

// SetDeviceTime also sets the rates.
func (d *DispatchProfile) SetDeviceTime(nanoseconds int64) {
	if d.DeviceTime = nanoseconds; nanoseconds > 0 {
		rate := func(count uint64) float64 { return float64(count) * 1e9 / float64(nanoseconds) }
		d.BytesPerSecond, d.FloatOpsPerSecond, d.IntegerOpsPerSecond = rate(d.DeviceBytes()), rate(d.FloatOps), rate(d.IntegerOps)
	}
}

// Counts are summed over work-items.
type Counts struct {
	Executions uint64 `json:"executions"`
	FloatOps   uint64 `json:"float_ops,omitempty"`
	IntegerOps uint64 `json:"integer_ops,omitempty"`
	Loads      uint64 `json:"loads,omitempty"`
	Stores     uint64 `json:"stores,omitempty"`
	Atomics    uint64 `json:"atomics,omitempty"`
	// Read and Written are in bytes. An atomic is among both.
	Read    Traffic `json:"bytes_read,omitzero"`
	Written Traffic `json:"bytes_written,omitzero"`
	// Lanes compares the operations with the room that their wavefronts had for them.
	Lanes Share `json:"lanes,omitzero"`
	// Segments are those of global memory that wavefronts touch, and Passes those that local memory takes to serve them.
	Segments Share `json:"global_segments,omitzero"`
	Passes   Share `json:"local_passes,omitzero"`
	// Sampled is set where those two are estimated from some of the accesses.
	Sampled bool `json:"sampled,omitempty"`
}

// Traffic is bytes by address space.
type Traffic struct {
	Global   uint64 `json:"global,omitempty"`
	Image    uint64 `json:"image,omitempty"`
	Constant uint64 `json:"constant,omitempty"`
	Local    uint64 `json:"local,omitempty"`
	Private  uint64 `json:"private,omitempty"`
}

// Plus returns the sum.
func (t Traffic) Plus(more Traffic) Traffic {
	return Traffic{t.Global + more.Global, t.Image + more.Image, t.Constant + more.Constant, t.Local + more.Local, t.Private + more.Private}
}

// Share compares how much of something would do with how much is taken.
type Share struct {
	Needed uint64 `json:"needed"`
	Taken  uint64 `json:"taken"`
}

// Plus returns the sum.
func (s Share) Plus(more Share) Share { return Share{s.Needed + more.Needed, s.Taken + more.Taken} }

// Efficiency is from 0 to 1, and NaN where nothing is taken.
func (s Share) Efficiency() float64 { return float64(s.Needed) / float64(s.Taken) }

// Add adds other counts.
func (c *Counts) Add(more Counts) {
	*c = Counts{
		c.Executions + more.Executions, c.FloatOps + more.FloatOps, c.IntegerOps + more.IntegerOps,
		c.Loads + more.Loads, c.Stores + more.Stores, c.Atomics + more.Atomics, c.Read.Plus(more.Read), c.Written.Plus(more.Written),
		c.Lanes.Plus(more.Lanes), c.Segments.Plus(more.Segments), c.Passes.Plus(more.Passes), c.Sampled || more.Sampled,
	}
}

// Operations counts the arithmetic and the accesses.
func (c Counts) Operations() uint64 {
	return c.FloatOps + c.IntegerOps + c.Loads + c.Stores + c.Atomics
}

// Heat is what ranks lines: their operations, and the lanes that stand idle meanwhile.
func (c Counts) Heat() uint64 {
	if c.Operations() == 0 {
		return 0
	}
	return c.Lanes.Taken
}

// DeviceBytes counts those that are read or written in global memory and images.
func (c Counts) DeviceBytes() uint64 {
	both := c.Read.Plus(c.Written)
	return both.Global + both.Image
}

// Intensity is the floating-point operations for each of those bytes. It is not finite where there are none.
func (c Counts) Intensity() float64 { return float64(c.FloatOps) / float64(c.DeviceBytes()) }

// WriteLineProfile replaces the line profile atomically.
func (w *Writer) WriteLineProfile(profile *LineProfile) error {
	return w.writeJSON(w.Dir.Path(LineProfileFile), profile)
}

// ReadLineProfile returns nil for a run that made none.
func (d Dir) ReadLineProfile() (profile *LineProfile, err error) {
	if err := d.readOptional(LineProfileFile, &profile); err != nil {
		return nil, err
	}
	return profile, nil
}
