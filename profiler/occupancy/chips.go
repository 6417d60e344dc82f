package occupancy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// aliases gives clang's name for each chip that has another.
var aliases = func() map[string]string {
	names := map[string]string{}
	for chip, others := range map[string]string{
		"cedar": "palm wrestler", "cypress": "hemlock", "sumo": "sumo2 beavercreek winterpark", "cayman": "aruba antilles devastator scrapper",
		"gfx600": "tahiti", "gfx601": "pitcairn verde capeverde", "gfx602": "oland hainan", "gfx700": "kaveri spectre spooky", "gfx701": "hawaii",
		"gfx703": "kabini kalindi mullins", "gfx704": "bonaire", "gfx801": "carrizo", "gfx802": "iceland tonga",
		"gfx803": "fiji polaris polaris10 polaris11 polaris12 ellesmere baffin lexa vegam", "gfx805": "tongapro", "gfx810": "stoney",
		"gfx900": "vega vega10 mi25", "gfx902": "raven", "gfx904": "vega12", "gfx906": "vega20 mi50 mi60", "gfx909": "raven2", "gfx90c": "renoir",
		"gfx908": "cdna cdna1 arcturus mi100", "gfx90a": "cdna2 aldebaran mi200 mi210 mi250 mi250x", "gfx942": "cdna3 mi300 mi300a mi300x mi325x",
		"gfx950": "cdna4 mi350 mi350x mi355x", "gfx1010": "rdna rdna1 navi10", "gfx1011": "navi12", "gfx1012": "navi14",
		"gfx1030": "rdna2 navi21 siennacichlid", "gfx1031": "navi22 navyflounder", "gfx1032": "navi23 dimgreycavefish", "gfx1033": "vangogh",
		"gfx1034": "navi24 beigegoby", "gfx1035": "rembrandt yellowcarp", "gfx1036": "raphael", "gfx1100": "rdna3 navi31", "gfx1101": "navi32",
		"gfx1102": "navi33", "gfx1103": "phoenix", "gfx1150": "strixpoint", "gfx1151": "strixhalo", "gfx1200": "navi44", "gfx1201": "rdna4 navi48",
	} {
		for name := range strings.FieldsSeq(others) {
			names[name] = chip
		}
	}
	return names
}()

var vliwChips = []string{"cedar", "redwood", "juniper", "cypress", "sumo", "caicos", "turks", "barts", "cayman"}

// IsVLIW reports whether clang's name is that of a Radeon HD 5000 or 6000.
func IsVLIW(chip string) bool { return slices.Contains(vliwChips, chip) }

// Chip returns clang's name for a chip as users write it. What is not known comes back in small letters.
func Chip(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(name)), ":")
	if chip, ok := aliases[strings.NewReplacer(" ", "", "_", "", "-", "").Replace(name)]; ok {
		return chip
	}
	return name
}

var (
	gfxNumber  = regexp.MustCompile(`^gfx(\d{1,2})([0-9a-f]{2})$`)
	deviceWord = regexp.MustCompile(`\w+`)
)

// ChipOfDevice finds the chip in a device's name, such as "gfx906:xnack-" or "AMD Radeon RX 580 (polaris10, LLVM 15)".
func ChipOfDevice(device string) (chip string, found bool) {
	// The name in brackets is the more exact one.
	for _, word := range slices.Backward(deviceWord.FindAllString(device, -1)) {
		if _, found = ModelOf(Chip(word)); found && !strings.Contains(device, "Processor") && !strings.HasPrefix(device, "pthread-") && !strings.HasPrefix(device, "cpu-") {
			return Chip(word), true
		}
	}
	return "", false
}

// GCN returns the model of a generation from 6 to 9.
func GCN(generation int) Model {
	m := Model{"GCN", generation, 64, 4, 40, 16, 256, 4, 800, 16, 64 << 10, 1024}
	if generation < 8 {
		m.SGPRs, m.SGPRStep = 512, 8
	}
	if generation < 7 {
		m.LDS = 32 << 10
	}
	return m
}

// VLIW returns the model of the Radeon HD 5000 and 6000.
func VLIW() Model { return Model{"VLIW", 0, 64, 1, 32, 8, 248, 1, 0, 0, 32 << 10, 256} }

// ModelOf returns the model of a chip, given by clang's name.
func ModelOf(chip string) (Model, bool) {
	if m := VLIW(); IsVLIW(chip) {
		if chip == "cedar" {
			m.Wave = 32
		}
		return m, true
	}
	match := gfxNumber.FindStringSubmatch(chip)
	if match == nil {
		return Model{}, false
	}
	generation, _ := strconv.Atoi(match[1])
	switch variant := match[2]; {
	case generation == 9 && (variant == "08" || variant == "0a" || variant >= "40"):
		return cdna(variant), variant < "51"
	case generation >= 6 && generation <= 9:
		return GCN(generation), true
	}
	return rdna(generation, match[2]), generation == 10 || generation == 11 || (generation == 12 && match[2] < "50")
}

func cdna(variant string) Model {
	m := GCN(9)
	if m.Family, m.SGPRStep = "CDNA", 1; variant != "08" {
		// Vector and accumulation registers share one file.
		m.Slots, m.VGPRs, m.VGPRStep = 32, 512, 8
	}
	if variant == "50" {
		m.LDS = 160 << 10
	}
	return m
}

func rdna(generation int, variant string) Model {
	m := Model{"RDNA", generation, 32, 4, 64, 32, 1024, 16, 0, 0, 128 << 10, 1024}
	switch {
	case generation == 10 && variant < "30":
		m.Slots, m.VGPRStep = 80, 8
	case generation == 12, generation == 11 && (variant == "00" || variant == "01" || variant == "51"):
		m.VGPRs, m.VGPRStep = 1536, 24
	}
	return m
}

// Aliases returns a chip's other names.
func Aliases(chip string) (names []string) {
	for name, of := range aliases {
		if of == chip {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
