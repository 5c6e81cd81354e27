//! Keeps the body of a Kyverno rule as it is written, in a Rule's `params`, and has the `kyverno`
//! functions evaluate it.

use serde_json::{Map, Value, json};

use super::lookups;
use super::matching::Scope;
use crate::expression::{check_jmespath, queries_in};
use crate::migrate::conversion::{Draft, has_part, is_empty, items};
use crate::migrate::formula::{Formula, quoted};
use crate::model::words::{clip, one_line};

const OPERATIONS: [&str; 4] = ["CREATE", "UPDATE", "DELETE", "CONNECT"];
const ACTIONS: [&str; 6] = [
    "deny",
    "pattern",
    "anyPattern",
    "foreach",
    "patchStrategicMerge",
    "patchesJson6902",
];

/// The context, the preconditions and the validation or mutation of one rule.
pub struct Body {
    fields: Map<String, Value>,
    /// The entries of the map that gives each entry of `context` its lookup.
    lookups: Vec<String>,
    is_mutation: bool,
    /// Whether the rule may say something of a request that has no object.
    sees_deletions: bool,
}

impl Body {
    /// Takes the body from a rule, and gives the draft its lookups. Fails if a part of it could not
    /// be evaluated.
    pub fn of(rule: &Value, draft: &mut Draft) -> Result<Self, String> {
        let is_mutation = has_part(rule, "mutate");
        let own = &rule[if is_mutation { "mutate" } else { "validate" }];
        let outer = ["context", "preconditions"].map(|it| (it, &rule[it]));
        let inner = ["message", "allowExistingViolations"]
            .into_iter()
            .chain(ACTIONS)
            .map(|it| (it, &own[it]));
        // Kyverno's API server writes the default of `allowExistingViolations` into each rule.
        let is_given = |it: &&Value| !it.is_null() && **it != true && **it != json!([]);
        let fields = Map::from_iter(
            outer
                .into_iter()
                .chain(inner)
                .filter(|it| is_given(&it.1))
                .map(|(name, it)| (name.to_owned(), it.clone())),
        );

        let mut lookups = Vec::new();
        check_block(&fields, &mut lookups, draft)?;
        for (name, value) in &fields {
            match check_texts(value) {
                Err(cause) if name == "message" => draft
                    .doubts
                    .push(format!("keeps its message as it is written: {cause}")),
                other => other?,
            }
        }
        let has_body = ["deny", "foreach"]
            .iter()
            .any(|it| fields.contains_key(*it));
        let sees_deletions =
            !is_mutation && (has_body || own["cel"].to_string().contains("DELETE"));
        Ok(Self {
            fields,
            lookups,
            is_mutation,
            sees_deletions,
        })
    }

