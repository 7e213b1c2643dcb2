package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := Set{
		Name:      "AVX2",
		multiply:  tiled(sixRowsAVX2, twoRowsAVX2),
		gelu:      geluAVX2,
		softmax:   softmaxAVX2,
		addNorm:   addNormAVX2,
		transpose: transposeAVX2,
	}
	if !cpu.X86.HasAVX512F {
		return []*Set{&avx2}
	}
	avx512 := avx2
	avx512.Name = "AVX-512"
	avx512.multiply = tiled(sixRowsAVX512, twoRowsAVX512)
	avx512.gelu = geluAVX512
	avx512.softmax = softmaxAVX512
	if cpu.X86.HasAVX512BF16 {
		avx512.multiplyBF16 = tiled(sixRowsBF16, twoRowsBF16)
		avx512.pair = pairAVX512
	}
	return []*Set{&avx512, &avx2}
}

func sixRowsAVX2(t *tile)
func twoRowsAVX2(t *tile)
func geluAVX2(x []float32)
func softmaxAVX2(x []float32, sums *[Width]float32)
func addNormAVX2(dst, x, y, gain, bias []float32, epsilon float32)
func transposeAVX2(dst []float32, dstStride int, src []float32, srcStride int, scales []float32, rows int)

func sixRowsAVX512(t *tile)
func twoRowsAVX512(t *tile)
func sixRowsBF16(t *tile)
func twoRowsBF16(t *tile)
func pairAVX512(dst, low, high []float32)
func geluAVX512(x []float32)
func softmaxAVX512(x []float32, sums *[Width]float32)
