//! The functions of an ApplicationSet's Go templates. They are the commonly used part of Sprig, and
//! Argo CD's own `normalize` and `toYaml`. A template that calls another one fails by its name.

use std::collections::BTreeMap;

use gotmpl::{Template, TemplateError, Value};
use serde_json::Value as Json;

use crate::manifest::emit;

/// The most bytes in a text that a function makes.
pub const LONGEST_TEXT: usize = 1 << 20;

/// Gives `None` for arguments of the wrong number or type.
type Function = fn(&[Value]) -> Option<Value>;
type TextFunction = fn(&[&str]) -> Option<Value>;

/// The functions all of whose arguments are texts.
const ON_TEXTS: [(&str, usize, TextFunction); 15] = [
    ("lower", 1, |it| text(it[0].to_lowercase())),
    ("upper", 1, |it| text(it[0].to_uppercase())),
    ("trim", 1, |it| text(it[0].trim())),
    ("normalize", 1, |it| text(normalize(it[0]))),
    ("base", 1, |it| {
        text(it[0].trim_end_matches('/').rsplit('/').next()?)
    }),
    ("dir", 1, |it| {
        text(it[0].rsplit_once('/').map_or(".", |(folder, _)| folder))
    }),
    ("trimPrefix", 2, |it| {
        text(it[1].strip_prefix(it[0]).unwrap_or(it[1]))
    }),
    ("trimSuffix", 2, |it| {
        text(it[1].strip_suffix(it[0]).unwrap_or(it[1]))
    }),
    ("trimAll", 2, |it| {
        text(it[1].trim_matches(|own| it[0].contains(own)))
    }),
    ("contains", 2, |it| Some(Value::Bool(it[1].contains(it[0])))),
    ("hasPrefix", 2, |it| {
        Some(Value::Bool(it[1].starts_with(it[0])))
    }),
    ("hasSuffix", 2, |it| {
        Some(Value::Bool(it[1].ends_with(it[0])))
    }),
    ("splitList", 2, |it| {
        Some(Value::List(it[1].split(it[0]).filter_map(text).collect()))
    }),
    ("split", 2, |it| {
        let parts = it[1].split(it[0]).filter_map(text).enumerate();
        let entries = parts.map(|(index, part)| (format!("_{index}").into(), part));
        Some(Value::Map(BTreeMap::from_iter(entries).into()))
    }),
    ("replace", 3, |it| {
        let growth = it[2].matches(it[0]).count().saturating_mul(it[1].len());
        (growth <= LONGEST_TEXT).then(|| text(it[2].replace(it[0], it[1])))?
    }),
];

const OTHERS: [(&str, Function); 21] = [
    ("default", |it| {
        it.get(1)
            .filter(|own| own.is_truthy())
            .or(it.first())
            .cloned()
    }),
    ("empty", |it| Some(Value::Bool(!it.first()?.is_truthy()))),
    ("coalesce", |it| {
        Some(
            it.iter()
                .find(|own| own.is_truthy())
                .map_or(Value::Nil, Value::clone),
        )
    }),
    ("ternary", |it| {
        it.get(usize::from(!it.get(2)?.is_truthy())).cloned()
    }),
    ("toString", |it| text(it.first()?.to_string())),
    ("quote", |it| {
        text(Json::from(text_of(it.first()?)).to_string())
    }),
    ("squote", |it| text(format!("'{}'", text_of(it.first()?)))),
    ("toJson", |it| text(to_json(it.first()?).to_string())),
    ("toYaml", |it| {
        text(emit::block(&to_json(it.first()?)).join("\n"))
    }),
    ("indent", |it| text(indented(it)?)),
    ("nindent", |it| text(format!("\n{}", indented(it)?))),
    ("trunc", |it| {
        let (count, whole) = (it.first()?.as_int()?, it.get(1)?.as_str()?);
        let length = whole.len().min(usize::try_from(count.unsigned_abs()).ok()?);
        text(whole.get(if count < 0 {
            whole.len() - length..whole.len()
        } else {
            0..length
        })?)
    }),
    ("join", |it| {
        let (separator, items) = (it.first()?.as_str()?, items_of(it.get(1)?)?);
        let is_short = separator.len().saturating_mul(items.len()) <= LONGEST_TEXT;
        is_short.then(|| text(Vec::from_iter(items.iter().map(text_of)).join(separator)))?
    }),
    ("list", |it| flat(it).then(|| Value::List(it.into()))),
    ("dict", |it| {
        let entry = |pair: &[Value]| Some((text_of(&pair[0]).into(), pair.get(1)?.clone()));
        let entries: Option<BTreeMap<_, _>> = it.chunks(2).map(entry).collect();
        flat(it).then_some(Value::Map(entries?.into()))
    }),
    ("first", |it| {
        Some(
            items_of(it.first()?)?
                .first()
                .map_or(Value::Nil, Value::clone),
        )
    }),
    ("last", |it| {
        Some(
            items_of(it.first()?)?
                .last()
                .map_or(Value::Nil, Value::clone),
        )
    }),
    ("has", |it| {
        Some(Value::Bool(items_of(it.get(1)?)?.contains(it.first()?)))
    }),
    ("hasKey", |it| {
        Some(Value::Bool(
            it.first()?.field(it.get(1)?.as_str()?).is_some(),
        ))
    }),
    ("get", |it| {
        it.first()?
            .field(it.get(1)?.as_str()?)
            .cloned()
            .or(text(""))
    }),
    ("dig", |it| {
        let [keys @ .., default, map] = it else {
            return None;
        };
        let found = keys
            .iter()
            .try_fold(map, |map, key| map.field(key.as_str()?));
        Some(found.unwrap_or(default).clone())
    }),
];

