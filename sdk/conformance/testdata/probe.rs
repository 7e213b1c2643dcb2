//! The probe guard of abi/CONFORMANCE.md.

use std::{collections::BTreeMap, fmt::Display, hint::black_box, time::Duration};

use guardrail::{fail, log, Pattern, Request, Value, Verdict};

guardrail::register!(setup = setup);

struct Probe {
    patterns: BTreeMap<&'static str, Pattern>,
    calls: u32,
}

fn setup(config: Value) -> Result<impl FnMut(Request) -> Verdict, String> {
    if let Some(reason) = config.get("refuse").string() {
        return Err(reason);
    }
    if config.get("per_entry").exists() {
        guardrail::per_entry();
    }
    let regex = config.get("regex").to_string();
    let patterns = BTreeMap::from([
        ("regex", Pattern::regex(&regex)),
        ("exact", Pattern::exact(&regex)),
        ("words", Pattern::words(config.get("words").items())),
    ]);
    let mut probe = Probe { patterns, calls: 0 };
    Ok(move |req| probe.check(req))
}

impl Probe {
    fn check(&mut self, req: Request) -> Verdict {
        let deps = req.at("/context/deps");
        let text = deps.get("text").to_string();
        let pattern = || self.patterns[deps.get("pattern").to_string().as_str()];
        match deps.get("op").to_string().as_str() {
            "pass" => {}
            "block" => return Verdict::block(text),
            "ask" => return Verdict::ask(text),
            "fail" => fail(&text),
            "find" => find(req, pattern(), deps.get("in").string()),
            "mark" => {
                if let Some(first) = pattern().mark(req, &text) {
                    return Verdict::block(req.place(first.start));
                }
            }
            "span" => {
                let start = req.text().find(&text).unwrap();
                req.mark(start..start + text.len(), "");
            }
            "fold" => log(&guardrail::fold(&text)),
            "detail" => guardrail::detail("text", &guardrail::quote(&text)),
            "take" => {
                let window = Duration::from_secs(30 * 24 * 3600);
                numbers(&[(); 3].map(|()| guardrail::take(&text, 2, window).into()));
            }
            "model" => {
                let reply = guardrail::model("judge", &text);
                lines(&[&reply.get("name"), &reply.at("/request/q")]);
            }
            "digits" => {
                let text = req.text();
                let digits = text.bytes().filter(u8::is_ascii_digit).count();
                numbers(&[text.len() as i64, digits as i64]);
            }
            "calls" => {
                self.calls += 1;
                lines(&[&self.calls]);
            }
            "panic" => panic!("asked to"),
            "spin" => while black_box(true) {},
            "recurse" => lines(&[&recurse(1)]),
            "hoard" => loop {
                black_box(Vec::<u8>::with_capacity(16 << 20)).leak();
            },
            op => show(req, op, &deps),
        }
        Verdict::Pass
    }
}

fn show(req: Request, op: &str, deps: &Value) {
    match op {
        "value" => {
            let v = req.at(&deps.get("path").to_string());
            let (int, float) = (v.int().unwrap_or(0), v.float().unwrap_or(0.0));
            numbers(&[
                v.kind() as i64,
                v.exists().into(),
                v.count() as i64,
                int,
                (float * 1000.0) as i64,
                v.is_true().into(),
            ]);
            lines(&[&v]);
        }
        "walk" => {
            let v = deps.get("in").get(&deps.get("key").to_string());
            lines(&[&v.index(deps.get("index").int().unwrap() as isize)]);
            v.items().for_each(|item| lines(&[&item]));
        }
        "subject" => lines(&[&req.stage(), &req.chars(), &req.text(), &req.output()]),
        "tool" => {
            let t = req.tool();
            lines(&[&t.id, &t.name, &t.arguments, &t.result]);
        }
        "context" => {
            let c = req.context();
            let u = c.usage;
            lines(&[&c.run_id, &c.session_id, &c.tenant]);
            numbers(&[
                c.turn,
                u.input_tokens,
                u.output_tokens,
                u.cache_read_tokens,
                u.cache_write_tokens,
                u.total_tokens,
                (u.cost * 1000.0) as i64,
            ]);
            lines(&[&c.deps.get("op")]);
        }
        "messages" => {
            for message in req.messages() {
                lines(&[&message.role, &message.text]);
            }
        }
        "entries" => {
            for e in req.entries() {
                let (t, call) = (e.tool(), e.call().map_or(-1, |i| i as isize));
                let said = format!("{}|{}|{}|{}", e.kind(), e.role(), e.message(), e.text());
                let done = format!("{}|{}|{}|{}", t.id, t.name, t.arguments, t.result);
                log(&format!("{said}|{done}|{call}"));
            }
        }
        _ => fail("unknown op"),
    }
}

fn find(req: Request, pattern: Pattern, text: Option<String>) {
    let (matched, all): (_, Vec<_>) = match &text {
        Some(text) => (pattern.is_match_in(text), pattern.find_in(text).collect()),
        None => (pattern.is_match(req), pattern.find(req).collect()),
    };
    let [first, last] = [all.first(), all.last()].map(|m| m.cloned().unwrap_or_default());
    numbers(
        &[
            matched.into(),
            all.len(),
            first.start,
            first.end,
            last.start,
            last.end,
        ]
        .map(|n| n as i64),
    );
}

fn recurse(depth: u32) -> u32 {
    match depth {
        0 => 0,
        _ => black_box(recurse(depth + 1)),
    }
}

fn lines(all: &[&dyn Display]) {
    all.iter().for_each(|line| log(&line.to_string()));
}

fn numbers(all: &[i64]) {
    log(&all.iter().map(i64::to_string).collect::<Vec<_>>().join(" "));
}
