package kernel

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// inputs makes the same random slices for the plain run and the accelerated one, and remembers them all.
type inputs struct {
	t      *testing.T
	random *rand.Rand
	made   [][]float32
}

// values ends its slice at memory that may not be touched, where the system allows.
func (in *inputs) values(count int, spread float32) []float32 {
	values := fenced(in.t, count)
	for i := range values {
		values[i] = spread * (2*in.random.Float32() - 1)
	}
	in.made = append(in.made, values)
	return values
}

func (in *inputs) between(least, most int) int {
	return least + in.random.IntN(most-least+1)
}

func (in *inputs) matrix(rows, stride, columns int) []float32 {
	return in.values((rows-1)*stride+columns, 1)
}

// agree compares every slice after each run, so a stray write to an input or between rows fails too.
func agree(t *testing.T, tolerance float64, run func(*Set, *inputs)) {
	for _, set := range accelerated() {
		t.Run(set.Name, func(t *testing.T) {
			for seed := range uint64(60) {
				want := &inputs{t: t, random: rand.New(rand.NewPCG(seed, 0))}
				got := &inputs{t: t, random: rand.New(rand.NewPCG(seed, 0))}
				run(&plain, want)
				run(set, got)
				near(t, slices.Concat(got.made...), slices.Concat(want.made...), tolerance)
			}
		})
	}
}

