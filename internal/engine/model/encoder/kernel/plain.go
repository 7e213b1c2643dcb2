package kernel

import "math"

var plain = Set{
	Name:      "Go",
	multiply:  multiplyGo,
	gelu:      geluGo,
	softmax:   softmaxGo,
	addNorm:   addNormGo,
	transpose: transposeGo,
}

func multiplyGo(p *Product) {
	for row := range p.Rows {
		sums := [Width]float32(p.Start[row*p.StartStride:])
		for k := range p.Depth {
			a := p.A[row*p.AStride+k*p.AStep]
			b := (*[Width]float32)(p.B[k*Width:])
			for j := range sums {
				sums[j] += a * b[j]
			}
		}
		copy(p.C[row*p.CStride:], sums[:])
	}
}

// pairGo rounds halves away from zero.
func pairGo(dst, low, high []float32) {
	const half = 0x8000
	for i := range dst {
		lowBits := (math.Float32bits(low[i]) + half) >> 16
		highBits := (math.Float32bits(high[i]) + half) &^ 0xffff
		dst[i] = math.Float32frombits(lowBits | highBits)
	}
}

func geluGo(x []float32) {
	for i, v := range x {
		x[i] = v * 0.5 * float32(1+math.Erf(float64(v)/math.Sqrt2))
	}
}

// lowestPower is where Softmax stops. Smaller weights change no sum, and their products would be subnormal, which is slow.
const lowestPower = -60

func softmaxGo(x []float32, sums *[Width]float32) {
	largest := [Width]float32(x)
	for i, v := range x {
		largest[i%Width] = max(largest[i%Width], v)
	}
	clear(sums[:])
	for i, v := range x {
		x[i] = float32(math.Exp2(float64(max(v-largest[i%Width], lowestPower))))
		sums[i%Width] += x[i]
	}
}

func addNormGo(dst, x, y, gain, bias []float32, epsilon float32) {
	var sum, squares float32
	for i := range x {
		x[i] += y[i]
		sum += x[i]
	}
	mean := sum / float32(len(x))
	for _, v := range x {
		squares += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(squares/float32(len(x))+epsilon)))
	for i, v := range x {
		dst[i] = (v-mean)*scale*gain[i] + bias[i]
	}
}

func transposeGo(dst []float32, dstStride int, src []float32, srcStride int, scales []float32, rows int) {
	for row := range rows {
		for column, scale := range scales {
			dst[column*dstStride+row] = src[row*srcStride+column] * scale
		}
	}
}
