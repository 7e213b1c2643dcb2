//! The imports of abi/SPEC.md. The linker keeps only those that a guard uses.

#[link(wasm_import_module = "guardrail_v1")]
extern "C" {
    pub fn size(path: *const u8, len: usize) -> i32;
    pub fn read(path: *const u8, len: usize, buf: *mut u8, cap: usize) -> i32;
    pub fn kind(path: *const u8, len: usize) -> i32;
    pub fn count(path: *const u8, len: usize) -> i32;
    pub fn block(reason: *const u8, len: usize);
    pub fn ask(reason: *const u8, len: usize);
    pub fn fail(reason: *const u8, len: usize) -> !;
    pub fn span(start: usize, end: usize, label: *const u8, len: usize);
    pub fn detail(key: *const u8, key_len: usize, json: *const u8, len: usize);
    pub fn log(message: *const u8, len: usize);
    pub fn compile(source: *const u8, len: usize, syntax: i32) -> i32;
    pub fn find(
        handle: i32,
        text: *const u8,
        len: isize,
        skip: usize,
        out: *mut [u32; 2],
        cap: usize,
    ) -> usize;
    pub fn fold(text: *const u8, len: usize, buf: *mut u8, cap: usize) -> usize;
}

#[link(wasm_import_module = "guardrail_counter_v1")]
extern "C" {
    pub fn take(key: *const u8, len: usize, limit: i32, window_ms: u32) -> i32;
}

#[link(wasm_import_module = "guardrail_model_v1")]
extern "C" {
    pub fn call(name: *const u8, name_len: usize, request: *const u8, len: usize);
}

/// Takes the host's bytes as text.
pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|e| String::from_utf8_lossy(e.as_bytes()).into_owned())
}
