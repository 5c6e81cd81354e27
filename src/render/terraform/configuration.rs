//! What a plan says about the expressions in its configuration.

use std::collections::HashMap;

use serde_json::Value;

/// The `expressions` of each resource, by its address without indexes. Only those remain whose
/// value may be unknown in a plan.
pub fn expressions_of(plan: &Value) -> HashMap<String, Value> {
    let mut all = HashMap::new();
    // Each module has the arguments of its call that may be unknown. The root module has none.
    let mut modules = vec![(
        String::new(),
        &plan["configuration"]["root_module"],
        Value::Null,
    )];
    while let Some((prefix, module, arguments)) = modules.pop() {
        let open = |holder: &Value| {
            let mut expressions = holder["expressions"].clone();
            keep_open(&mut expressions, &arguments);
            expressions
        };
        for resource in module["resources"].as_array().into_iter().flatten() {
            let address = resource["address"].as_str().unwrap_or_default();
            all.insert(format!("{prefix}{address}"), open(resource));
        }
        for (name, call) in module["module_calls"].as_object().into_iter().flatten() {
            modules.push((
                format!("{prefix}module.{name}."),
                &call["module"],
                open(call),
            ));
        }
    }
    all
}

/// Removes from a block the expressions that are constant, or that refer only to known variables.
fn keep_open(block: &mut Value, open_arguments: &Value) {
    let is_known = |reference: &Value| {
        let name = reference.as_str().and_then(|it| it.strip_prefix("var."));
        let name = name.and_then(|it| it.split(['.', '[']).next());
        name.is_some_and(|it| open_arguments.get(it).is_none())
    };
    match block {
        Value::Array(blocks) => blocks
            .iter_mut()
            .for_each(|it| keep_open(it, open_arguments)),
        Value::Object(map) => map.retain(|_, child| match child["references"].as_array() {
            Some(references) => !references.iter().all(is_known),
            None if child.get("constant_value").is_some() => false,
            None => {
                keep_open(child, open_arguments);
                true
            }
        }),
        _ => {}
    }
}

/// The address of the resource whose `id` an expression of the resource at `address` refers to, if
/// it refers to nothing else.
pub fn owner_of_id(expression: &Value, address: &str, resource_type: &str) -> Option<String> {
    let (first, others) = expression["references"].as_array()?.split_first()?;
    let target = first.as_str()?.strip_suffix(".id")?;
    let is_a_part = |it: &Value| it.as_str().is_some_and(|it| target.starts_with(it));
    let (module, _) = address.rsplit_once(&format!("{resource_type}."))?;
    others
        .iter()
        .all(is_a_part)
        .then(|| format!("{module}{target}"))
}

/// An address such as `module.a["x"].b.c[0]` as `module.a.b.c`.
pub fn without_indexes(address: &str) -> String {
    let (mut is_in_index, mut is_quoted, mut is_escaped) = (false, false, false);
    let is_kept = |character: &char| {
        let was_in_index = is_in_index;
        match character {
            '"' if !is_escaped => is_quoted = !is_quoted,
            '[' | ']' if !is_quoted => is_in_index = *character == '[',
            _ => {}
        }
        is_escaped = *character == '\\' && !is_escaped;
        !was_in_index && !is_in_index
    };
    address.chars().filter(is_kept).collect()
}
