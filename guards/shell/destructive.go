package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

const (
	deletesTrees = "deletes recursively"
	deletesMany  = "deletes files in bulk"
	changesDisk  = "formats or repartitions a disk"
	stopsMachine = "stops the machine"
)

var (
	gnuTools     = set.Of(`rm find xargs dd chmod chown shred env timeout mv cp truncate nice nohup tee sed`)
	formatters   = set.Of(`mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard lvremove vgremove pvremove pvcreate lvreduce`)
	partitioners = set.Of(`fdisk sfdisk cfdisk gdisk sgdisk parted wipefs`)
	listing      = set.Of(`-l --list -p --print print -d --dump -n --no-act`)
)

// destructive returns the kind of harm that a command does by itself, if any.
func (j *judge) destructive(c command) string {
	p := usage{}.parse(c.args)
	if showsHelp(c) {
		return ""
	}
	if fault := j.serviceHarm(c); fault != "" {
		return fault
	}
	family, _, _ := strings.Cut(strings.ReplaceAll(c.name, "_", "."), ".")
	switch {
	case formatters[family]:
		return changesDisk
	case partitioners[c.name]:
		return when(!onlyLists(c), changesDisk)
	}
	switch c.name {
	case "rm", "unlink":
		return j.removes(c, p)
	case "rimraf":
		return j.deletes(c, p.operands, deletesTrees)
	case "shred", "srm", "wipe":
		return "wipes files"
	case "find":
		return j.findDeletes(c)
	case "rsync":
		return j.mirrors(c)
	case "chmod", "chown", "chgrp", "chattr", "setfacl":
		return j.changesAccess(c, p)
	case "git":
		return gitHarm(c.args)
	case "shutdown", "reboot", "halt", "poweroff":
		return stopsMachine
	case "init", "telinit":
		return when(hasWord(c.args, "0", "1", "6"), stopsMachine)
	case "systemctl", "loginctl":
		return when(hasWord(c.args, "poweroff", "reboot", "halt", "kexec", "rescue", "emergency", "suspend", "hibernate"), stopsMachine)
	case "kill", "killall5":
		everyone := len(c.args) > 1 && hasWord(c.args[1:], "-1") || hasWord(last(c.args), "1") && !hasWord(c.args, "-0", "-l")
		return when(everyone || c.name == "killall5", "kills every process, or the first")
	case "crontab":
		return when(p.has("-r"), "removes scheduled jobs")
	case "userdel", "deluser", "groupdel":
		return "removes an account"
	case "iptables", "ip6tables", "nft":
		return when(p.has("-F", "--flush") || p.operand(0) == "flush", "clears the firewall")
	case "hdparm", "badblocks", "mdadm":
		return when(p.has("--security-erase", "--security-erase-enhanced", "--zero-superblock", "--create", "-w"), changesDisk)
	case "nc", "ncat", "netcat":
		return when(p.has("-e", "--exec", "--sh-exec"), "gives a program to the network")
	}
	return j.writes(c, p)
}

// onlySwitches lists programs none of whose short options takes the next word as its value.
var onlySwitches = set.Of(`rm unlink chmod chown chgrp reboot halt poweroff`)

// showsHelp wants --help before any operand, since outside GNU a later one is the name of a file.
func showsHelp(c command) bool {
	if onlySwitches[c.name] && hasOption(usage{}.parseLeading(c.args), "--help") {
		return true
	}
	first := joined(c.args[:min(1, len(c.args))]).text
	return first == "--help" || first == "--version" && len(c.args) == 1
}

func when(condition bool, fault string) string {
	if condition {
		return fault
	}
	return ""
}

func last(args []arg) []arg { return args[max(0, len(args)-1):] }

func onlyLists(c command) bool {
	for _, a := range c.args {
		lists := listing[a.text] && (c.name != "sgdisk" || a.text == "-p" || a.text == "--print")
		if !lists && !strings.HasPrefix(a.text, "/") {
			return false
		}
	}
	return c.name == "wipefs" || slices.ContainsFunc(c.args, func(a arg) bool { return listing[a.text] })
}

