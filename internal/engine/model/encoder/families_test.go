package encoder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
	"github.com/guardrail/guardrail/internal/testkit/encodertest"
)

type (
	spec    = encodertest.Spec
	options = map[string]any
	tensors = map[string]safetensors.Tensor
)

const (
	sequenceHead = encodertest.Sequence
	tokenHead    = encodertest.Token
)

// variants has every family, head and option. What transformers makes of each is in recordedFile.
var variants = map[string]spec{
	"bert":              {},
	"bert sequence":     {Head: sequenceHead},
	"bert token":        {Head: tokenHead},
	"bert long":         {Head: tokenHead, MaxTokens: 301},
	"bert odd sizes":    {Head: sequenceHead, Hidden: 39, FeedForward: 71, Config: options{"num_attention_heads": 3}},
	"bert deep product": {Head: sequenceHead, Layers: 1, FeedForward: 1600},
	"bert wide heads":   {Head: sequenceHead, Layers: 1, Hidden: 144},
	"bert old names":    {Head: sequenceHead, Edit: useTensorFlowNames},
	"roberta sequence":  {Family: "roberta", Head: sequenceHead},
	"roberta token":     {Family: "roberta", Head: tokenHead},
	"xlm-roberta":       {Family: "xlm-roberta", Head: sequenceHead, Config: options{"layer_norm_eps": 0.01}},
	"deberta-v3":        {Family: "deberta-v2", Head: sequenceHead},
	"deberta-v3 token":  {Family: "deberta-v2", Head: tokenHead, Config: options{"pos_att_type": []string{"p2c", "c2p"}}},
	"deberta-v2":        {Family: "deberta-v2", Head: sequenceHead, Config: options{"conv_kernel_size": 3, "conv_act": "gelu"}},
	"deberta options": {Family: "deberta-v2", Head: sequenceHead, Config: options{
		"position_buckets": -1, "share_att_key": false, "norm_rel_ebd": "none", "position_biased_input": true,
		"type_vocab_size": 2, "pooler_hidden_act": "tanh", "conv_kernel_size": 5,
	}},
	"deberta near":        {Family: "deberta-v2", Config: options{"max_relative_positions": 30}},
	"modernbert":          {Family: "modernbert", Layers: 4},
	"modernbert sequence": {Family: "modernbert", Head: sequenceHead},
	"modernbert long":     {Family: "modernbert", MaxTokens: 301, Config: options{"local_attention": 18}},
	"modernbert token":    {Family: "modernbert", Head: tokenHead},
	"modernbert options": {Family: "modernbert", Head: sequenceHead, Layers: 3, Config: options{
		"classifier_pooling": "mean", "norm_bias": true, "attention_bias": true, "mlp_bias": true, "classifier_bias": true,
		"global_attn_every_n_layers": 2, "global_rope_theta": 500, "local_rope_theta": 50, "local_attention": 141,
	}},
	"modernbert layer types": {Family: "modernbert", Config: options{
		"layer_types": []string{localLayer, globalLayer},
		"rope_parameters": options{
			localLayer:  options{"rope_type": "default", "rope_theta": 70.0},
			globalLayer: options{"rope_type": "default", "rope_theta": 900.0},
		},
	}},
}

func useTensorFlowNames(all tensors) {
	for name, tensor := range all {
		if strings.Contains(name, "LayerNorm") {
			delete(all, name)
			all[tensorFlowNames.Replace(name)] = tensor
		}
	}
}

// lengths ends at the model's limit: three panels of queries by default, and two blocks of rows in the long variants.
func lengths(s spec) []int {
	return []int{1, 7, cmp.Or(s.MaxTokens, 160)}
}

// someIDs has RoBERTa's padding id as its fifth.
func someIDs(count int) []int32 {
	ids := make([]int32, count)
	for i := range ids {
		ids[i] = int32((53 + 37*i) % 100)
	}
	return ids
}

// outputs is what a model gives for one text.
type outputs struct {
	Hidden []float32 `json:"hidden"`
	Logits []float32 `json:"logits,omitempty"`
}

