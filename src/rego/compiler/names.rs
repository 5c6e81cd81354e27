//! Finds the rules of all modules by their paths, and numbers those that are used.

use std::collections::BTreeMap;

use regorus::unstable::{Expr, Rule as Written, RuleHead};

use super::parse::{Module, path_of, place_of};
use super::tree::Shape;
use crate::rego::source::{Mistake, Place};

/// The virtual machine drops any further argument.
const MOST_ARGUMENTS: usize = 8;

/// Every rule of a program, by its path from `data`.
pub struct Names<'m> {
    declared: BTreeMap<Vec<String>, Declared<'m>>,
    /// The paths of the rules that are used, in the order in which they were first met.
    used: Vec<Vec<String>>,
}

/// One rule, as it is written.
#[derive(Clone)]
pub struct Declared<'m> {
    pub name: String,
    pub shape: Shape,
    pub arity: usize,
    pub definitions: Vec<(&'m Module, &'m Written)>,
}

/// What a path from `data` leads to.
pub enum Found {
    Rule {
        position: usize,
        arity: usize,
        /// How many names of the path belong to the rule.
        length: usize,
    },
    /// A package, or the start of the names of rules.
    Several,
    Nothing,
}

impl<'m> Names<'m> {
    /// Collects the rules of all modules.
    pub fn of(modules: &'m [Module]) -> Result<Self, Mistake> {
        let mut declared = BTreeMap::new();
        for (module, written) in modules
            .iter()
            .flat_map(|it| it.rules.iter().map(move |rule| (it, rule)))
        {
            let place = place_of(written.span());
            let (path, shape, arity) = signature(written, place)?;
            let rule = declared
                .entry([&module.package[..], &path].concat())
                .or_insert(Declared {
                    name: path.join("."),
                    shape,
                    arity,
                    definitions: Vec::new(),
                });
            if (rule.shape, rule.arity) != (shape, arity) {
                let cause = format!("{} is defined in two different forms", rule.name);
                return Err(place.mistake(cause));
            }
            rule.definitions.push((module, written));
        }
        let names = Self {
            declared,
            used: Vec::new(),
        };
        match names
            .declared
            .iter()
            .find(|(path, _)| names.has_below(path))
        {
            Some((_, rule)) => {
                let cause = format!("{} is also the start of another rule's name", rule.name);
                Err(place_of(rule.definitions[0].1.span()).mistake(cause))
            }
            None => Ok(names),
        }
    }

    /// Whether a rule has this path, or one that starts with it.
    pub fn has(&self, path: &[String]) -> bool {
        self.declared.contains_key(path) || self.has_below(path)
    }

    /// Follows a path, and notes that the rule at its end is used.
    pub fn find(&mut self, path: &[String]) -> Found {
        let mut starts = (1..=path.len()).map(|length| &path[..length]);
        let Some((start, rule)) = starts.find_map(|it| self.declared.get_key_value(it)) else {
            return if self.has_below(path) {
                Found::Several
            } else {
                Found::Nothing
            };
        };
        let position = self
            .used
            .iter()
            .position(|it| it == start)
            .unwrap_or_else(|| {
                self.used.push(start.clone());
                self.used.len() - 1
            });
        Found::Rule {
            position,
            arity: rule.arity,
            length: start.len(),
        }
    }

    /// The rule that `find` has given this position.
    pub fn used(&self, position: usize) -> Option<Declared<'m>> {
        self.declared.get(self.used.get(position)?).cloned()
    }

    fn has_below(&self, path: &[String]) -> bool {
        let mut later = self.declared.range(path.to_vec()..).map(|(it, _)| it);
        later
            .find(|it| *it != path)
            .is_some_and(|it| it.starts_with(path))
    }
}

/// The reference without its last part and that part, if the head is that of an object rule.
pub fn split_key(reference: &Expr) -> Option<(&Expr, &Expr)> {
    match reference {
        Expr::RefBrack { refr, index, .. } => Some((refr, index)),
        _ => None,
    }
}

/// The path of a rule within its package, its shape, and the number of its arguments.
fn signature(written: &Written, place: Place) -> Result<(Vec<String>, Shape, usize), Mistake> {
    let (reference, shape, arity) = match written {
        Written::Default { refr, args, .. } => (&**refr, Shape::Single, args.len()),
        Written::Spec { head, .. } => match head {
            RuleHead::Func { refr, args, .. } => (&**refr, Shape::Single, args.len()),
            RuleHead::Set {
                refr, key: Some(_), ..
            } => (&**refr, Shape::Set, 0),
            RuleHead::Set { .. } => {
                return Err(
                    place.mistake("a rule whose name has a dot needs if, contains or a value")
                );
            }
            RuleHead::Compr { refr, .. } => match split_key(refr) {
                Some((holder, _)) => (holder, Shape::Object, 0),
                None => (&**refr, Shape::Single, 0),
            },
        },
    };
    if arity > MOST_ARGUMENTS {
        return Err(place.mistake(format!(
            "a function may have at most {MOST_ARGUMENTS} arguments"
        )));
    }
    let cause = "only the last part of a rule's name may be a variable";
    Ok((
        path_of(reference).ok_or_else(|| place.mistake(cause))?,
        shape,
        arity,
    ))
}
