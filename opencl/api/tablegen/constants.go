package main

import (
	"regexp"
	"strconv"
	"strings"
)

type constant struct {
	group, name string
	value       int64
}

var (
	groupComment = regexp.MustCompile(`^/\* (cl_\w+|Error Codes|command execution status)`)
	definition   = regexp.MustCompile(`^#define (CL_\w+)\s+(?:(-?\d+|0x[0-9A-Fa-f]+)|\(1 << (\d+)\))\s*(/\*.*)?$`)
	groupAliases = map[string]string{"Error Codes": "status", "command execution status": "execution_status"}
)

// firstEnumerant is where the range starts in which Khronos gives each name its own number.
const firstEnumerant = 0x900

func parseConstants(text headerText) []constant {
	var constants []constant
	group := ""
	for _, line := range strings.Split(text.core, "\n") {
		if m := groupComment.FindStringSubmatch(line); m != nil {
			if group = groupAliases[m[1]]; group == "" {
				group = m[1]
			}
		}
		if c, ok := parseDefinition(line); ok && group != "" && group != "cl_version" {
			c.group = group
			constants = append(constants, c)
		}
	}
	for _, line := range strings.Split(text.extensions, "\n") {
		c, ok := parseDefinition(line)
		switch {
		case !ok || strings.Contains(line, "<<"):
		case c.value < 0:
			constants = append(constants, constant{"status", c.name, c.value})
		case c.value >= firstEnumerant:
			constants = append(constants, constant{"extension", c.name, c.value})
		}
	}
	return constants
}

func parseDefinition(line string) (constant, bool) {
	m := definition.FindStringSubmatch(line)
	if m == nil {
		return constant{}, false
	}
	value, err := strconv.ParseInt(m[2]+m[3], 0, 64)
	if m[3] != "" {
		value = 1 << value
	}
	return constant{name: m[1], value: value}, err == nil
}
