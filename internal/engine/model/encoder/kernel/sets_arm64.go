package kernel

// Every arm64 processor that Go runs on has NEON.
func accelerated() []*Set {
	return []*Set{{
		Name:      "NEON",
		multiply:  tiled(sixRowsNEON, twoRowsNEON),
		gelu:      geluNEON,
		softmax:   softmaxNEON,
		addNorm:   addNormNEON,
		transpose: transposeNEON,
	}}
}

func sixRowsNEON(t *tile)
func twoRowsNEON(t *tile)
func geluNEON(x []float32)
func softmaxNEON(x []float32, sums *[Width]float32)
func addNormNEON(dst, x, y, gain, bias []float32, epsilon float32)
func transposeNEON(dst []float32, dstStride int, src []float32, srcStride int, scales []float32, rows int)
