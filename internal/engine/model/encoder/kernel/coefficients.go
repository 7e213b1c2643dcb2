//go:build amd64 || arm64

package kernel

import "math"

// coefficients is what the assembly reads. Polynomials start at their highest power.
type coefficients struct { //nolint:unused // Only assembly reads it.
	// erf(x) is x × numerator(x²) / denominator(x²) to fp32's precision, with x held within ±4.
	rootHalf, erfMost, erfLeast, half float32
	numerator                         [7]float32
	denominator                       [5]float32

	// 2^x is a polynomial for x within ±0.5.
	lowest float32
	power  [6]float32
}

var constants = coefficients{ //nolint:unused // Only assembly reads it.
	rootHalf: math.Sqrt2 / 2,
	erfMost:  4,
	erfLeast: -4,
	half:     0.5,
	numerator: [...]float32{
		-2.72614225801306e-10, 2.77068142495902e-08, -2.10102402082508e-06, -5.69250639462346e-05,
		-7.34990630326855e-04, -2.95459980854025e-03, -1.60960333262415e-02,
	},
	denominator: [...]float32{
		-1.45660718464996e-05, -2.13374055278905e-04, -1.68282697438203e-03, -7.37332916720468e-03, -1.42647390514189e-02,
	},
	lowest: lowestPower,
	power:  [...]float32{1.3400432e-3, 9.6760367e-3, 5.5503272e-2, 0.24022107, 0.69314719, 1},
}