func compute(t testing.TB, m *Model, ids []int32) outputs {
	t.Helper()
	var result outputs
	var err error
	result.Hidden, err = m.Hidden(t.Context(), ids)
	if err == nil && m.Info().Head != HeadNone {
		result.Logits, err = m.Logits(t.Context(), ids)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// sample keeps a few values from all over the outputs, so that the recording is small.
func (o outputs) sample() []float32 {
	var kept []float32
	for _, values := range [][]float32{o.Hidden, o.Logits} {
		count := min(6, len(values))
		for i := range count {
			kept = append(kept, values[i*(len(values)-1)/(count-1)])
		}
	}
	return kept
}

func largestDifference(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	largest := 0.0
	for i := range got {
		largest = max(largest, math.Abs(float64(got[i]-want[i])))
	}
	return largest
}

// TestTinyModelsMatchTransformers, under the tag realmodels, writes this file when it is given -update.
const recordedFile = "testdata/transformers.jsonl"

type recording struct {
	Variant string    `json:"variant"`
	Tokens  int       `json:"tokens"`
	Sample  []float32 `json:"sample"`
}

func readRecordings(t *testing.T) []recording {
	data, err := os.ReadFile(recordedFile)
	if err != nil {
		t.Fatal(err)
	}
	var all []recording
	for line := range strings.Lines(string(data)) {
		var r recording
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	if len(all) != len(variants)*len(lengths(spec{})) {
		t.Fatalf("%s is out of date", recordedFile)
	}
	return all
}

func loadSpec(t testing.TB, s spec, opts Options, kernels *kernel.Set) *Model {
	t.Helper()
	m, err := load(encodertest.Files(t, s), opts, kernels)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryKernelSetGivesWhatTransformersGave(t *testing.T) {
	for _, want := range readRecordings(t) {
		for _, kernels := range kernel.Available() {
			t.Run(fmt.Sprint(want.Variant, "/", want.Tokens, "/", kernels.Name), func(t *testing.T) {
				got := compute(t, loadSpec(t, variants[want.Variant], Options{}, kernels), someIDs(want.Tokens)).sample()
				if largestDifference(got, want.Sample) > 1e-4 {
					t.Errorf("got %v, want %v", got, want.Sample)
				}
			})
		}
	}
}

func TestBF16StaysNearFP32(t *testing.T) {
	kernels := kernel.Available()[0]
	for name, s := range variants {
		exact, rounded := loadSpec(t, s, Options{}, kernels), loadSpec(t, s, Options{BF16: true}, kernels)
		for _, tokens := range lengths(s) {
			difference := rootMeanSquare(compute(t, rounded, someIDs(tokens)).Hidden, compute(t, exact, someIDs(tokens)).Hidden)
			// The states are about 1 in size, and each of a layer's roundings is up to 0.004 of that.
			if difference > 0.02 {
				t.Errorf("%s differs by %v on %d tokens", name, difference, tokens)
			}
		}
	}
}

func rootMeanSquare(got, want []float32) float64 {
	distance := 0.0
	for i := range want {
		distance = math.Hypot(distance, float64(got[i]-want[i]))
	}
	return distance / math.Sqrt(float64(len(want)))
}

func TestBF16RoundsOnlyWhereTheProcessorGains(t *testing.T) {
	for _, kernels := range kernel.Available() {
		exact := compute(t, loadSpec(t, spec{}, Options{}, kernels), someIDs(7))
		asked := compute(t, loadSpec(t, spec{}, Options{BF16: true}, kernels), someIDs(7))
		if rounded := !slices.Equal(exact.Hidden, asked.Hidden); rounded != kernels.HasBF16() {
			t.Errorf("%s: rounded is %v", kernels.Name, rounded)
		}
	}
}

func TestAResultDoesNotDependOnTheTextBefore(t *testing.T) {
	for name, s := range variants {
		for _, opts := range []Options{{}, {BF16: true}} {
			m := loadSpec(t, s, opts, kernel.Available()[0])
			used := &pass{Model: m}
			used.encode(someIDs(160))
			used.poison()
			used.encode(someIDs(71))
			if !slices.Equal(used.state.values(), compute(t, m, someIDs(71)).Hidden) {
				t.Errorf("%s with %+v read scratch memory that it had not written", name, opts)
			}
		}
	}
}

func (p *pass) poison() {
	a := &p.attention
	for _, values := range [][]float32{
		p.state.data, p.sum.data, p.output.data, p.queryKeyValue.data, p.attended.data, p.inner.data, p.paired.data, p.convolved.data,
		a.queries, a.scores, a.mixed, a.sums[:], a.byQuery, a.byKey.data, a.pairedQueries, a.pairedKeys.data, a.pairedValues.data,
	} {
		copy(values[:cap(values)], repeated(float32(math.NaN()), cap(values)))
	}
}
