// Package symbols reads host executables and libraries: their functions, source lines, variables, types and
// unwinding rules. Each part of a file is read when it is first needed, and addresses are those of the file.
package symbols

import (
	"os"
	"sync"
	"time"
)

// Location is what is known of an address. Any part may be empty.
type Location struct {
	Function string
	File     string
	Line     int
}

// Cache keeps the modules that have been opened. The zero value is ready. Any goroutine may call Locate; whoever
// calls Open must be the cache's only user, since modules are not safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	modules map[version]*Module
}

type version struct {
	path     string
	modified time.Time
}

// Open returns the module at a path. One that cannot be read has no symbols, and says why in its Err.
func (c *Cache) Open(path string) *Module {
	key := version{path: path}
	if info, err := os.Stat(path); err == nil {
		key.modified = info.ModTime()
	}
	if c.modules == nil {
		c.modules = map[version]*Module{}
	}
	if c.modules[key] == nil {
		c.modules[key] = Open(path, path)
	}
	return c.modules[key]
}

// Close closes the modules' files.
func (c *Cache) Close() {
	for _, m := range c.modules {
		m.Close()
	}
	c.modules = nil
}

// Locate looks an address up in the module at a path, as Module.Places does.
func (c *Cache) Locate(path string, address uint64) []Place {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Open(path).Places(address)
}
