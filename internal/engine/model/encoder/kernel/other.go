//go:build !amd64 && !arm64

package kernel

type tile struct{}

func accelerated() []*Set {
	return nil
}
