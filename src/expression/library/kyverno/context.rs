//! The variables that a Kyverno rule reads, and their substitution into its parts.

use super::outside::{self, ApiPath};
use super::values::{
    as_json_text, at, attempt, entries, field, given, is_null, items, kept, map_of, with,
};
use super::{conditions, images, jmespath, variables};
use crate::expression::budget::for_bytes;
use crate::expression::failure::Failure;
use crate::expression::library::function::{Answer, Arguments};
use crate::expression::value::Value;
use crate::model::words::clip;

/// Stands for `{` in text that was substituted, and that must not be read as a variable in turn.
const BRACE: &str = "\u{ffff}";
/// The most entries of `context` that may be in scope. One entry can load the next.
const MOST_ENTRIES: usize = 64;

/// Whether a variable in a value that was substituted is substituted too. Kyverno always does that,
/// which lets an object's author read the rule's context through a message or a patch.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Repeated,
    Once,
}

/// The variables at one place in a rule.
#[derive(Clone)]
pub struct Context<'a, 'v> {
    pub call: &'a Arguments<'a, 'v>,
    /// The fields that lead to the pod template which stands for a pod, if there is one.
    pub template: &'static [&'static str],
    root: Value<'v>,
    /// The entries of `context` in their order. Each is taken when a query first names it.
    pending: Vec<Option<Value<'v>>>,
    /// The object from which `images` is computed, until a query names that variable.
    imaged: Option<Value<'v>>,
}

impl<'a, 'v> Context<'a, 'v> {
    /// The context of a call whose arguments are the body of a rule and its inputs.
    pub fn of(call: &'a Arguments<'a, 'v>) -> Result<Self, Failure> {
        let (body, inputs) = (call.any(0), call.any(1));
        if ![body, inputs].iter().all(|it| matches!(it, Value::Map(_))) {
            return Err(Failure::Mismatch);
        }
        call.charge(200)?;
        let [object, old, user] = ["object", "oldObject", "userInfo"].map(|it| at(inputs, &[it]));
        // Kyverno knows no groups either of a requester who has no name, as in a check of files.
        let is_known = at(&user, &["username"]).bytes() > 0;
        let user =
            entries(&user).filter(|(_, it)| is_known && (it.bytes() > 0 || it.size().units > 1));
        let user = map_of(user.map(|(key, it)| (key, it.clone())));
        let sent = at(inputs, &["request"]);
        let own = [
            ("object", object.clone()),
            ("oldObject", old.clone()),
            ("userInfo", user.clone()),
        ];
        let request = map_of(entries(&sent).map(|(key, it)| (key, it.clone())).chain(own));
        let (name, namespace) =
            service_account(at(&user, &["username"]).as_text().unwrap_or_default());
        let subject = if is_null(&object) { old } else { object };
        let is_for_templates = matches!(field(body, "templates"), Some(Value::Bool(true)));
        Ok(Self {
            call,
            template: if is_for_templates {
                images::template_path(&subject)
            } else {
                &[]
            },
            root: map_of([
                ("request", request),
                ("serviceAccountName", name),
                ("serviceAccountNamespace", namespace),
            ]),
            pending: Vec::new(),
            imaged: Some(subject),
        })
    }

