use std::ops::Range;

use crate::{host, Value};

/// The request being checked. It is valid until the guard returns.
#[derive(Clone, Copy, Debug)]
pub struct Request(pub(crate) ());

/// A tool call, with its result at the `tool_result` stage.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Tool {
    pub id: String,
    pub name: String,
    /// An object, even if it was sent as a string that holds one.
    pub arguments: Value,
    pub result: Value,
}

/// The run that the request belongs to.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct RunContext {
    pub run_id: String,
    pub session_id: String,
    pub tenant: String,
    pub turn: i64,
    pub usage: Usage,
    /// The caller's own data.
    pub deps: Value,
}

/// What a run has spent so far.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Usage {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    /// Input plus output.
    pub total_tokens: i64,
    pub cost: f64,
}

/// One message of the transcript.
#[derive(Clone, Debug)]
pub struct Message {
    /// The role as it was sent.
    pub role: String,
    /// The text parts, joined by line feeds.
    pub text: String,
}

/// One thing said or done in the transcript, in the same shape for OpenAI's and Anthropic's formats.
#[derive(Clone, Debug)]
pub struct Entry(pub Value);

impl Request {
    /// Returns the value at a JSON Pointer, such as `/context/deps/plan` or `/messages/-1/content`.
    pub fn at(self, pointer: &str) -> Value {
        Value::new(pointer)
    }

    /// Returns `input`, `output`, `tool_call`, `tool_result` or `trajectory`.
    pub fn stage(self) -> String {
        self.at("/stage").text()
    }

    /// Returns the stage's subject as plain text. Each call copies it from the host.
    pub fn text(self) -> String {
        self.at("/text").text()
    }

    /// Counts the characters of the subject, without the separators between its pieces.
    pub fn chars(self) -> usize {
        self.at("/chars").natural().unwrap_or(0)
    }

    /// Says where a byte of the text came from, such as `message 2`, for use in a reason.
    pub fn place(self, offset: usize) -> String {
        Value::new(format!("/place/{offset}")).text()
    }

    /// Reports a byte range of the text. With `action = "redact"` it becomes `[label]`.
    pub fn mark(self, range: Range<usize>, label: &str) {
        // SAFETY: the host reads only the label.
        unsafe { host::span(range.start, range.end, label.as_ptr(), label.len()) }
    }

    /// Returns the output stage's subject: a string, or any JSON value.
    pub fn output(self) -> Value {
        self.at("/output")
    }

    /// Returns the tool stages' subject.
    pub fn tool(self) -> Tool {
        tool(&self.at("/tool"))
    }

    /// Returns the RunContext.
    pub fn context(self) -> RunContext {
        let (run, usage) = (self.at("/context"), self.at("/context/usage"));
        let tokens = |pointer| usage.at(pointer).int().unwrap_or(0);
        RunContext {
            run_id: run.at("/run_id").text(),
            session_id: run.at("/session_id").text(),
            tenant: run.at("/tenant").text(),
            turn: run.at("/turn").int().unwrap_or(0),
            deps: run.at("/deps"),
            usage: Usage {
                input_tokens: tokens("/input_tokens"),
                output_tokens: tokens("/output_tokens"),
                cache_read_tokens: tokens("/cache_read_tokens"),
                cache_write_tokens: tokens("/cache_write_tokens"),
                total_tokens: tokens("/total_tokens"),
                cost: usage.at("/cost").float().unwrap_or(0.0),
            },
        }
    }

    /// Returns the whole transcript, whatever the guard's scope. The entries have its tool calls
    /// and reasoning.
    pub fn messages(self) -> Vec<Message> {
        let mut messages: Vec<_> = (self.at("/messages").items())
            .map(|message| Message {
                role: message.at("/role").text(),
                text: String::new(),
            })
            .collect();
        let mut previous = None;
        for entry in self.entries() {
            if !matches!(entry.kind().as_str(), "tool_call" | "reasoning") {
                let index = entry.message();
                if previous.replace(index) == Some(index) {
                    messages[index].text.push('\n');
                }
                messages[index].text += &entry.text();
            }
        }
        messages
    }

    /// Iterates over the transcript as a flat list.
    pub fn entries(self) -> impl DoubleEndedIterator<Item = Entry> + ExactSizeIterator {
        self.at("/context/entries").items().map(Entry)
    }
}

impl Entry {
    /// Returns its type: `input`, `assistant_text`, `reasoning`, `tool_call` or `tool_result`.
    pub fn kind(&self) -> String {
        self.0.at("/type").text()
    }

    /// Returns the role of the entry's message, in lower case.
    pub fn role(&self) -> String {
        self.0.at("/role").text()
    }

    /// Returns the index of the entry's message.
    pub fn message(&self) -> usize {
        self.0.at("/message").natural().unwrap_or(0)
    }

    /// Returns the entry as plain text. A tool call has none.
    pub fn text(&self) -> String {
        self.0.at("/text").text()
    }

    /// Returns a tool call's name and arguments, or a tool result's name and result.
    pub fn tool(&self) -> Tool {
        tool(&self.0)
    }

    /// Returns the position among the entries of the call that a tool result answers.
    pub fn call(&self) -> Option<usize> {
        self.0.at("/call").natural()
    }
}

fn tool(value: &Value) -> Tool {
    Tool {
        id: value.at("/id").text(),
        name: value.at("/name").text(),
        arguments: value.at("/arguments"),
        result: value.at("/result"),
    }
}
