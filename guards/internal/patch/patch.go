// Package patch reads the patches of OpenAI's apply_patch tool.
package patch

import "strings"

// Tool is the name of the tool, and of the command that does the same.
const Tool = "apply_patch"

var headers = []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}

// Files returns the files that a patch changes. Like the tool, it allows white space around a header.
func Files(text string) (files []string) {
	for line := range strings.Lines(text) {
		for _, header := range headers {
			if name, found := strings.CutPrefix(strings.TrimSpace(line), header); found {
				files = append(files, strings.TrimSpace(name))
			}
		}
	}
	return files
}
