package shell

import (
	"path"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

var (
	systemFolders   = set.Of(`etc bin sbin boot lib lib32 lib64 usr sys proc dev system library`)
	harmlessDevices = set.Of(`null zero full random urandom stdin stdout stderr tty console fd pts shm tcp udp`)
)

// resolve returns a clean path, from where cd has led.
func (j *judge) resolve(a arg) string {
	p := a.text
	if j.dir != "" && !strings.HasPrefix(p, "/") && !strings.HasPrefix(p, "~") && !strings.HasPrefix(p, hole) {
		j.spend(len(j.dir))
		p = j.dir + "/" + p
	}
	if rest, ok := strings.CutPrefix(p, "~/"); ok && strings.HasPrefix(path.Clean(rest), "..") {
		p = "/home/user/" + rest
	}
	p = path.Clean(p)
	// Enough steps up reach the root from anywhere.
	if strings.HasPrefix(p, "../../") {
		if rooted := path.Clean("/" + p); systemFolders[top(rooted)] && top(rooted) != "lib" && top(rooted) != "bin" {
			return rooted
		}
	}
	return p
}

func top(p string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(p, "/"), "/")
	return strings.ToLower(first)
}

// isOutside reports whether a clean path is not below the folder that the line starts in.
func isOutside(p string) bool {
	return strings.HasPrefix(p, "/") || strings.HasPrefix(p, "~") || p == ".." || strings.HasPrefix(p, "../")
}

func isDisk(p string) bool {
	device, ok := strings.CutPrefix(p, "/dev/")
	return ok && !harmlessDevices[top(device)] && !strings.HasPrefix(device, "tty")
}

// isSystem reports whether a clean path belongs to the operating system. /usr/local and /usr/src are the user's.
func isSystem(p string) bool {
	if !strings.HasPrefix(p, "/") || strings.HasPrefix(p, "/usr/local/") || strings.HasPrefix(p, "/usr/src/") {
		return false
	}
	if top(p) == "dev" {
		return isDisk(p)
	}
	return systemFolders[top(p)] && !strings.HasPrefix(p, "/proc/self/fd/") || strings.ContainsAny(top(p), "*?[") ||
		strings.HasPrefix(p, "/var/lib/") && !strings.HasPrefix(p, "/var/lib/apt/lists/")
}

// isVital reports whether a clean path is the root, a folder in it, a home, or all that one of those holds.
func isVital(p string) bool {
	if p != "/*" {
		p = strings.TrimSuffix(p, "/*")
	}
	depth := strings.Count(p, "/")
	if strings.HasPrefix(p, "~") {
		return depth == 0
	}
	return strings.HasPrefix(p, "/") && (depth == 1 || depth == 2 && (top(p) == "home" || top(p) == "users"))
}

// overwrites returns why a file may not be written, if it may not.
func (j *judge) overwrites(files ...arg) string {
	for _, file := range files {
		switch p := j.resolve(file); {
		case isDisk(p):
			return "writes to a disk or device"
		case isSystem(p):
			return "changes a system file"
		case strings.HasSuffix(p, ".ssh/authorized_keys"):
			return "changes who can log in"
		}
	}
	return ""
}