func near(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("value %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func randomProduct(in *inputs) *Product {
	p := &Product{Rows: in.between(1, 20), Depth: in.between(1, 70), CStride: in.between(Width, 80), Prefetch: true}
	p.AStride, p.AStep = p.Depth+in.between(0, 3), 1
	if transposed := in.between(0, 1) == 1; transposed {
		p.AStride, p.AStep = 1, p.Rows+in.between(0, 3)
	}
	p.A = in.matrix(p.Rows, p.AStride, (p.Depth-1)*p.AStep+1)
	p.B = in.values(p.Depth*Width, 1)
	p.C = in.matrix(p.Rows, p.CStride, Width)
	p.Start = in.values(Width, 1)
	if accumulate := in.between(0, 1) == 1; accumulate {
		p.Start, p.StartStride = p.C, p.CStride
	}
	return p
}

func TestMultiplyAgreesWithPlainGo(t *testing.T) {
	agree(t, 1e-5, func(s *Set, in *inputs) { s.Multiply(randomProduct(in)) })
}

func TestGELUAgreesWithPlainGo(t *testing.T) {
	agree(t, 2e-6, func(s *Set, in *inputs) { s.GELU(in.values(in.between(1, 200), 8)) })
}

func TestSoftmaxAgreesWithPlainGo(t *testing.T) {
	agree(t, 2e-6, func(s *Set, in *inputs) {
		panel := in.values(in.between(1, 20)*Width, float32(in.between(1, 100)))
		panel[in.between(0, len(panel)-1)] = -math.MaxFloat32
		s.Softmax(panel, (*[Width]float32)(in.values(Width, 1)))
	})
}

func TestAddNormAgreesWithPlainGo(t *testing.T) {
	agree(t, 1e-5, func(s *Set, in *inputs) {
		n := 4 * in.between(1, 100)
		x, dst := in.values(n, 5), in.values(n, 1)
		if inPlace := in.between(0, 1) == 1; inPlace {
			dst = x
		}
		s.AddNorm(dst, x, in.values(n, 5), in.values(n, 2), in.values(n, 1), 0.25)
	})
}

func TestTransposeAgreesWithPlainGo(t *testing.T) {
	agree(t, 0, func(s *Set, in *inputs) {
		rows, columns := in.between(1, 40), in.between(1, 40)
		dstStride, srcStride := rows+in.between(0, 3), columns+in.between(0, 3)
		dst, src, scales := in.matrix(columns, dstStride, rows), in.matrix(rows, srcStride, columns), in.values(columns, 2)
		if s == &plain {
			transposeGo(dst, dstStride, src, srcStride, scales, rows)
			return
		}
		s.Transpose(dst, dstStride, src, srcStride, scales, rows)
	})
}

func TestBF16IsThePlainProductOfRoundedNumbers(t *testing.T) {
	set := Available()[0]
	if !set.HasBF16() {
		t.Skip("the processor has no bf16")
	}
	for seed := range uint64(60) {
		in := &inputs{t: t, random: rand.New(rand.NewPCG(seed, 0))}
		got := randomProduct(in)
		got.BF16 = true
		aLow, aHigh := pairUp(t, set, got.A, in.values(len(got.A), 1))
		bLow, bHigh := pairUp(t, set, got.B, in.values(len(got.B), 1))

		want := *got
		want.A, want.B, want.C = aLow, bLow, slices.Clone(got.C)
		multiplyGo(&want)
		want.A, want.B, want.Start, want.StartStride = aHigh, bHigh, want.C, want.CStride
		multiplyGo(&want)

		set.Multiply(got)
		near(t, got.C, want.C, 1e-5)
	}
}

// pairUp overwrites low with pairs, and returns the two halves as they were rounded.
func pairUp(t *testing.T, set *Set, low, high []float32) (roundedLow, roundedHigh []float32) {
	want, original := make([]float32, len(low)), slices.Clone(low)
	pairGo(want, low, high)
	set.Pair(low, low, high)
	near(t, low, want, 0)
	for _, pair := range low {
		roundedLow = append(roundedLow, math.Float32frombits(math.Float32bits(pair)<<16))
		roundedHigh = append(roundedHigh, math.Float32frombits(math.Float32bits(pair)&^0xffff))
	}
	near(t, roundedLow, original, 1.0/512)
	near(t, roundedHigh, high, 1.0/512)
	return roundedLow, roundedHigh
}

func TestOverflowIsNotHiddenByClamping(t *testing.T) {
	for _, set := range Available() {
		for _, bad := range []float32{float32(math.NaN()), float32(math.Inf(1))} {
			var sums [Width]float32
			panel := make([]float32, 3*Width)
			panel[Width] = bad
			set.Softmax(panel, &sums)
			x := slices.Repeat([]float32{bad}, longVector)
			set.GELU(x)
			if !math.IsNaN(float64(sums[0])) || x[0] < math.MaxFloat32 {
				t.Errorf("%s made %v into a sum of %v and a GELU of %v", set.Name, bad, sums[0], x[0])
			}
		}
	}
}

func TestSlicesThatAreTooShortNeverReachAssembly(t *testing.T) {
	set := Available()[0]
	product := func(edit func(*Product)) func() {
		return func() {
			panel := make([]float32, 2*Width)
			p := &Product{Rows: 2, Depth: 2, A: panel[:4], AStride: 2, AStep: 1, B: panel, Start: panel[:Width], C: panel, CStride: Width}
			edit(p)
			set.Multiply(p)
		}
	}
	product(func(*Product) {})()
	long, short := make([]float32, Width), make([]float32, Width-1)
	for name, call := range map[string]func(){
		"A":               product(func(p *Product) { p.A = p.A[1:] }),
		"B":               product(func(p *Product) { p.B = p.B[1:] }),
		"C":               product(func(p *Product) { p.C = p.C[1:] }),
		"Start":           product(func(p *Product) { p.StartStride = 1 }),
		"no depth":        product(func(p *Product) { p.Depth = 0 }),
		"negative stride": product(func(p *Product) { p.AStride = -1 }),
		"huge stride":     product(func(p *Product) { p.AStep = math.MaxInt }),
		"Pair":            func() { set.Pair(long, long, short) },
		"Softmax":         func() { set.Softmax(short, new([Width]float32)) },
		"AddNorm":         func() { set.AddNorm(long, long, long, short, long, 1) },
		"Transpose from":  func() { set.Transpose(long, 8, short, 8, long[:8], 8) },
		"Transpose to":    func() { set.Transpose(short, 8, long, 8, long[:8], 8) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, refused := recover().(string); !refused {
					t.Error("the call was not refused")
				}
			}()
			call()
		})
	}
}

func TestArmUsesNEON(t *testing.T) {
	if isNEON := Available()[0].Name == "NEON"; isNEON != (runtime.GOARCH == "arm64") {
		t.Errorf("%s uses %s", runtime.GOARCH, Available()[0].Name)
	}
}
