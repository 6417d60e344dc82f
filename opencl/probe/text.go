package probe

import (
	"fmt"
	"slices"
	"strings"
)

// Section is a platform, a device or the loader, with its properties.
type Section struct {
	Title      string
	Properties []Property
}

// Sections lists each platform followed by its devices, and then the loader. Platforms without a device go last.
func (s System) Sections() []Section {
	var used, idle []Section
	for _, platform := range s.Platforms {
		own := []Property{{"Driver", platform.Driver.String()}, {"Devices", fmt.Sprint(len(platform.Devices))}}
		section := Section{"Platform: " + platform.Name, append(own, platform.Properties...)}
		if len(platform.Devices) == 0 {
			idle = append(idle, section)
			continue
		}
		used = append(used, section)
		for i, device := range platform.Devices {
			used = append(used, Section{fmt.Sprintf("Device %d: %s", i, device.Name), device.Properties})
		}
	}
	if s.Loader != nil {
		idle = append(idle, Section{"Loader", s.Loader})
	}
	return slices.Concat(used, idle)
}

// Text lists every property of every platform and device, and then the drivers that failed.
func (s System) Text() string {
	var lines []string
	for _, section := range s.Sections() {
		lines = append(lines, section.Title)
		for _, p := range section.Properties {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("  %-54s %s", p.Name, p.Value), " "))
		}
		lines = append(lines, "")
	}
	for _, failure := range s.Failures {
		lines = append(lines, failure.String(), failure.Remedy, "")
	}
	return strings.Join(lines, "\n")
}
