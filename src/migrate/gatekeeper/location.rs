//! The `location` of a mutator, such as `spec.containers[name: *].image`, with its path tests.

use serde_json::Value;

use crate::migrate::conversion::{allow_only, items};

/// One step of a location.
#[derive(Clone, PartialEq)]
pub enum Node {
    Field(String),
    /// The items of a list that have this value in this field. `None` stands for every item.
    Items(String, Option<Value>),
}

/// A node, with what a path test asks of it.
#[derive(Clone)]
pub struct Step {
    pub node: Node,
    /// Whether it must exist or must not. `None` if there is no test.
    pub must_exist: Option<bool>,
}

/// The most steps. Each can add a branch to the CEL.
const LONGEST: usize = 32;

/// The steps of a location, with these path tests.
pub fn steps(location: &Value, tests: &Value) -> Result<Vec<Step>, String> {
    let nodes = parse(location)?;
    let mut steps = Vec::from_iter(nodes.iter().cloned().map(|node| Step {
        node,
        must_exist: None,
    }));
    for test in items(tests) {
        allow_only(test, &["condition", "subPath"])?;
        let must_exist = match test["condition"].as_str() {
            Some("MustExist") => true,
            Some("MustNotExist") => false,
            _ => return Err(format!("its path test {} is unknown", test["condition"])),
        };
        let tested = parse(&test["subPath"])?;
        if !nodes.starts_with(&tested) {
            return Err(format!(
                "its subPath {} is not the start of its location",
                test["subPath"]
            ));
        }
        if steps[tested.len() - 1].must_exist.replace(must_exist) == Some(!must_exist) {
            return Err(format!(
                "its path tests contradict each other on {}",
                test["subPath"]
            ));
        }
    }
    Ok(steps)
}

/// Gives at least one node.
fn parse(written: &Value) -> Result<Vec<Node>, String> {
    let nodes = written.as_str().and_then(|it| Reader(it).nodes());
    nodes
        .filter(|it| it.len() <= LONGEST)
        .ok_or_else(|| format!("{written} is not a location"))
}

/// The rest of a location.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn nodes(&mut self) -> Option<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            nodes.push(Node::Field(self.name()?));
            if self.skip('[') {
                let key = self.name().filter(|_| self.skip(':'))?;
                let value = if self.skip('*') {
                    None
                } else {
                    Some(self.value()?)
                };
                nodes.push(self.skip(']').then_some(Node::Items(key, value))?);
            }
            if !self.skip('.') {
                return self.0.is_empty().then_some(nodes);
            }
        }
    }

    /// Skips white space, and then `mark` if it is next.
    fn skip(&mut self, mark: char) -> bool {
        self.0 = self.0.trim_start();
        self.0
            .strip_prefix(mark)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn name(&mut self) -> Option<String> {
        self.value()?.as_str().map(str::to_owned)
    }

    /// A word, a text in quotes, or a whole number.
    fn value(&mut self) -> Option<Value> {
        if let Some(quote) = ['"', '\''].into_iter().find(|it| self.skip(*it)) {
            let (mut letters, mut text) = (self.0.chars(), String::new());
            loop {
                match letters.next()? {
                    '\\' => text.push(letters.next()?),
                    letter if letter == quote => break,
                    letter => text.push(letter),
                }
            }
            self.0 = letters.as_str();
            return Some(text.into());
        }
        let rest = self
            .0
            .trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_-".contains(it));
        let word = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        match word.chars().next()? {
            '0'..='9' => word.parse::<i64>().ok().map(Value::from),
            _ => Some(word.into()),
        }
    }
}