    /// A field of the variable `request`.
    pub fn request(&self, name: &str) -> Value<'v> {
        at(&self.root, &["request", name])
    }

    /// Replaces a field of the variable `request`.
    pub fn set_request(&mut self, name: &str, value: Value<'v>) {
        self.root = with(
            &self.root,
            "request",
            with(&at(&self.root, &["request"]), name, value),
        );
    }

    /// The context in which the old object of an update would have been created.
    pub fn before_update(mut self) -> Self {
        let old = self.request("oldObject");
        self.set_request("operation", Value::text("CREATE"));
        self.set_request("oldObject", Value::Null);
        self.set_request("object", old.clone());
        self.imaged = Some(old);
        self
    }

    /// Whether the request has this operation.
    pub fn is(&self, operation: &str) -> bool {
        self.request("operation").as_text() == Some(operation)
    }

    /// The context for one element of a `foreach` that is within `nesting` others.
    pub fn for_element(
        &self,
        element: &Value<'v>,
        index: usize,
        nesting: usize,
    ) -> Result<Self, Failure> {
        let (index, mut inner) = (Value::Int(index as i64), self.clone());
        let names = [
            format!("element{nesting}"),
            format!("elementIndex{nesting}"),
        ];
        let added = [
            ("element", element),
            ("elementIndex", &index),
            (&names[0], element),
            (&names[1], &index),
        ];
        let all = entries(&self.root)
            .chain(added)
            .map(|(key, it)| (key, it.clone()));
        inner.root = kept(map_of(all), self.call)?;
        Ok(inner)
    }

    /// Adds the `context` of a rule or a `foreach`, and returns whether its preconditions hold.
    pub fn enter(&mut self, body: &Value<'v>) -> Result<bool, Failure> {
        let declared = at(body, &["context"]);
        if self.pending.len() + items(&declared).len() > MOST_ENTRIES {
            return Err(format!("it has more than {MOST_ENTRIES} entries in its context").into());
        }
        self.pending
            .extend(items(&declared).iter().cloned().map(Some));
        Ok(self.holds(&at(body, &["preconditions"]))?.0)
    }

    /// Whether some conditions hold, and the messages of those that are true.
    pub fn holds(&mut self, written: &Value<'v>) -> Result<(bool, Vec<Value<'v>>), Failure> {
        let mut messages = Vec::new();
        let mut first_that_is = |wanted: bool, list: &Value<'v>| {
            for condition in items(list) {
                let key = self.fill(&at(condition, &["key"]), Depth::Repeated)?;
                let value = self.fill(&at(condition, &["value"]), Depth::Repeated)?;
                let operator = at(condition, &["operator"]);
                let holds = conditions::compare(
                    &key,
                    operator.as_text().unwrap_or_default(),
                    &value,
                    self.call,
                )?;
                messages.extend(given(condition, "message").filter(|_| holds));
                if holds == wanted {
                    return Ok(true);
                }
            }
            Ok::<_, Failure>(false)
        };
        let some = given(written, "any").map_or(Ok(true), |any| first_that_is(true, &any))?;
        let all = !first_that_is(false, &given(written, "all").unwrap_or(written.clone()))?;
        Ok((some && all, messages))
    }

    /// The elements of a `foreach`.
    pub fn elements(&mut self, foreach: &Value<'v>) -> Result<Vec<Value<'v>>, Failure> {
        let list = self.query(at(foreach, &["list"]).as_text().unwrap_or_default())?;
        self.call.charge(items(&list).len() as u64)?;
        Ok(match list {
            Value::List(list) => list.to_vec(),
            one => vec![one],
        })
    }

    /// A copy of a value, with the variables in its keys and strings substituted.
    pub fn fill(&mut self, value: &Value<'v>, depth: Depth) -> Answer<'v> {
        self.call.charge(2)?;
        let filled = match value {
            Value::Text(text) if text.contains(['{', '$']) => return self.fill_text(text, depth),
            Value::List(list) => Value::list(
                list.iter()
                    .map(|it| self.fill(it, depth))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
            Value::Map(map) => {
                let mut all = Vec::new();
                for (key, it) in map.entries() {
                    let filled = match self.fill(key, depth)? {
                        Value::Null => key.clone(),
                        text @ Value::Text(_) => text,
                        _ => return Err("a variable in a key must give a string".into()),
                    };
                    all.push((filled, self.fill(it, depth)?));
                }
                Value::map(all)
            }
            other => return Ok(other.clone()),
        };
        kept(filled, self.call)
    }

    /// A text that is one variable gives that variable's value, of whatever type.
    fn fill_text(&mut self, written: &str, depth: Depth) -> Answer<'v> {
        let mut text = written.replace(r"\$(", "$(");
        loop {
            // Each opening brace may start a search to the end of the text.
            self.call
                .charge(for_bytes(text.len()) * (2 + text.matches("{{").count() as u64))?;
            let Some(place) = variables::first(&text) else {
                return Ok(Value::text(text.replace(r"\{{", "{{").replace(BRACE, "{")));
            };
            let variable = &text[place.clone()];
            let mut query = variables::query_of(variable).replace(BRACE, "{");
            if self.is("DELETE") {
                query = query.replace("request.object", "request.oldObject");
            }
            let value = self.query(&query).map_err(|failure| match failure {
                Failure::Error(cause) => format!("in {}: {cause}", clip(variable, 120)).into(),
                other => other,
            })?;
            if place.len() == text.len() {
                return Ok(value);
            }
            let mut inserted = as_json_text(&value, self.call)?;
            if depth == Depth::Once || variable[2..].trim_start().starts_with('-') {
                inserted = inserted.replace('{', BRACE);
            }
            text.replace_range(place, &inserted);
        }
    }

    fn query(&mut self, query: &str) -> Answer<'v> {
        self.call
            .charge((1 + for_bytes(query.len())) * (1 + self.pending.len() as u64))?;
        if let Some(object) = self.imaged.take_if(|_| mentions(query, "images")) {
            self.root = with(&self.root, "images", images::of(&object, self.call)?);
        }
        for index in 0..self.pending.len() {
            let name = at(
                self.pending[index].as_ref().unwrap_or(&Value::Null),
                &["name"],
            );
            let Some(name) = name.as_text().filter(|it| mentions(query, it)) else {
                continue;
            };
            // An entry sees only the entries before it.
            let mut later = self.pending.split_off(index);
            let loaded = self.load(later[0].as_ref().unwrap_or(&Value::Null), name);
            later[0].take_if(|_| loaded.is_ok());
            self.pending.extend(later);
            self.root = kept(with(&self.root, name, loaded?), self.call)?;
        }
        jmespath::search(query, &self.root, self.template, self.call)
    }

    fn load(&mut self, entry: &Value<'v>, name: &str) -> Answer<'v> {
        let lookup = at(self.call.any(1), &["lookups", name]);
        if let Some(source) = given(entry, "configMap") {
            let namespace = self
                .text(&source, "namespace")?
                .unwrap_or("default".to_owned());
            let name = self.text(&source, "name")?.unwrap_or_default();
            let found = outside::one(&lookup, &namespace, &name, self.call)?;
            return Ok(map_of(
                ["data", "metadata"].map(|it| (it, at(&found, &[it]))),
            ));
        }
        let source = given(entry, "apiCall")
            .or(given(entry, "variable"))
            .unwrap_or_default();
        let default = given(&source, "default")
            .map(|it| self.fill(&it, Depth::Once))
            .transpose()?;
        let or_default = |result: Answer<'v>| match &default {
            Some(default) => Ok(attempt(result)?.unwrap_or(default.clone())),
            None => result,
        };
        let query = self.text(&source, "jmesPath")?;
        let searched = |value: Value<'v>, call| match &query {
            Some(query) => jmespath::search(query, &value, &[], call),
            None => Ok(value),
        };
        if let Some(url) = self.text(&source, "urlPath")? {
            let path = ApiPath::parse(&url)
                .ok_or_else(|| Failure::is_not(&url, "the path of a resource"))?;
            let found = match path.name {
                "" => outside::list(&lookup, path.namespace, self.call),
                name => outside::one(&lookup, path.namespace, name, self.call),
            };
            return searched(or_default(found)?, self.call);
        }
        let value = match (given(&source, "value"), &query) {
            (Some(value), _) => or_default(searched(self.fill(&value, Depth::Once)?, self.call))?,
            (None, Some(query)) => match or_default(self.query(query))? {
                Value::Null => default.unwrap_or_default(),
                found => found,
            },
            (None, None) => default.unwrap_or_default(),
        };
        Some(value)
            .filter(|it| !is_null(it))
            .ok_or_else(|| format!("the variable {name} is null").into())
    }

    /// A field that must give a string. `None` if it is absent or empty.
    fn text(&mut self, holder: &Value<'v>, name: &str) -> Result<Option<String>, Failure> {
        match self.fill(&given(holder, name).unwrap_or(Value::text("")), Depth::Once)? {
            Value::Text(text) => Ok(Some(text.to_string()).filter(|it| !it.is_empty())),
            _ => Err(format!("{name} must give a string").into()),
        }
    }
}

/// The name and the namespace of a user who is a service account. Both are empty for other users.
pub fn service_account<'v>(user: &str) -> (Value<'v>, Value<'v>) {
    let parts = user
        .strip_prefix("system:serviceaccount:")
        .and_then(|it| it.split_once(':'));
    let (namespace, name) = parts.unwrap_or_default();
    (Value::text(name), Value::text(namespace))
}

/// Whether a query has this name as a whole word that follows no dot.
fn mentions(query: &str, name: &str) -> bool {
    query.match_indices(name).any(|(at, _)| {
        !query[..at].ends_with(|it: char| it.is_ascii_alphanumeric() || it == '.')
            && !query[at + name.len()..].starts_with(|it: char| it.is_ascii_alphanumeric())
    })
}
