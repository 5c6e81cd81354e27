//! JSON, as Go's `encoding/json` writes it.

/// Escapes the characters of a JSON text that Go escapes and serde_json does not.
pub fn escape_for_html(json: &str) -> String {
    json.replace('<', r"\u003c")
        .replace('>', r"\u003e")
        .replace('&', r"\u0026")
}
