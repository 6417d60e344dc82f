package codexl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"clscope/opencl/api"
	"clscope/profiler/trace"
	"clscope/session"
)

// The properties of a device. The last is our own, and other readers pass over it.
const (
	platformName    = "Platform Name"
	platformVersion = "Platform Version"
	driverVersion   = "CLDriver Version"
	runtimeVersion  = "CLRuntime Version"
	addressBits     = "NumberAppAddressBits"
	deviceLimits    = "Limits"

	producer      = "clscope"
	unknownDevice = "unknown device"
	// processKey is our own too. Each such line has a process's number, its threads and its name.
	processKey = "Process"
)

// header is the keys and values that open a file.
type header struct {
	values    map[string]string
	devices   map[string]*trace.Device // by the name that rows use
	processes []string
}

func newHeader() *header {
	return &header{values: map[string]string{}, devices: map[string]*trace.Device{}}
}

func rowName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' {
			return '_'
		}
		return r
	}, name)
}

func (h *header) add(line string) {
	key, value, _ := strings.Cut(line, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	described, isDevice := strings.CutPrefix(key, "Device ")
	if key == processKey {
		h.processes = append(h.processes, value)
		return
	} else if !isDevice {
		h.values[strings.ReplaceAll(key, " ", "")] = value
		return
	}
	for _, property := range []string{platformName, platformVersion, driverVersion, runtimeVersion, deviceLimits} {
		name, found := strings.CutSuffix(described, " "+property)
		if !found {
			name, found = strings.CutSuffix(described, " "+strings.ReplaceAll(property, " ", ""))
		}
		if !found {
			continue
		}
		d := h.device(rowName(name))
		if d.Name = name; property == deviceLimits {
			_, _ = fmt.Sscan(value, &d.Type, &d.ComputeUnits, &d.GroupSize, &d.LocalBytes, &d.FloatLanes) // the rest stay unknown
		} else {
			*map[string]*string{platformName: &d.Platform, platformVersion: &d.PlatformVersion, driverVersion: &d.Driver, runtimeVersion: &d.Version}[property] = value
		}
	}
}

// device returns the device that rows know by a name. CodeXL calls every CPU by one name, and knew only GPUs besides.
func (h *header) device(name string) *trace.Device {
	d := h.devices[name]
	if d != nil {
		return d
	}
	d = &trace.Device{Name: cmp.Or(name, unknownDevice)}
	switch name {
	case "":
	case "CPU", "CPU_Device":
		d.Type = uint64(api.Value("CL_DEVICE_TYPE_CPU"))
	default:
		d.Type = uint64(api.Value("CL_DEVICE_TYPE_GPU"))
	}
	for _, other := range h.devices {
		// It ran on one of the platforms that are listed.
		if (name == "" || d.IsCPU()) && other.PlatformVersion != "" {
			d.PlatformVersion = min(cmp.Or(d.PlatformVersion, other.PlatformVersion), other.PlatformVersion)
		}
	}
	h.devices[name] = d
	return d
}

func (h *header) isOurs() bool { return h.values["Producer"] != "" }

func (h *header) manifest(path string) session.Manifest {
	v := h.values
	m := session.Manifest{
		Executable: v["Application"], WorkingDirectory: v["WorkingDirectory"], System: session.System{OS: cmp.Or(v["OSVersion"], v["OsVersion"], v["OS"])},
		StartClock: origin, Imported: &session.Imported{Path: path, RunsCountOnce: !h.isOurs(), Cut: v["RunWasCut"] == "True"},
	}
	if arguments := cmp.Or(v["ApplicationArgs"], v["ApplicationArg"]); arguments != "" {
		m.Arguments = []string{arguments}
	}
	m.LeftOut = strings.FieldsFunc(cmp.Or(v["CLExcludedAPIs"], v["ExcludedAPIs"]), func(r rune) bool { return r == ',' || r == ' ' })
	switch version := v["ProfilerVersion"]; {
	case h.isOurs():
		m.Imported.Producer = v["Producer"]
	case version == "":
		m.Imported.Producer = "one of AMD's profilers"
	case strings.HasPrefix(version, "2."):
		m.Imported.Producer = "AMD APP Profiler " + version
	default:
		m.Imported.Producer = "CodeXL's profiler " + version
	}
	return m
}

// oneLine keeps a user's text from beginning another line of a header.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

// headerLines returns what describes a session in each kind of file that we write.
func headerLines(t *trace.Trace, equals string) []string {
	m := t.Manifest
	arguments := shellquote.Join(m.Arguments...)
	if m.Imported != nil {
		arguments = strings.Join(m.Arguments, " ")
	}
	lines := []string{
		"ProfilerVersion=5.6.0", "Application=" + m.Executable, "ApplicationArgs=" + arguments, "WorkingDirectory=" + m.WorkingDirectory,
		"OS Version=" + m.System.OS, "DisplayName=" + t.Dir.Name(),
	}
	if m.Imported == nil || !m.Imported.RunsCountOnce {
		lines = append(lines, "Producer="+producer)
	}
	seen := map[string]bool{unknownDevice: true}
	for _, p := range t.Processes {
		for _, d := range p.Devices {
			if seen[d.Name] {
				continue
			}
			seen[d.Name] = true
			for _, property := range [][2]string{
				{platformName, d.Platform}, {platformVersion, d.PlatformVersion}, {driverVersion, d.Driver}, {runtimeVersion, d.Version},
				{addressBits, fmt.Sprint(8 * p.Header().WordSize)}, {deviceLimits, fmt.Sprint(d.Type, d.ComputeUnits, d.GroupSize, d.LocalBytes, d.FloatLanes)},
			} {
				lines = append(lines, "Device "+d.Name+" "+property[0]+equals+property[1])
			}
		}
	}
	for i := range lines {
		lines[i] = oneLine.Replace(lines[i])
	}
	return lines
}
