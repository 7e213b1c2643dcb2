;; A guard that blocks a request without a tenant. It needs no SDK, allocator or JSON parser.
(module
  (import "guardrail_v1" "size" (func $size (param i32 i32) (result i32)))
  (import "guardrail_v1" "block" (func $block (param i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "/context/tenant")
  (data (i32.const 16) "no tenant")
  (func (export "check") (result i32)
    (if (i32.le_s (call $size (i32.const 0) (i32.const 15)) (i32.const 0))
      (then (call $block (i32.const 16) (i32.const 9))))
    (i32.const 0)))
