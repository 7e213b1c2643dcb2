package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// briefSubject is how many characters of a subject a list shows.
const briefSubject = 400

// plainSpacing keeps a turn's ordinary tabs and line ends from being spelt out. A tab follows each name in a call's arguments.
var plainSpacing = strings.NewReplacer("\t", "  ", "\r\n", "\n")

func (c *approvalsCommand) print(cmd *cobra.Command, a chain.Case, brief bool) error {
	lines := []string{string(jsondoc.Encode(a))}
	if !c.asJSON {
		lines = describeApproval(a, brief)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), visible(line)); err != nil {
			return err
		}
	}
	return nil
}

// describeApproval begins each line with words or a margin of its own, so that no text can pass for another line.
func describeApproval(a chain.Case, brief bool) []string {
	lines := []string{fmt.Sprintf("%s  %s  %s guard %s", a.ID, a.Status, a.Stage, a.Guard)}
	field := func(name, value string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf("  %-9s %s", name, value))
		}
	}
	field("tenant", a.Tenant)
	field("run", a.RunID)
	field("reason", a.Reason)
	field("expires", a.Expires.Local().Format(time.DateTime))
	field("reviewer", a.Reviewer)
	field("note", a.Note)
	field("subject", subjectText(a, brief))
	if a.TurnsOmitted > 0 {
		field("turns", fmt.Sprintf("%d earlier not shown", a.TurnsOmitted))
	}
	for _, turn := range a.Turns {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %s %s", turn.Role, turn.Tool), " "))
		for line := range strings.SplitSeq(plainSpacing.Replace(turn.Text), "\n") {
			lines = append(lines, "    | "+line)
		}
	}
	return lines
}

// subjectText opens arguments that came as a string of JSON, and undoes the escapes that a reader does not need.
func subjectText(a chain.Case, brief bool) string {
	subject, err := jsondoc.Parse(a.Subject)
	if err != nil {
		return string(a.Subject)
	}
	if arguments := subject.Member("arguments"); arguments.IsSet() {
		subject = jsondoc.Assembled(subject.With("arguments", arguments.Unwrap().JSON()))
	}
	text := []rune(string(plainJSON(subject.JSON())))
	if brief && len(text) > briefSubject {
		return fmt.Sprintf("%s… and %d more characters; see guardrail approvals show", string(text[:briefSubject]), len(text)-briefSubject)
	}
	return string(text)
}

// plainJSON keeps numbers, repeated keys and their order as they are, since a reviewer must see what will run.
func plainJSON(raw []byte) []byte {
	plain, err := jsontext.AppendFormat(nil, raw, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return raw
	}
	return plain
}

// visible spells out, as JSON would, each character that a terminal obeys or does not show. JSON keeps its meaning.
func visible(line string) string {
	var out strings.Builder
	for _, r := range line {
		if unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
