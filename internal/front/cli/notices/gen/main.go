// Command gen writes notices.txt. It runs in the folder of package notices.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/guardrail/guardrail/internal/front/cli/notices/collect"
	"github.com/guardrail/guardrail/internal/golist"
)

const root = "../../../.."

func main() {
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	notices := collect.Notices{}
	targets := []golist.Target{collect.Guests}
	for _, goos := range []string{"linux", "darwin", "windows"} {
		targets = append(targets, collect.Command(goos, "amd64"), collect.Command(goos, "arm64"))
	}
	for _, target := range targets {
		if err := notices.Add(root, target); err != nil {
			return err
		}
	}
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	if found, err := notices.AddFolder("Go", strings.TrimSpace(string(goroot))); found == 0 {
		return errors.Join(err, errors.New("this installation of Go has no LICENSE; use one from go.dev"))
	}
	text := "The guardrail command includes the following software.\n\n"
	for _, name := range collect.Written {
		written, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		text += strings.TrimSpace(string(written)) + "\n\n"
	}
	return os.WriteFile("notices.txt", []byte(strings.TrimSpace(text+notices.String())+"\n"), 0o644)
}
