package meter

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"
)

// A generated module has one import and some functions, all (i32) -> (i32, i32).
const (
	generatedFunctions = 4
	generatedLocals    = 3

	pairType  = 0 // (i32) -> (i32, i32)
	carryType = 1 // (i32) -> (i32)

	// Every loop and function counts this global down and leaves at zero, so every program ends.
	stepsGlobal = 0
)

// generator writes random valid code.
type generator struct {
	*rapid.T
	labels []int // how many values a branch to each takes, innermost last
	leaf   bool  // make no calls to the guest's own functions
}

func (g *generator) pick(n int) int { return rapid.IntRange(0, n-1).Draw(g.T, "") }

func (g *generator) inside(arity int, body func() code) code {
	g.labels = append(g.labels, arity)
	defer func() { g.labels = g.labels[:len(g.labels)-1] }()
	return body()
}

func (g *generator) values(n, depth int) (c code) {
	for range n {
		c = append(c, g.value(depth)...)
	}
	return c
}

// small is a value below 256, fit for an address or a length.
func (g *generator) small(depth int) code { return g.value(depth).i32(0xff).op(opI32And) }

func (g *generator) step() code {
	return slices.Concat(code{}.add(stepsGlobal, -1).with(opGlobalGet, stepsGlobal).i32(0).op(opI32LtS),
		block(opIf, get(0), get(1), code{opReturn}))
}

func (g *generator) value(depth int) code {
	if depth == 0 {
		return []code{get(g.pick(generatedLocals + 1)), i32(g.pick(200) - 3), with(opGlobalGet, stepsGlobal)}[g.pick(3)]
	}
	depth--
	switch g.pick(12) {
	case 0:
		return g.values(2, depth).op([]byte{opI32Add, opI32Mul, opI32Xor, opI32LtS, opI32DivU}[g.pick(5)])
	case 1:
		return g.small(depth).op(opI32Load, 0, byte(g.pick(128)))
	case 2:
		op := []byte{opBlock, opLoop}[g.pick(2)]
		arity := map[byte]int{opBlock: 1, opLoop: 0}[op]
		return slices.Concat(code{op, typeI32}, g.inside(arity, func() code {
			return slices.Concat(g.step(), g.statements(depth), g.value(depth))
		}), code{opEnd})
	case 3:
		return slices.Concat(g.value(depth).op(opLoop, carryType), g.inside(1, func() code {
			return slices.Concat(g.step(), g.statements(depth), g.value(depth).op(opI32Add), g.value(depth).op(opBrIf, 0))
		}), code{opEnd})
	case 4:
		return slices.Concat(g.value(depth).op(opBlock, pairType), g.inside(2, func() code {
			return append(g.statements(depth), g.value(depth)...)
		}), code{opEnd, opI32Sub})
	case 5:
		callee := 0
		if !g.leaf {
			callee = g.pick(generatedFunctions + 1)
		}
		return g.value(depth).with(opCall, callee).op(opI32Sub)
	case 6:
		if !g.leaf {
			return g.values(2, depth).i32(7).op(opI32And, opCallIndirect, pairType, 0, opI32Sub)
		}
	case 7: // i32x4.splat, v128.load, i32x4.add, i32x4.extract_lane
		return slices.Concat(g.value(depth).op(prefixSIMD, 0x11),
			g.small(depth).op(prefixSIMD, 0, 0, 0).with(prefixSIMD, 0xae).op(prefixSIMD, 0x1b, byte(g.pick(4))))
	case 8:
		return i32(g.pick(3)).op(opMemoryGrow, 0)
	}
	return g.value(0)
}

func (g *generator) statements(depth int) (c code) {
	for range g.pick(4) {
		c = append(c, g.statement(depth)...)
	}
	return c
}

func (g *generator) statement(depth int) code {
	if depth == 0 {
		local := g.pick(generatedLocals + 1)
		return get(local).i32(g.pick(9)+1).op(opI32Add).with(opLocalSet, local)
	}
	depth--
	nested := func() code { return g.inside(0, func() code { return g.statements(depth) }) }
	label := g.pick(len(g.labels))
	arity := g.labels[len(g.labels)-1-label]
	switch g.pick(11) {
	case 0, 1:
		return block(opLoop, g.step(), nested(), g.inside(0, func() code { return g.value(depth / 2) }), with(opBrIf, 0))
	case 2:
		return block(opBlock, nested())
	case 3:
		return append(g.value(depth), block(opIf, nested(), code{opElse}, nested())...)
	case 4:
		return append(g.values(arity+1, depth).with(opBrIf, label), repeat(arity, code{opDrop})...)
	case 5:
		var targets []code
		for i, n := range g.labels {
			if n == arity {
				targets = append(targets, number(len(g.labels)-1-i))
			}
		}
		return slices.Concat(g.values(arity+1, depth).i32(3).op(opI32And, opBrTable), vector(targets...), number(label))
	case 6:
		return [...]code{g.values(2, 0).op(opReturn), g.values(arity, 0).with(opBr, label)}[g.pick(2)]
	case 7:
		return slices.Concat(g.small(depth), g.value(depth), code{opI32Store, 0, 0})
	case 8:
		op := []code{{miscMemoryCopy, 0, 0}, {miscMemoryFill, 0}, {miscMemoryInit, 0, 0}}[g.pick(3)]
		return slices.Concat(g.small(depth), g.small(0), g.small(0), code{prefixMisc}, op)
	case 9:
		return i32(g.pick(8)).with(opRefFunc, g.pick(generatedFunctions+1)).op(opTableSet, 0)
	}
	return g.value(depth).with(opLocalSet, g.pick(generatedLocals+1))
}