    /// The operations on which the rule has an effect, unless its `match` says otherwise. Removes
    /// the preconditions that this makes needless.
    pub fn operations(&mut self) -> Vec<&'static str> {
        let mut operations = Vec::from(OPERATIONS);
        operations.retain(|it| self.sees_deletions || *it != "DELETE");
        operations.retain(|it| !self.is_mutation || *it != "CONNECT");
        let Some(written) = self.fields.get_mut("preconditions") else {
            return operations;
        };
        // A lone condition means the same in `any` as in `all`.
        let is_lone = items(&written["any"]).len() == 1 && is_empty(&written["all"]);
        let has_choices = written["any"].is_array() && !is_lone;
        let required = if written.is_array() {
            Some(&mut *written)
        } else {
            written.get_mut(if is_lone { "any" } else { "all" })
        };
        let Some(Value::Array(required)) = required else {
            return operations;
        };
        required.retain(|condition| {
            let allowed = allowed_by(condition);
            operations.retain(|it| allowed.as_ref().is_none_or(|all| all.contains(it)));
            allowed.is_none()
        });
        if required.is_empty() && !has_choices {
            self.fields.shift_remove("preconditions");
        }
        operations
    }

    /// The field with this name, if the body has nothing else but a fixed message.
    pub fn lone(&self, name: &str) -> Option<&Value> {
        let is_simple = |(own, it): (&String, &Value)| {
            [name, "message"].contains(&own.as_str())
                && !it.to_string().contains(r#"{{"#)
                && !it.to_string().contains("$(")
        };
        self.fields
            .get(name)
            .filter(|_| self.fields.iter().all(is_simple))
    }

    /// Makes any preconditions a match condition, for a rule whose validations are in CEL.
    pub fn require(&self, draft: &mut Draft, scope: &Scope) {
        if self.fields.contains_key("preconditions") {
            let mut fields = self.fields.clone();
            fields.shift_remove("message");
            let inputs = self.inputs(scope.has("DELETE") || self.mentions("oldObject"), None);
            draft.require(
                "preconditions",
                Formula::Term(format!("kyverno.applies(params, {inputs})")),
            );
            draft.params = params(fields, draft);
        }
    }

    /// Makes the body the draft's validation or mutation.
    pub fn add_to(&self, draft: &mut Draft, scope: &Scope) -> Result<(), String> {
        if !ACTIONS.iter().any(|it| self.fields.contains_key(*it)) {
            return Err(format!("it has none of cel, {}", ACTIONS.join(", ")));
        }
        let inputs = match self.is_mutation {
            true => self.inputs(self.mentions("oldObject"), None),
            false => self.inputs(true, scope.matches_old_object()),
        };
        draft
            .variables
            .push(json!({"name": "inputs", "expression": inputs}));
        let mut fields = self.fields.clone();
        let call = |function: &str| format!("kyverno.{function}(params, variables.inputs)");
        if self.is_mutation {
            draft.mutations.push(
                json!({"patchType": "JSONPatch", "jsonPatch": {"expression": call("patch")}}),
            );
        } else {
            let written = fields
                .get("message")
                .and_then(Value::as_str)
                .map(one_line)
                .filter(|it| !it.is_empty());
            let message = written.unwrap_or("it is not allowed".to_owned());
            let mut validation = json!({"expression": call("allows"), "message": message});
            let is_computed = |(name, it): (&String, &Value)| {
                name != "message" && it.to_string().contains(r#""message":"#)
            };
            if message.contains("{{") || fields.iter().any(is_computed) {
                validation["messageExpression"] = call("message").into();
            } else {
                fields.shift_remove("message");
            }
            // Kyverno asks whether the old object could be created, which such a rule never denies.
            if !scope.has("CREATE") && scope.has("UPDATE") {
                fields.insert("allowExistingViolations".to_owned(), false.into());
            }
            draft.validations.push(validation);
        }
        draft.params = params(fields, draft);
        Ok(())
    }

    fn mentions(&self, word: &str) -> bool {
        self.fields.values().any(|it| it.to_string().contains(word))
    }

    fn inputs(&self, has_old_object: bool, is_old_matched: Option<Formula>) -> String {
        let mut entries = vec![
            "'request': request".to_owned(),
            "'object': object".to_owned(),
        ];
        entries.extend(has_old_object.then(|| "'oldObject': oldObject".to_owned()));
        let words = ["userInfo", "serviceAccountName"];
        let texts = self.fields.values().flat_map(texts_in).flat_map(queries_in);
        let is_of_requester = |query: &str| {
            query.contains(words[0])
                || query
                    .match_indices(words[1])
                    .any(|(at, _)| !query[..at].ends_with('.'))
        };
        if self.mentions(words[0])
            || texts.into_iter().any(|it| is_of_requester(&it.0))
            || self.mentions(r#""jmesPath":"serviceAccountName"#)
        {
            entries.push("'userInfo': request.userInfo".to_owned());
        }
        entries.extend(
            (!self.lookups.is_empty())
                .then(|| format!("'lookups': {{{}}}", self.lookups.join(", "))),
        );
        entries.extend(is_old_matched.map(|it| format!("'isOldMatched': {it}")));
        format!("{{{}}}", entries.join(", "))
    }
}

fn params(mut fields: Map<String, Value>, draft: &Draft) -> Value {
    if !draft.controllers.is_empty() {
        fields.shift_insert(0, "templates".to_owned(), true.into());
    }
    fields.into()
}

/// The operations for which a condition holds, if it reads nothing but the operation.
fn allowed_by(condition: &Value) -> Option<Vec<&'static str>> {
    let key = condition["key"].as_str()?.replace(' ', "");
    let rest = key.strip_prefix("{{request.operation")?;
    let value = condition["value"].to_string();
    if !["}}", "||'BACKGROUND'}}", "||''}}"].contains(&rest) || value.contains("{{") {
        return None;
    }
    let operator = quoted(condition["operator"].as_str()?);
    let holds =
        |it: &&str| Formula::Term(format!("kyverno.compare('{it}', {operator}, {value})")).holds();
    Some(OPERATIONS.into_iter().filter(holds).collect())
}

/// Checks the queries that stand outside `{{ }}`, and adds the lookups, in a rule or a `foreach`.
fn check_block(
    block: &Map<String, Value>,
    lookups: &mut Vec<String>,
    draft: &mut Draft,
) -> Result<(), String> {
    let part = |name: &str| block.get(name).unwrap_or(&Value::Null);
    let lists = [part("preconditions"), &part("deny")["conditions"]].into_iter();
    let mut conditions = lists
        .flat_map(|it| [it, &it["any"], &it["all"]])
        .flat_map(items);
    if conditions.any(|it| {
        ["key", "operator", "value"]
            .iter()
            .any(|name| it[name].is_null())
    }) {
        return Err("each condition needs a key, an operator and a value".to_owned());
    }
    for entry in items(part("context")) {
        let added = lookups::for_entry(entry, draft)?;
        lookups.extend(added.filter(|it| !lookups.contains(it)));
        let queries = ["variable", "apiCall"].map(|it| entry[it]["jmesPath"].as_str());
        queries
            .into_iter()
            .flatten()
            .try_for_each(|it| check_query(it, it.contains("{{")))?;
    }
    for foreach in items(part("foreach")).iter().filter_map(Value::as_object) {
        let list = foreach
            .get("list")
            .and_then(Value::as_str)
            .ok_or("a foreach has no list")?;
        check_query(list, false)?;
        check_block(foreach, lookups, draft)?;
    }
    Ok(())
}

fn check_texts(value: &Value) -> Result<(), String> {
    for text in texts_in(value) {
        let is_reference = |(at, _): (usize, &str)| {
            let word = text[at..].split(' ').next().unwrap_or_default();
            !text[..at].ends_with('\\') && word.get(3..).is_some_and(|it| it.contains(')'))
        };
        if text.match_indices("$(").any(is_reference) {
            return Err(format!(
                "{:?} refers to another field with $( ); use a {{{{ }}}} variable",
                clip(text, 100)
            ));
        }
        for (query, is_computed) in queries_in(text) {
            if query == "@" {
                return Err(
                    "it has the variable {{ @ }}; write out the path from request.object".into(),
                );
            }
            check_query(&query, is_computed)?;
        }
    }
    Ok(())
}

/// A computed query may parse only once its variables have their values.
fn check_query(query: &str, is_computed: bool) -> Result<(), String> {
    if let Some(name) = ["request.roles", "request.clusterRoles"]
        .iter()
        .find(|it| query.contains(*it))
    {
        return Err(format!(
            "it reads {name}; name the roles in match or exclude instead"
        ));
    }
    match check_jmespath(query) {
        Err(cause) if is_computed && !cause.contains("is not available") => Ok(()),
        other => other,
    }
}

/// The keys and strings in a value.
fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(list) => list.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, it)| [key.as_str()].into_iter().chain(texts_in(it)))
            .collect(),
        _ => Vec::new(),
    }
}
