//! The SDK for writing a guardrail guard in Rust, as a `cdylib` for `wasm32-unknown-unknown`.
//!
//! ```
//! use guardrail::{Request, Verdict};
//!
//! guardrail::register!(check);
//!
//! fn check(req: Request) -> Verdict {
//!     if req.text().contains("CONFIDENTIAL") {
//!         return Verdict::block("the text is marked confidential");
//!     }
//!     Verdict::Pass
//! }
//! ```
#![warn(missing_docs)]

#[doc(hidden)]
pub mod exports;
mod host;
mod pattern;
mod request;
mod value;

pub use pattern::{fold, Matches, Pattern};
pub use request::{Entry, Message, Request, RunContext, Tool, Usage};
pub use value::{quote, Kind, Value};

use std::time::Duration;

/// A guard's answer. A reason reaches callers and logs, so name the kind and the place of a
/// finding rather than quoting it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// Lets the request go on to the next guard.
    Pass,
    /// Refuses the request.
    Block(String),
    /// Holds the request until a person approves it.
    Ask(String),
}

impl Verdict {
    /// Refuses the request.
    pub fn block(reason: impl Into<String>) -> Self {
        Self::Block(reason.into())
    }

    /// Holds the request until a person approves it.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::Ask(reason.into())
    }
}

/// Makes a function the module's guard.
///
/// - `register!(check)` takes a `fn(Request) -> Verdict`.
/// - `register!(setup = f)` takes a `fn(Value) -> Result<impl FnMut(Request) -> Verdict, impl Display>`,
///   which reads the config once, when the policy loads. An error fails the load.
#[macro_export]
macro_rules! register {
    (setup = $setup:expr) => {
        const _: () = {
            #[unsafe(export_name = "configure")]
            extern "C" fn __guardrail_configure() -> i32 {
                $crate::exports::configure($setup)
            }

            #[unsafe(export_name = "check")]
            extern "C" fn __guardrail_check() -> i32 {
                $crate::exports::check()
            }
        };
    };
    ($check:expr) => {
        $crate::register!(setup = |_| ::core::result::Result::<_, &str>::Ok($check));
    };
}

/// Ends the call with an error, for a guard that cannot decide.
pub fn fail(reason: &str) -> ! {
    // SAFETY: the host reads only the string.
    unsafe { host::fail(reason.as_ptr(), reason.len()) }
}

/// Adds a line to the record of this call. Printing does not: this target has no standard output.
pub fn log(message: &str) {
    // SAFETY: the host reads only the string.
    unsafe { host::log(message.as_ptr(), message.len()) }
}

/// Attaches a fact to the verdict, such as a score. The value must be JSON; see [`quote`].
pub fn detail(key: &str, json: &str) {
    // SAFETY: the host reads only the strings.
    unsafe { host::detail(key.as_ptr(), key.len(), json.as_ptr(), json.len()) }
}

/// Declares that the guard judges each message or tool result alone. Call it from `setup`.
/// The host then asks about one at a time and remembers the answer.
pub fn per_entry() {
    detail("per_entry", "true");
}

/// Counts one event under `key` and returns true, unless `limit` events already lie within the
/// window. The host takes the event back if the request does not pass.
/// The policy must say `grant = ["counter"]`.
#[must_use]
pub fn take(key: &str, limit: u32, window: Duration) -> bool {
    let Ok(window @ 1..) = u32::try_from(window.as_millis()) else {
        fail("a counter's window must be from 1 ms to 49 days");
    };
    let limit = i32::try_from(limit).unwrap_or(i32::MAX);
    // SAFETY: the host reads only the string.
    unsafe { host::take(key.as_ptr(), key.len(), limit, window) != 0 }
}

/// Puts a JSON request to one of the policy's models. The reply is valid until the next call, and
/// a failure ends the check with an error. The policy must say `grant = ["model:NAME"]`.
pub fn model(name: &str, json: &str) -> Value {
    // SAFETY: the host reads only the strings.
    unsafe { host::call(name.as_ptr(), name.len(), json.as_ptr(), json.len()) };
    Value::new("/reply")
}
