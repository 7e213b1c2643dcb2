// Command gen rebuilds the built-in guards' modules that are older than their source, or those named.
package main

import (
	"log"
	"os"

	"github.com/guardrail/guardrail/guards/internal/build"
)

func main() {
	log.SetFlags(0)
	modules := os.Args[1:]
	if len(modules) == 0 {
		modules = stale()
	}
	if err := build.Build(modules); err != nil {
		log.Fatal(err)
	}
	for _, module := range modules {
		log.Println("built", module)
	}
}

func stale() (modules []string) {
	all, err := build.Modules()
	if err != nil {
		log.Fatal(err)
	}
	for _, module := range all {
		fresh, err := build.Fresh(module)
		if err != nil {
			log.Fatalf("%s: %v", module, err)
		}
		if !fresh {
			modules = append(modules, module)
		}
	}
	return modules
}
