package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// An agentTable has the costs of runs of one size.
type agentTable struct {
	KiB   int        `json:"kib"`
	Turns int        `json:"turns"`
	Rows  []agentRow `json:"rows"`
}

// An agentRow is in milliseconds: the median wait beyond that for the model itself, and the mean CPU time.
type agentRow struct {
	Row        string  `json:"row"`
	Added      float64 `json:"added_ms"`
	CPU        float64 `json:"cpu_ms"`
	FirstAdded float64 `json:"first_added_ms"`
	FirstCPU   float64 `json:"first_cpu_ms"`
}

// newAgentTable takes the first proxy for the model itself.
func newAgentTable(bytes int, proxies []*proxy, all []costs) agentTable {
	t := agentTable{KiB: bytes >> 10, Turns: len(all[0].turns)}
	for i := 1; i < len(all); i++ {
		row := agentRow{Row: proxies[i].name}
		row.Added, row.CPU = beyond(all[i].turns, all[0].turns)
		row.FirstAdded, row.FirstCPU = beyond(all[i].first, all[0].first)
		t.Rows = append(t.Rows, row)
	}
	return t
}

func beyond(through, direct []cost) (added, cpu float64) {
	var waits []float64
	for i, c := range through {
		waits = append(waits, (c.wait-direct[i].wait).Seconds()*1000)
		cpu += c.cpu.Seconds() * 1000 / float64(len(through))
	}
	slices.Sort(waits)
	return waits[len(waits)/2], cpu
}

func printAgentTables(w io.Writer, tables []agentTable, pinned bool) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if !pinned {
		fmt.Fprintln(out, "The proxies were NOT pinned to a core.")
	}
	for _, t := range tables {
		ours := t.Rows[0]
		fmt.Fprintf(out, "\nOne more turn of a run of %d KiB, over %d turns\n", t.KiB, t.Turns)
		fmt.Fprintf(out, "row\tadded ms\tCPU ms\tadded, CPU against %s\tfirst request: added ms\tCPU ms\n", ours.Row)
		for _, r := range t.Rows {
			fmt.Fprintf(out, "%s\t%.2f\t%.2f\t%.1f×, %.1f×\t%.2f\t%.2f\n",
				r.Row, r.Added, r.CPU, r.Added/ours.Added, r.CPU/ours.CPU, r.FirstAdded, r.FirstCPU)
		}
	}
	return out.Flush()
}