func (g *generator) module() []byte {
	p := parts{
		sectionType:      {funcType(1, 2), funcType(1, 1)},
		sectionImport:    {importOf("env", "pair", kindFunction, pairType)},
		sectionTable:     {{typeFuncref, 0, 8}},
		sectionMemory:    {{1, 1, 2}},
		sectionGlobal:    {i32Global()},
		sectionElement:   {code{0}.i32(0).op(opEnd, 7, 0, 1, 2, 3, 4, 1, 2)},
		sectionDataCount: {{1}},
		sectionData:      {appendSized(code{1}, strings.Repeat("guardrail", 50))},
	}.export("steps", kindGlobal, stepsGlobal)
	for i := 1; i <= generatedFunctions; i++ {
		g.labels, g.leaf = []int{2}, g.pick(3) == 0
		p.function(pairType, generatedLocals, g.step(), g.statements(4), g.values(2, 2)).export(fmt.Sprint(i), kindFunction, i)
	}
	return p.binary()
}

// outcome calls a function and describes all that a host could see of it, memory aside.
func outcome(instance api.Module, name string, arg uint64) (string, error) {
	steps := instance.ExportedGlobal("steps").(api.MutableGlobal)
	steps.Set(1000)
	results, err := call(instance, name, arg)
	trap, _, _ := strings.Cut(fmt.Sprint(err), "\n") // the trace that follows has function indexes
	for i := range results {
		results[i] = uint64(api.DecodeU32(results[i]))
	}
	return fmt.Sprint(results, api.DecodeI32(steps.Get()), " ", trap), err
}

func TestMeteringKeepsResultsTrapsAndMemory(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfig())
	_, err := h.NewHostModuleBuilder("env").NewFunctionBuilder().
		WithFunc(func(v uint32) (uint32, uint32) { return v * 3, 1 }).Export("pair").Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	property := func(t *rapid.T) {
		wasm := (&generator{T: t}).module()
		plain, metered := h.start(t, wasm), h.start(t, lowOnFuel(mustRewrite(t, wasm).Binary))
		defer func() { _, _ = plain.Close(context.Background()), metered.Close(context.Background()) }()
		stack := metered.ExportedGlobal(exportPrefix + "stack").(api.MutableGlobal)
		for i := 1; i <= generatedFunctions; i++ {
			arg := rapid.Uint64Range(0, 9).Draw(t, "arg")
			stack.Set(stackSize)
			want, _ := outcome(plain, fmt.Sprint(i), arg)
			got, trap := outcome(metered, fmt.Sprint(i), arg)
			if got != want || !bytes.Equal(memoryOf(plain), memoryOf(metered)) {
				t.Fatalf("function %d: got %s, want %s, or memory differs in %x", i, got, want, wasm)
			}
			if trap == nil && stack.Get() != stackSize {
				t.Fatalf("function %d left %d of %d bytes of stack in %x", i, stack.Get(), stackSize, wasm)
			}
		}
	}
	seed(t)
	rapid.Check(t, property)
	if h.ticks[Tick] == 0 {
		t.Error("no program ran long enough to refuel")
	}
}

// lowOnFuel shrinks each refill, so that short programs take the refuelling paths too.
func lowOnFuel(wasm []byte) []byte {
	const refill = 2 * maxRun // above any one charge
	padded := code{opI32Const, 0x80 | refill&0x7f, 0x80 | refill>>7, 0x80, 0}
	return bytes.ReplaceAll(wasm, i32(fuelPerTick), padded)
}

// seed makes rapid repeatable, unless -rapid.seed or -rapid.checks asks for a wider search.
func seed(t *testing.T) {
	asked := false
	flag.Visit(func(f *flag.Flag) { asked = asked || strings.HasPrefix(f.Name, "rapid.") })
	if asked {
		return
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func memoryOf(instance api.Module) []byte {
	data, _ := instance.Memory().Read(0, instance.Memory().Size())
	return data
}
