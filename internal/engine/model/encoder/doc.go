// Package encoder runs a Hugging Face text encoder in process: BERT, RoBERTa, XLM-R, DeBERTa-v2 and v3, or ModernBERT.
//
//	model, err := encoder.Load(os.DirFS(folder), encoder.Options{})
//	logits, err := model.Logits(ctx, []int32{101, 7592, 102})
//
// Load reads config.json, refuses what is not implemented (config.go), and reads each tensor of model.safetensors in the
// shape that the config implies (weights.go). A family's file says what its tensors are called and how it differs.
// All families then share one forward pass (pass.go):
//
//	x = norm(embeddings)
//	for each layer:
//		x = norm(x + attention(x))
//		x = norm(x + feedForward(x))
//
// ModernBERT normalises before each step instead. That is the same sequence of norms, with the sum kept aside unnormalised.
// Positions enter as embeddings (BERT, RoBERTa), as terms of the attention scores (DeBERTa) or as rotations (ModernBERT).
//
// A pass is one text on one goroutine, so there is no padding and no mask. All of its products have the form that
// package kernel computes: rows times a panel of 64 columns. Weights are packed into panels at load.
package encoder
