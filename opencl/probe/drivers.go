package probe

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Driver is an installed OpenCL driver.
type Driver struct {
	File    string `json:"file,omitempty"` // the .icd file that names it
	Library string `json:"library"`
}

// Name returns a short name, such as "pocl".
func (d Driver) Name() string {
	return strings.TrimSuffix(filepath.Base(cmp.Or(d.File, d.Library)), ".icd")
}

func (d Driver) String() string {
	if d.File == "" {
		return d.Library
	}
	return d.Library + ", from " + d.File
}

// Select changes an environment so that a loader sees this driver alone.
func (d Driver) Select(environment map[string]string) {
	// ocl-icd takes the first for a library. The Khronos loader finds no such folder, and takes the second.
	environment["OCL_ICD_VENDORS"], environment["OCL_ICD_FILENAMES"] = d.Library, d.Library
}

// VendorsPath returns where a loader looks for drivers under an environment.
func VendorsPath(environment map[string]string) string {
	return cmp.Or(environment["OCL_ICD_VENDORS"], systemVendors(environment))
}

func systemVendors(environment map[string]string) string {
	return cmp.Or(environment["OPENCL_VENDOR_PATH"], "/etc/OpenCL/vendors")
}

// Drivers lists the drivers that a loader finds under an environment, without loading any.
func Drivers(environment map[string]string) (drivers []Driver) {
	seen := map[string]bool{}
	add := func(d Driver) {
		if !seen[d.Library] || d.Library == "" {
			seen[d.Library], drivers = true, append(drivers, d)
		}
	}
	path := VendorsPath(environment)
	switch entries, err := os.ReadDir(path); {
	case err == nil:
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".icd") {
				add(readICD(filepath.Join(path, entry.Name())))
			}
		}
	case strings.HasSuffix(path, ".icd") && !strings.Contains(path, "/"):
		add(readICD(filepath.Join(systemVendors(environment), path)))
	case strings.HasSuffix(path, ".icd"):
		add(readICD(path))
	case strings.Contains(filepath.Base(path), ".so"):
		add(Driver{Library: path})
	}
	for library := range strings.SplitSeq(environment["OCL_ICD_FILENAMES"], ":") {
		if library != "" {
			add(Driver{Library: library})
		}
	}
	return drivers
}

// readICD leaves the library empty for a file that cannot be read, which the probe then reports.
func readICD(file string) Driver {
	text, _ := os.ReadFile(file)
	return Driver{file, strings.TrimSuffix(string(text), "\n")}
}
