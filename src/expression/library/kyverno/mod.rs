//! The functions with which a Rule evaluates the parts of a Kyverno policy that CEL cannot express
//! exactly. They give the results of Kyverno 1.17, and are charged to the expression's budget.
//!
//! `validate` and `mutate` run the body of one Kyverno rule. Its `{{ }}` variables are resolved in
//! a `context`, by `jmespath`. `cel` has the functions that Kyverno adds to its own CEL.

mod anchor;
mod cel;
mod conditions;
mod context;
mod images;
mod jmespath;
mod merge;
mod mutate;
mod outside;
mod pattern;
mod scalar;
mod validate;
mod values;
mod variables;

use self::context::Context;
use super::function::{Function, boolean, function};

pub use anchor::Anchor;
pub use jmespath::check as check_jmespath;
pub use outside::ApiPath;
pub use variables::queries_in;

/// The tables of functions that only a Rule may call.
pub const TABLES: [&[Function]; 2] = [FUNCTIONS, cel::FUNCTIONS];

const BODY: &[&str] = &["dyn", "dyn"];

const FUNCTIONS: &[Function] = &[
    function("kyverno.allows", BODY, "bool", validate::allows),
    function("kyverno.message", BODY, "string", validate::message),
    function("kyverno.patch", BODY, "list(dyn)", mutate::patch),
    function("kyverno.applies", BODY, "bool", |it| {
        boolean(Context::of(it)?.enter(it.any(0))?)
    }),
    function("kyverno.compare", &["dyn", "string", "dyn"], "bool", |it| {
        boolean(conditions::compare(it.any(0), it.text(1)?, it.any(2), it)?)
    }),
    function("kyverno.query", &["string", "dyn"], "dyn", |it| {
        jmespath::search(it.text(0)?, it.any(1), &[], it)
    }),
    function("kyverno.get", &["dyn", "string", "string"], "dyn", |it| {
        outside::one(it.any(0), it.text(1)?, it.text(2)?, it)
    }),
    function("kyverno.list", &["dyn", "string"], "dyn", |it| {
        outside::list(it.any(0), it.text(1)?, it)
    }),
];