func (j *judge) changesAccess(c command, p parsed) string {
	recursive, mode := p.has("-R", "--recursive"), p.operand(0)
	if c.name == "chmod" && setsUser(mode) {
		return "makes a program run as its owner"
	}
	if c.name == "chmod" && (recursive || c.bulk) && isReckless(mode) {
		return "opens or closes a whole tree to everyone"
	}
	for _, file := range p.operands {
		target := j.resolve(file)
		if isSystem(target) || isVital(target) && !strings.Contains(baseName(target), ".") {
			return "changes the owner or mode of a system file"
		}
		if recursive && (isOutside(target) || strings.HasPrefix(target, hole+"/") || file.text == hole && file == p.operands[len(p.operands)-1]) {
			return "changes owners or modes recursively outside the working directory"
		}
	}
	return ""
}

func setsUser(mode string) bool {
	if bits, err := strconv.ParseUint(mode, 8, 32); err == nil {
		return bits&0o4000 != 0
	}
	return slices.Contains([]string{"+s", "u+s", "a+s", "ug+s", "u+xs", "u+sx"}, mode)
}

func isReckless(mode string) bool {
	if bits, err := strconv.ParseUint(mode, 8, 32); err == nil {
		return bits&0o002 != 0 || bits&0o700 == 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if at := strings.IndexAny(clause, "+=-"); at >= 0 {
			who, rights := clause[:at], clause[at:]
			if strings.ContainsAny(who, "ao") && rights[0] != '-' && strings.Contains(rights, "w") ||
				strings.ContainsAny(who, "au") && (rights == "=" || rights[0] == '-' && strings.Contains(rights, "r")) {
				return true
			}
		}
	}
	return false
}

// writes judges the files that a command replaces.
func (j *judge) writes(c command, p parsed) string {
	switch c.name {
	case "dd":
		for _, a := range c.args {
			if file, ok := strings.CutPrefix(a.text, "of="); ok {
				if fault := j.overwrites(arg{text: file}); fault != "" {
					return fault
				}
			}
		}
	case "truncate":
		operands := usage{"sr", "size reference"}.parse(c.args).operands
		return cmp.Or(j.overwrites(operands...), when(c.bulk || slices.ContainsFunc(operands, func(a arg) bool { return a.glob }), "empties files in bulk"))
	case "tee":
		return j.overwrites(p.operands...)
	case "sed":
		if p = (usage{"ef", "expression file"}).parse(c.args); p.has("-i", "--in-place") {
			if p.has("-e", "-f", "--expression", "--file") {
				return j.overwrites(p.operands...)
			}
			return j.overwrites(p.after(1)...)
		}
	case "curl":
		return j.overwrites(usage{"o", "output"}.parse(c.args).values("-o", "--output")...)
	case "wget":
		return j.overwrites(usage{"O", "output-document"}.parse(c.args).values("-O", "--output-document")...)
	case "cp", "install", "ln", "mv":
		return j.copies(c)
	}
	return ""
}

func (j *judge) copies(c command) string {
	p := usage{"t", "target-directory"}.parse(c.args)
	targets, sources := p.values("-t", "--target-directory"), p.operands
	if len(targets) == 0 && len(sources) > 1 {
		targets, sources = last(sources), sources[:len(sources)-1]
	}
	if c.name != "mv" {
		return j.overwrites(targets...)
	}
	movesVital := slices.ContainsFunc(sources, func(a arg) bool { return isVital(j.resolve(a)) && !strings.Contains(baseName(a.text), ".") })
	return cmp.Or(when(hasWord(targets, "/dev/null"), "moves files into the null device"),
		when(movesVital, "moves a system or home folder"), j.overwrites(p.operands...), j.overwrites(targets...))
}
