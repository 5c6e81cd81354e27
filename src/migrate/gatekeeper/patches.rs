//! Writes the CEL for the JSON Patch that does what a mutator does at its location.

use serde_json::Value;

use super::location::{Node, Step};
use crate::migrate::formula::{Formula, optional_field, quoted};

/// What is done at the end of a location. Each text is CEL, except the parts of an image.
pub enum Setter {
    Assign(String),
    /// Adds the items of this list that are missing.
    Merge(String),
    /// Removes the items of this list.
    Prune(String),
    /// Replaces the parts of an image reference that are given.
    Image {
        domain: Option<String>,
        path: Option<String>,
        tag: Option<String>,
    },
}

/// A map that exists, from which the rest of a location starts.
pub struct Holder {
    /// The CEL for the map, and for its JSON Pointer without the closing quote.
    value: String,
    pointer: String,
    /// How many loops are around it.
    depth: usize,
    /// How many of the fields that follow always exist.
    certain: usize,
}

impl Holder {
    /// The object. `has_first` says whether the first field of the location always exists.
    pub fn object(has_first: bool) -> Self {
        Self {
            value: "object".to_owned(),
            pointer: "'".to_owned(),
            depth: 0,
            certain: has_first.into(),
        }
    }

    /// The CEL for the optional value of these fields, and for its pointer as `pointer` has it.
    fn below(&self, fields: &[&str]) -> (String, String) {
        let value = fields
            .iter()
            .fold(self.value.clone(), |holder, it| optional_field(&holder, it));
        let keys = fields
            .iter()
            .map(|it| format!("/{}", it.replace('~', "~0").replace('/', "~1")));
        let keys = quoted(&String::from_iter(keys));
        (
            value,
            format!("{}{}", self.pointer, &keys[1..keys.len() - 1]),
        )
    }
}

impl Setter {
    /// The list of operations for the steps from a holder on. `None` if nothing can ever change.
    pub fn operations(&self, holder: &Holder, steps: &[Step]) -> Option<String> {
        let (condition, operations) = self.guarded(holder, steps)?;
        Some(choice(condition, operations, "[]".to_owned()))
    }

    /// The condition of the path tests up to the next list, and the operations if it holds.
    fn guarded(&self, holder: &Holder, steps: &[Step]) -> Option<(Formula, String)> {
        let fields = Vec::from_iter(steps.iter().map_while(|it| match &it.node {
            Node::Field(name) => Some(&**name),
            Node::Items(..) => None,
        }));
        let exists = |count: usize| {
            Formula::Term(format!("{}.hasValue()", holder.below(&fields[..count]).0))
        };
        let tested =
            |wanted| (1..=fields.len()).filter(move |it| steps[it - 1].must_exist == Some(wanted));
        let (value, pointer) = holder.below(&fields);
        let rest = &steps[fields.len()..];

        // Where nothing would be created, the fields must exist as if a test said so.
        let creates = self.created(rest).is_some();
        let needed = if creates {
            tested(true).max().unwrap_or(0)
        } else {
            fields.len()
        };
        let absent = tested(false).min();
        if absent.is_some_and(|it| it <= needed) {
            return None;
        }
        let is_looped = !creates && !rest.is_empty();
        let needs = (needed > holder.certain && !is_looped).then(|| exists(needed));
        let condition = Formula::all(
            needs
                .into_iter()
                .chain(absent.map(|it| exists(it).negated())),
        );

        let mut operations = match rest {
            _ if absent.is_some() => String::new(),
            [] => operation("add", &pointer, &self.changed(&value)),
            _ => self.of_list(&value, &pointer, holder.depth, rest)?,
        };
        // `add` also creates the last field, unless that is a list of which an item is meant.
        let last = absent.unwrap_or(fields.len() - usize::from(rest.is_empty()));
        for count in (needed.max(holder.certain) + 1..=last).rev() {
            let creation = operation(
                "add",
                &holder.below(&fields[..count]).1,
                &self.created(&steps[count..])?,
            );
            operations = match operations.is_empty() {
                true => creation,
                false => choice(exists(count).negated(), creation, operations),
            };
        }
        (!operations.is_empty()).then_some((condition, operations))
    }

