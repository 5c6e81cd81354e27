//! The functions that Kyverno adds to CEL, apart from those that need a network, a clock or chance.

use std::cmp::Ordering;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};

use super::context::service_account;
use super::images::Reference;
use super::values::{at, from_json, hash, map_of, parse_json, parse_yaml, with_doubles};
use crate::expression::failure::Failure;
use crate::expression::library::comparison::{as_double, compare};
use crate::expression::library::function::{
    Answer, Arguments, Function, boolean, function, method, reads_all, text,
};
use crate::expression::value::Value;

const TEXT: &[&str] = &["string"];
const IMAGE: &[&str] = &["image"];

/// The functions for images, users, digests, encodings and numbers.
pub const FUNCTIONS: &[Function] = &[
    method("flatten", &["list(dyn)"], "list(dyn)", flatten).costing(reads_all),
    function("image", TEXT, "image", image),
    function("parseImageReference", TEXT, "image", image),
    function("isImage", TEXT, "bool", |it| {
        it.text(0).and_then(|_| boolean(image(it).is_ok()))
    }),
    method("registry", IMAGE, "string", |it| {
        text(&it.get::<Reference>(0)?.registry)
    }),
    method("repository", IMAGE, "string", |it| {
        text(&it.get::<Reference>(0)?.path)
    }),
    method("tag", IMAGE, "string", |it| {
        text(&it.get::<Reference>(0)?.tag)
    }),
    method("digest", IMAGE, "string", |it| {
        text(&it.get::<Reference>(0)?.digest)
    }),
    method("containsDigest", IMAGE, "bool", |it| {
        boolean(!it.get::<Reference>(0)?.digest.is_empty())
    }),
    method("identifier", IMAGE, "string", |it| {
        let Reference { tag, digest, .. } = it.get(0)?;
        text(format!("{tag}{digest}"))
    }),
    function("parseServiceAccount", TEXT, "map(string)", |it| {
        let (name, namespace) = service_account(it.text(0)?);
        Ok(map_of([("Name", name), ("Namespace", namespace)]))
    }),
    function("md5", TEXT, "string", |it| hash("md5", it.text(0)?)),
    function("sha1", TEXT, "string", |it| hash("sha1", it.text(0)?)),
    function("sha256", TEXT, "string", |it| hash("sha256", it.text(0)?)),
    function("json.unmarshal", TEXT, "dyn", |it| {
        Ok(with_doubles(&parse_json(it.text(0)?, it)?))
    }),
    function("yaml.parse", TEXT, "dyn", |it| {
        from_json(&parse_yaml(it.text(0)?, it)?, it)
    }),
    function("base64.encode", &["bytes"], "string", |it| {
        match it.any(0) {
            Value::Bytes(bytes) => text(BASE64_STANDARD.encode(bytes)),
            _ => Err(Failure::Mismatch),
        }
    }),
    function("base64.decode", TEXT, "bytes", |it| {
        let written = it.text(0)?;
        let bytes = BASE64_STANDARD_NO_PAD.decode(written.trim_end_matches('='));
        Ok(Value::Bytes(
            bytes
                .map_err(|_| Failure::is_not(written, "base64"))?
                .into(),
        ))
    }),
    function(
        "listObjToMap",
        &["list(dyn)", "list(dyn)", "string", "string"],
        "map(dyn)",
        zipped,
    )
    .costing(reads_all),
    function("math.round", &["double", "int"], "double", |it| {
        let shift = 10f64.powf(it.int(1)? as f64);
        rounded(it, |number| (number * shift).round() / shift)
    }),
    function("math.round", &["double"], "double", |it| {
        rounded(it, f64::round)
    }),
    function("math.ceil", &["double"], "double", |it| {
        rounded(it, f64::ceil)
    }),
    function("math.floor", &["double"], "double", |it| {
        rounded(it, f64::floor)
    }),
    function("math.trunc", &["double"], "double", |it| {
        rounded(it, f64::trunc)
    }),
    function("math.abs", &["T:int|uint|double"], "T", |it| {
        match *it.any(0) {
            Value::Int(number) => Ok(Value::Int(number.checked_abs().ok_or("integer overflow")?)),
            Value::Uint(number) => Ok(Value::Uint(number)),
            _ => rounded(it, f64::abs),
        }
    }),
    function("math.least", &["list(dyn)"], "dyn", |it| {
        extreme(it.list(0)?, Ordering::Less)
    })
    .costing(reads_all),
    function("math.least", &["dyn", "dyn"], "dyn", |it| {
        extreme(it.values, Ordering::Less)
    }),
    function("math.greatest", &["list(dyn)"], "dyn", |it| {
        extreme(it.list(0)?, Ordering::Greater)
    })
    .costing(reads_all),
    function("math.greatest", &["dyn", "dyn"], "dyn", |it| {
        extreme(it.values, Ordering::Greater)
    }),
];

/// Unlike the variable `images`, this spells out Docker Hub's host and its `library/`.
fn image<'v>(arguments: &Arguments) -> Answer<'v> {
    let mut reference = Reference::parse(arguments.text(0)?)?.completed();
    if ["docker.io", "index.docker.io"].contains(&&*reference.registry) {
        reference.registry = "index.docker.io".to_owned();
        if !reference.path.contains('/') {
            reference.path.insert_str(0, "library/");
        }
    }
    if !reference.digest.is_empty() {
        reference.tag.clear();
    }
    Ok(Value::opaque(reference))
}

fn zipped<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    let (keys, values) = (arguments.list(0)?, arguments.list(1)?);
    let (of_key, of_value) = (arguments.text(2)?, arguments.text(3)?);
    let pair = |(key, value)| {
        Some((
            Some(at(key, &[of_key])).filter(|it| it.as_text().is_some())?,
            at(value, &[of_value]),
        ))
    };
    let pairs: Option<Vec<_>> = keys.iter().zip(values).map(pair).collect();
    let pairs = pairs.filter(|_| keys.len() == values.len());
    Ok(Value::map(pairs.ok_or(
        "listObjToMap needs two lists of one length, with strings as keys",
    )?))
}

fn rounded<'v>(arguments: &Arguments, round: impl Fn(f64) -> f64) -> Answer<'v> {
    match arguments.any(0) {
        Value::Double(number) => Ok(Value::Double(round(*number))),
        _ => Err(Failure::Mismatch),
    }
}

fn extreme<'v>(numbers: &[Value<'v>], wanted: Ordering) -> Answer<'v> {
    let first = numbers
        .first()
        .filter(|_| numbers.iter().all(|it| as_double(it).is_some()));
    let choose = |best, next| {
        Ok::<_, Failure>(if compare(next, best)? == wanted {
            next
        } else {
            best
        })
    };
    numbers
        .iter()
        .try_fold(first.ok_or(Failure::Mismatch)?, choose)
        .cloned()
}

/// Replaces each item that is a list by its own items.
fn flatten<'v>(arguments: &Arguments<'_, 'v>) -> Answer<'v> {
    let own_items = |item: &Value<'v>| match item {
        Value::List(items) => items.to_vec(),
        other => vec![other.clone()],
    };
    Ok(Value::list(arguments.list(0)?.iter().flat_map(own_items)))
}
