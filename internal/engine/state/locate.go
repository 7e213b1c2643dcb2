package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Locate returns the absolute path of an embedded store: path itself, or if that is empty the policy's own file in the
// user's state folder. policyFile is absolute, or empty for a policy that is built into the program.
func Locate(policyFile, path string) (string, error) {
	if path != "" {
		return beside(policyFile, path)
	}
	folder, err := userFolder()
	if err == nil {
		folder, err = beside(policyFile, folder)
	}
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return "", err
	}
	if policyFile == "" {
		return filepath.Join(folder, "built-in.db"), nil
	}
	return fileOf(policyFile, folder)
}

// beside does not go by the working directory, which for a hook follows the agent.
func beside(policyFile, path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Abs(filepath.Join(filepath.Dir(policyFile), path))
}

func userFolder() (string, error) {
	if folder := os.Getenv("GUARDRAIL_STATE"); folder != "" {
		return folder, nil
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "guardrail"), nil
	}
	home, err := os.UserHomeDir()
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "guardrail"), err
	case "windows":
		return filepath.Join(home, "AppData", "Local", "guardrail-state"), err
	}
	return filepath.Join(home, ".local", "state", "guardrail"), err
}

// fileOf names a policy's store after the policy's real path, so that all ways to spell that path share it. A path through
// a link also gets a link of its own, so that it keeps its store when a deployment points it at a new release.
func fileOf(policyFile, folder string) (string, error) {
	name := func(path string) string {
		digest := sha256.Sum256([]byte(path))
		return fmt.Sprintf("%x.db", digest[:16])
	}
	own := filepath.Join(folder, name(policyFile))
	if target, err := os.Readlink(own); err == nil {
		return filepath.Join(folder, filepath.Base(target)), nil
	}
	if _, err := os.Stat(own); err == nil {
		return own, nil
	}
	realFile, err := filepath.EvalSymlinks(policyFile)
	if err != nil {
		return "", err
	}
	if realFile == policyFile {
		return own, nil
	}
	shared, err := fileOf(realFile, folder)
	if err == nil {
		// Another process may have made the same link. Where none can be made, the real path alone names the store.
		_ = os.Symlink(filepath.Base(shared), own)
	}
	return shared, err
}
