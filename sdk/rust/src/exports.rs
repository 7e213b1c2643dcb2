//! What the exports that `register!` writes call.

use std::{cell::RefCell, fmt::Display, hint, panic};

use crate::{fail, host, Request, Value, Verdict};

type Check = Box<dyn FnMut(Request) -> Verdict>;

thread_local!(static CHECK: RefCell<Option<Check>> = const { RefCell::new(None) });

pub fn configure<C, E>(setup: impl FnOnce(Value) -> Result<C, E>) -> i32
where
    C: FnMut(Request) -> Verdict + 'static,
    E: Display,
{
    // A panic's message can quote checked text, so the error names only the place.
    panic::set_hook(Box::new(|info| {
        if let Some(place) = info.location() {
            fail(&format!("panicked at {place}"));
        }
    }));
    // Starting the heap now spares every check from growing the memory.
    drop(hint::black_box(Box::new(0_u8)));
    match setup(Value::new("/config")) {
        Ok(check) => {
            CHECK.set(Some(Box::new(check)));
            0
        }
        Err(refusal) => report(Verdict::Block(refusal.to_string())),
    }
}

pub fn check() -> i32 {
    report(CHECK.with_borrow_mut(|check| match check {
        Some(check) => check(Request(())),
        None => fail("was not configured"),
    }))
}

fn report(verdict: Verdict) -> i32 {
    // SAFETY: the host reads only the string.
    match &verdict {
        Verdict::Pass => {}
        Verdict::Block(reason) => unsafe { host::block(reason.as_ptr(), reason.len()) },
        Verdict::Ask(reason) => unsafe { host::ask(reason.as_ptr(), reason.len()) },
    }
    i32::from(matches!(verdict, Verdict::Block(_)))
}
