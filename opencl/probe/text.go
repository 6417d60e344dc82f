package probe

import (
	"fmt"
	"strings"
)

// PropertiesText lists properties under a heading.
func PropertiesText(heading string, properties []Property) string {
	var out strings.Builder
	out.WriteString(heading + "\n")
	for _, p := range properties {
		out.WriteString(strings.TrimRight(fmt.Sprintf("  %-54s %s", p.Name, p.Value), " ") + "\n")
	}
	return out.String()
}

// Text lists every property of every platform and device, and then the drivers that failed.
func (s System) Text() string {
	var parts []string
	for _, platform := range s.Platforms {
		parts = append(parts, PropertiesText(fmt.Sprintf("Platform: %s (%s)", platform.Name, platform.Driver), platform.Properties))
		for _, device := range platform.Devices {
			parts = append(parts, PropertiesText("Device: "+device.Name, device.Properties))
		}
		if len(platform.Devices) == 0 {
			parts = append(parts, platform.Name+" has no device.\n")
		}
	}
	if s.Loader != nil {
		parts = append(parts, PropertiesText("Loader", s.Loader))
	}
	for _, failure := range s.Failures {
		parts = append(parts, failure.String()+"\n"+failure.Remedy+"\n")
	}
	return strings.Join(parts, "\n")
}
