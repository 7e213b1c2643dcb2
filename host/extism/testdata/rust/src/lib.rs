//! A plug-in that blocks text holding the configured `word`, "moon" by default.

use extism_pdk::{config, plugin_fn, var, FnResult, Json};
use serde_json::{json, Value};

#[plugin_fn]
pub fn check(Json(request): Json<Value>) -> FnResult<Json<Value>> {
    if var::get::<String>("seen")?.is_some() {
        return Ok(Json(json!("saw an earlier call")));
    }
    var::set("seen", "yes")?;

    let word = config::get("word")?.unwrap_or_else(|| "moon".into());
    let spans: Vec<Value> = request["text"]
        .as_str()
        .unwrap_or_default()
        .match_indices(&word)
        .map(|(start, _)| json!({"start": start, "end": start + word.len(), "label": "WORD"}))
        .collect();
    let reason = format!("a listed word, for tenant {}", request["context"]["tenant"]);
    Ok(Json(
        json!({"blocked": !spans.is_empty(), "reason": reason, "spans": spans}),
    ))
}