    /// The operations on a list. The first step says which of its items are meant.
    fn of_list(
        &self,
        optional: &str,
        pointer: &str,
        depth: usize,
        steps: &[Step],
    ) -> Option<String> {
        let (
            Step {
                node: Node::Items(key, wanted),
                must_exist,
            },
            rest,
        ) = steps.split_first()?
        else {
            return None;
        };
        let suffix = if depth == 0 {
            String::new()
        } else {
            (depth + 1).to_string()
        };
        let (list, index, item) = (
            format!("{optional}.orValue([])"),
            format!("i{suffix}"),
            format!("item{suffix}"),
        );
        let is_meant = wanted.as_ref().map_or(Formula::Known(true), |it| {
            Formula::Relation(format!(
                "{} == optional.of({})",
                optional_field(&item, key),
                literal(it)
            ))
        });
        let of_item = Holder {
            value: item.clone(),
            pointer: format!("{pointer}/' + string({index}) + '"),
            depth: depth + 1,
            certain: 0,
        };
        let changes = match (self, rest) {
            _ if *must_exist == Some(false) => None,
            (Self::Assign(value), []) => Some((
                Formula::Known(true),
                operation("replace", &of_item.pointer, value),
            )),
            _ => self.guarded(&of_item, rest),
        };
        let changes =
            changes.map(
                |(condition, operations)| match is_meant.clone().and(condition) {
                    Formula::Known(true) => {
                        format!("{list}.transformList({index}, {item}, {operations}).flatten()")
                    }
                    filter => format!(
                        "{list}.transformList({index}, {item}, {filter}, {operations}).flatten()"
                    ),
                },
            );
        let Some(new) = self.new_item(steps) else {
            return changes;
        };
        let addition = operation("add", &format!("{pointer}/-"), &new);
        Some(choice(
            Formula::for_some(&list, &item, is_meant).negated(),
            addition,
            changes.unwrap_or("[]".to_owned()),
        ))
    }

    /// The value for an absent field that these steps follow. `None` if it stays absent.
    fn created(&self, steps: &[Step]) -> Option<String> {
        match (steps.first().map(|it| &it.node), self) {
            (None, Self::Assign(value) | Self::Merge(value)) => Some(value.clone()),
            (None, Self::Prune(_)) => None,
            (None, Self::Image { .. }) => Some(self.changed("optional.of('')")),
            (Some(Node::Field(_)), _) => Some(format!("{{{}}}", self.new_field(steps)?)),
            (Some(Node::Items(..)), _) => Some(format!("[{}]", self.new_item(steps)?)),
        }
    }

    fn new_field(&self, steps: &[Step]) -> Option<String> {
        let (
            Step {
                node: Node::Field(name),
                must_exist: None | Some(false),
            },
            rest,
        ) = steps.split_first()?
        else {
            return None;
        };
        Some(format!("{}: {}", quoted(name), self.created(rest)?))
    }

    fn new_item(&self, steps: &[Step]) -> Option<String> {
        match steps.split_first()? {
            (
                Step {
                    must_exist: Some(true),
                    ..
                }
                | Step {
                    node: Node::Field(_) | Node::Items(_, None),
                    ..
                },
                _,
            ) => None,
            (_, []) => self.created(&[]),
            (
                Step {
                    node: Node::Items(key, Some(value)),
                    ..
                },
                rest,
            ) => Some(format!(
                "{{{}: {}, {}}}",
                quoted(key),
                literal(value),
                self.new_field(rest)?
            )),
        }
    }

    /// The new value of the last field, whose present value is this optional.
    fn changed(&self, optional: &str) -> String {
        let list = format!("{optional}.orValue([])");
        match self {
            Self::Assign(value) => value.clone(),
            Self::Merge(values) => format!("{list} + {values}.filter(value, !(value in {list}))"),
            Self::Prune(values) => format!("{list}.filter(value, !(value in {values}))"),
            Self::Image { domain, path, tag } => {
                let image = format!("{optional}.orValue('')");
                let old_domain = format!("{image}.find('^([^/]*[.:][^/]*|localhost)/')");
                let rest = format!("{image}.substring(size({old_domain}))");
                let after_domain = match (path, tag) {
                    (None, None) => rest,
                    _ => {
                        let part = |new: &Option<String>, pattern| {
                            new.as_deref()
                                .map_or(format!("{rest}.find('{pattern}')"), quoted)
                        };
                        format!("{} + {}", part(path, "^[^:@]*"), part(tag, "[:@].*"))
                    }
                };
                format!(
                    "{} + {after_domain}",
                    domain
                        .as_ref()
                        .map_or(old_domain, |it| quoted(&format!("{it}/")))
                )
            }
        }
    }
}

/// The CEL for a scalar.
pub fn literal(scalar: &Value) -> String {
    scalar.as_str().map_or(scalar.to_string(), quoted)
}

/// A list of one operation. `pointer` lacks its closing quote.
fn operation(name: &str, pointer: &str, value: &str) -> String {
    let pointer = format!("{pointer}'");
    format!(
        "[JSONPatch{{op: '{name}', path: {}, value: {value}}}]",
        pointer.trim_end_matches(" + ''")
    )
}

fn choice(condition: Formula, first: String, second: String) -> String {
    match condition {
        Formula::Known(true) => first,
        _ if first.contains(" ? ") => format!("{condition} ? ({first}) : {second}"),
        _ => format!("{condition} ? {first} : {second}"),
    }
}
