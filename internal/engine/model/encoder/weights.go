package encoder

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
)

// weights reads tensors in the shapes that a config implies. It keeps its first error, and then returns nothing.
type weights struct {
	*config
	file    *safetensors.File
	kernels *kernel.Set
	bf16    bool
	prefix  string // of the encoder's tensors
	err     error

	// unpacked is reused for each matrix. As garbage, they would nearly double the memory that a load takes.
	unpacked []float32
}

func (m *Model) readWeights(files fs.FS, c *config, bf16 bool) error {
	file, err := files.Open(WeightsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return missingWeightsError{}
	}
	if err != nil {
		return err
	}
	defer file.Close()
	tensors, err := openTensors(file)
	if err != nil {
		return err
	}
	w := &weights{config: c, file: tensors, kernels: m.kernels, bf16: bf16}
	for _, table := range []string{"embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight"} {
		if tensors.Has(c.family.prefix + table) {
			w.prefix = c.family.prefix
		}
	}
	m.network = network{hidden: c.Hidden, headSize: c.headSize(), padID: noPadID, bf16Attention: bf16 && c.headSize()%2 == 0}
	c.family.read(w, &m.network)
	return w.err
}

type missingWeightsError struct{}

func (missingWeightsError) Unwrap() error { return fs.ErrNotExist }

func (missingWeightsError) Error() string {
	return "does not exist; save the model as one safetensors file, since shards, PyTorch and ONNX files are not read"
}

func openTensors(file fs.File) (*safetensors.File, error) {
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if seekable, ok := file.(io.ReaderAt); ok {
		return safetensors.Open(seekable, stat.Size())
	}
	data, err := io.ReadAll(io.LimitReader(file, stat.Size()))
	if err != nil {
		return nil, err
	}
	return safetensors.Open(bytes.NewReader(data), int64(len(data)))
}

// Models converted from TensorFlow have other names for a norm's tensors.
var tensorFlowNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

func (w *weights) tensor(name string, shape ...int) []float32 {
	return w.appendTensor(nil, name, shape...)
}

func (w *weights) appendTensor(values []float32, name string, shape ...int) []float32 {
	if w.err != nil {
		return nil
	}
	if other := tensorFlowNames.Replace(name); w.file.Has(other) {
		name = other
	}
	values, w.err = w.file.Append(values, name, shape...)
	return values
}

// table reads rows of the hidden size.
func (w *weights) table(name string, rows int) []float32 {
	return w.tensor(name+".weight", rows, w.Hidden)
}

// bias reads a bias, or makes one of zeros for a model that has none.
func (w *weights) bias(name string, size int, present bool) []float32 {
	if !present {
		return make([]float32, size)
	}
	return w.tensor(name+".bias", size)
}

func (w *weights) norm(name string, biased bool) *norm {
	return &norm{gain: w.tensor(name+".weight", w.Hidden), bias: w.bias(name, w.Hidden, biased), epsilon: w.Epsilon}
}

// linear reads a layer's matrices of one shape, and joins their outputs so that one product computes them all.
func (w *weights) linear(inputs, outputs int, biased bool, names ...string) *linear {
	return w.linearAs(w.bf16, inputs, outputs, biased, names...)
}

// exactLinear stays in fp32, for a matrix that takes little of the time.
func (w *weights) exactLinear(inputs, outputs int, biased bool, name string) *linear {
	return w.linearAs(false, inputs, outputs, biased, name)
}

func (w *weights) linearAs(bf16 bool, inputs, outputs int, biased bool, names ...string) *linear {
	w.unpacked = w.unpacked[:0]
	var bias []float32
	for _, name := range names {
		w.unpacked = w.appendTensor(w.unpacked, name+".weight", outputs, inputs)
		bias = append(bias, w.bias(name, outputs, biased)...)
	}
	if w.err != nil {
		return nil
	}
	return newLinear(w.kernels, dense(w.unpacked, inputs), bias, bf16)
}

// classifier reads the last matrix of a head.
func (w *weights) classifier(name string) *linear {
	return w.exactLinear(w.Hidden, len(w.labels()), true, name)
}