/// An empty template that has the functions.
pub fn template() -> Template {
    let refusal = |name: &str| TemplateError::Exec(format!("{name} cannot take these arguments"));
    let mut template = Template::new("");
    for (name, count, function) in ON_TEXTS {
        template = template.func(name, move |arguments| {
            let texts: Option<Vec<_>> = arguments.iter().map(Value::as_str).collect();
            let texts = texts.filter(|it| it.len() == count);
            texts
                .and_then(|it| function(&it))
                .ok_or_else(|| refusal(name))
        });
    }
    for (name, function) in OTHERS {
        template = template.func(name, move |it| function(it).ok_or_else(|| refusal(name)));
    }
    // Go's own functions could double a text at each step of a loop.
    for name in ["print", "printf", "println", "html", "js", "urlquery"] {
        template = template.func(name, move |it| {
            call_built_in(name, it).ok_or_else(|| refusal(name))
        });
    }
    template
}

fn call_built_in(name: &str, arguments: &[Value]) -> Option<Value> {
    let indexes = (0..arguments.len()).map(|index| format!(" (index . {index})"));
    let call = format!("{{{{{name}{}}}}}", String::from_iter(indexes));
    text(gotmpl::execute(&call, &Value::List(arguments.into())).ok()?)
}

/// A name as a DNS subdomain, as Argo CD makes `basenameNormalized`.
pub fn normalize(name: &str) -> String {
    let is_kept = |it: char| it.is_ascii_alphanumeric() || it == '.';
    let lower = name.to_lowercase();
    let replaced = lower.chars().map(|it| if is_kept(it) { it } else { '-' });
    String::from_iter(replaced.take(253))
        .trim_matches(['-', '.'])
        .to_owned()
}

fn text(text: impl AsRef<str>) -> Option<Value> {
    let text = text.as_ref();
    (text.len() <= LONGEST_TEXT).then(|| Value::String(text.into()))
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        other => other.to_string(),
    }
}

fn items_of(value: &Value) -> Option<&[Value]> {
    match value {
        Value::List(items) => Some(items),
        _ => None,
    }
}

/// Whether no value is a list or a map. Lists of lists could double in size at each step of a loop.
fn flat(values: &[Value]) -> bool {
    !values
        .iter()
        .any(|it| matches!(it, Value::List(_) | Value::Map(_)))
}

fn indented(arguments: &[Value]) -> Option<String> {
    let width = u8::try_from(arguments.first()?.as_int()?).ok()?;
    let padding = " ".repeat(width.into());
    let lines = arguments
        .get(1)?
        .as_str()?
        .replace('\n', &format!("\n{padding}"));
    Some(padding + &lines)
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(it) => (*it).into(),
        Value::Int(it) => (*it).into(),
        Value::Uint(it) => (*it).into(),
        Value::Float(it) if it.fract() == 0.0 && it.abs() < 9e15 => (*it as i64).into(),
        Value::Float(it) => (*it).into(),
        Value::String(it) => (**it).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map.iter().map(|(key, it)| (&**key, to_json(it))).collect(),
        _ => Json::Null,
    }
}

/// Parameters as a template sees them. As in Go, every number of JSON is a float.
pub fn from_json(value: &Json) -> Value {
    match value {
        Json::Null => Value::Nil,
        Json::Bool(it) => Value::Bool(*it),
        Json::Number(it) => Value::Float(it.as_f64().unwrap_or_default()),
        Json::String(it) => Value::String(it.as_str().into()),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(map) => {
            let entries = map
                .iter()
                .map(|(key, it)| (key.as_str().into(), from_json(it)));
            Value::Map(BTreeMap::from_iter(entries).into())
        }
    }
}
