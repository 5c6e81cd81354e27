//! Finds which parts of its inputs an expression can observe, by following those parts through the
//! tree. A part that reaches an operation which this module does not model is observed whole.
//!
//! A baseline holds a digest of what a validation observes of an object. Observing less of an
//! object would therefore make stored baselines miss their findings.

use std::collections::BTreeSet;

use cel::common::ast::operators::{ADD, IN};

use super::field_mask::FieldMask;
use super::inputs::LOOKUPS;
use super::tree::{Access, Loop, LoopForm, Node, Operation};
use super::value::Value;
use crate::model::json::{Path, Segment};

/// Limits on `Parts`, beyond which the parts are observed whole. Each variable can double the
/// number of parts that a value may be, and lengthen their paths.
const MOST_PARTS: usize = 16;
const LONGEST_PATH: usize = 24;

/// The parts of the inputs that a value may be, or may hold as an optional. Each path starts with
/// an input's name, and `End` stands for any item.
pub type Parts = BTreeSet<Vec<Segment>>;

/// Walks the tree of one expression, and collects the fields that it observes in `seen`.
pub struct Survey<'a> {
    /// What the value of each earlier variable may be.
    variables: Vec<&'a Parts>,
    lookups: &'a [&'a str],
    /// What each name that an enclosing loop binds may be, the innermost last.
    locals: Vec<Parts>,
    /// The fields observed so far, as the mask of a map that has each input under its name.
    pub seen: FieldMask,
}

impl<'a> Survey<'a> {
    /// `variables` has the parts that each earlier variable may be. `lookups` names the lookups.
    pub fn new(variables: Vec<&'a Parts>, lookups: &'a [&'a str]) -> Self {
        Self {
            variables,
            lookups,
            locals: Vec::new(),
            seen: FieldMask::default(),
        }
    }

    /// Returns the parts of the inputs that the node's value may be. Records what is observed while
    /// computing that value, but does not mark the returned parts as observed whole.
    pub fn follow(&mut self, node: &Node) -> Parts {
        let parts = match (&node.operation, &node.operands[..]) {
            (Operation::Input(input), _) => Parts::from([vec![key(input.name())]]),
            (Operation::Local(distance), _) => {
                self.locals[self.locals.len() - 1 - distance].clone()
            }
            (Operation::Variable(position, access), _) => {
                self.accessed(self.variables[*position].clone(), *access)
            }
            (Operation::Lookup(position, access), _) => {
                let all = Parts::from([vec![key(LOOKUPS)]]);
                let parts = self.below(&all, key(self.lookups[*position]));
                self.accessed(parts, *access)
            }
            (Operation::Field(field, access), [holder]) => {
                let holder = self.follow(holder);
                let parts = field.keys().flat_map(|name| self.below(&holder, key(name)));
                let parts = parts.collect();
                self.accessed(parts, *access)
            }
            (Operation::Index(_), [holder, index]) => {
                self.observe_all([index]);
                let holder = self.follow(holder);
                self.below(&holder, index.constant_text().map_or(Segment::End, key))
            }
            (Operation::Conditional, [condition, first, second]) => {
                self.observe_all([condition]);
                self.either(first, second)
            }
            (Operation::OrOptional | Operation::OrValue, [first, second]) => {
                self.either(first, second)
            }
            // No map or list equals a literal.
            (Operation::Equal | Operation::NotEqual, [left, right])
                if is_literal(left) || is_literal(right) =>
            {
                let parts = self.either(left, right);
                self.accessed(parts, Access::Test)
            }
            (Operation::Call(function), arguments) => self.call(function.name, arguments),
            (Operation::Loop(written), [range, steps @ ..]) => self.repeat(written, range, steps),
            (Operation::OptionalMap { .. }, [optional, step]) => {
                let parts = self.follow(optional);
                self.observe(&parts);
                self.with_locals(vec![Parts::new()], [step])
            }
            (_, operands) => self.observe_all(operands),
        };
        if parts.len() > MOST_PARTS || parts.iter().any(|path| path.len() > LONGEST_PATH) {
            self.observe(&parts);
            return Parts::new();
        }
        parts
    }

    /// Marks these parts as observed whole.
    pub fn observe(&mut self, parts: &Parts) {
        for path in parts {
            let field_mask = self.seen.at(&Path::from(&path[..]));
            field_mask.widen_by(FieldMask::whole());
        }
    }

    /// Passes the parts on. For a test, notes instead that only their presence is observed.
    fn accessed(&mut self, parts: Parts, access: Access) -> Parts {
        if access != Access::Test {
            return parts;
        }
        for path in parts {
            self.seen.at(&Path::from(&path[..])).is_tested = true;
        }
        Parts::new()
    }

    /// Notes what `'key' in holder` observes.
    fn search(&mut self, holder: &Node, key: &str) -> Parts {
        for path in self.follow(holder) {
            let field_mask = self.seen.at(&Path::from(&path[..]));
            field_mask.is_searched = true;
            field_mask.field(key).is_tested = true;
        }
        Parts::new()
    }

    /// Marks the value of each node as observed whole. Returns no parts, because a result that is
    /// computed from these values can reveal nothing more of the inputs.
    fn observe_all<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>) -> Parts {
        for node in nodes {
            let parts = self.follow(node);
            self.observe(&parts);
        }
        Parts::new()
    }

    fn below(&mut self, holder: &Parts, step: Segment) -> Parts {
        let mut parts = Parts::new();
        for mut path in holder.iter().cloned() {
            path.push(step.clone());
            // Even if nothing reads the value, whether it is present can affect the result.
            self.seen.at(&Path::from(&path[..]));
            parts.insert(path);
        }
        parts
    }

    fn call(&mut self, name: &str, arguments: &[Node]) -> Parts {
        match (name, arguments) {
            // The items of a sum of lists are the items of both lists.
            (ADD, [first, second]) => self.either(first, second),
            ("value", [optional]) => self.follow(optional),
            ("size", [holder]) => {
                let holder = self.follow(holder);
                self.below(&holder, Segment::End);
                Parts::new()
            }
            ("hasValue", [optional]) => {
                let parts = self.follow(optional);
                self.accessed(parts, Access::Test)
            }
            (IN, [key, holder]) if let Some(key) = key.constant_text() => self.search(holder, key),
            _ => self.observe_all(arguments),
        }
    }

    fn either(&mut self, first: &Node, second: &Node) -> Parts {
        let mut parts = self.follow(first);
        parts.extend(self.follow(second));
        parts
    }

    fn repeat(&mut self, written: &Loop, range: &Node, steps: &[Node]) -> Parts {
        let mut range = self.follow(range);
        let items = self.below(&range, Segment::End);
        // With two names, the first is a position or a key.
        let first = written.has_two_names.then(Parts::new);
        self.with_locals(first.into_iter().chain([items]).collect(), steps);
        if written.form != LoopForm::Filter {
            return Parts::new();
        }
        // Only the items of a lookup are followed beyond a filter, where that saves much memory.
        let of_inputs = range.extract_if(.., |path| path[0] != key(LOOKUPS));
        let items = self.below(&of_inputs.collect(), Segment::End);
        self.observe(&items);
        range
    }

    fn with_locals<'n>(
        &mut self,
        locals: Vec<Parts>,
        steps: impl IntoIterator<Item = &'n Node>,
    ) -> Parts {
        let outer = self.locals.len();
        self.locals.extend(locals);
        self.observe_all(steps);
        self.locals.truncate(outer);
        Parts::new()
    }
}

fn key(name: &str) -> Segment {
    Segment::Key(name.to_owned().into())
}

fn is_literal(node: &Node) -> bool {
    (node.constant()).is_some_and(|value| !matches!(value, Value::Type(_)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::expression::{
        Data, Evaluation, FieldMask, Input, InputSet, Program, Scope, Variable,
    };

    const OBJECT: &str = r#"{
        "a": {"a": [{"a": 1, "b": {"a": "a"}}, {"b": [2]}], "b": {"a": 1, "b": null}},
        "b": [{"a": {"a": 1, "b": null}, "b": "b"}, {"a": [{"a": 1}, {"a": 2}], "b": {}}]
    }"#;

    /// Each `X` and `Y` becomes an expression. `x` is bound only within a loop.
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "X.a", "X.b", "X.a", "X.b", "X.?a", "X.?b", "X['a']", "X[?'b']", "X[0]", "X[?1]", "X[Y]",
        "has(X.a)", "size(X)", "X.size()", "X.hasValue()", "X.value()", "X.orValue(Y)", "X.or(Y)",
        "(X + Y)", "(X == Y)", "(X == 1)", "(X != null)", "(X in Y)", "('a' in X)", "[X, Y]",
        "{'a': X}", "(has(X.b) ? X : Y)", "X.all(x, has(x.a))", "X.exists(x, x.b == Y)",
        "X.map(x, x.?a)", "X.filter(x, has(x.b))", "X.transformList(i, x, [i, x.b])",
        "X.map(object, object.b)", "X.map(object, .object.a.b)", "X.optMap(x, x.a)",
        "X.map(.object, .object.a.b)",
        "optional.ofNonZeroValue(X)", "X.first()", "dyn(X)", "type(X)",
    ];

    fn expression(leaves: &'static [&str]) -> impl Strategy<Value = String> {
        let leaf = prop::sample::select(leaves).prop_map(str::to_owned);
        leaf.prop_recursive(3, 12, 2, |inner| {
            let parts = (prop::sample::select(FORMS), inner.clone(), inner);
            parts.prop_map(|(form, x, y)| form.replace('X', &x).replace('Y', &y))
        })
    }

    fn compile(source: &str, variables: &[Variable]) -> Program {
        let scope = Scope {
            is_patch: false,
            inputs: InputSet::USUAL,
            variables,
            lookups: &["found"],
            is_of_rule: true,
        };
        Program::compile(source, &scope).unwrap()
    }

    /// The text that a program gives, if its inputs are decoded only as far as `seen` says.
    fn outcome(
        program: &Program,
        variables: &[Variable],
        seen: &FieldMask,
    ) -> Result<Option<String>, String> {
        let decode = |mask: Option<&FieldMask>| {
            Data::parse(OBJECT, mask.unwrap_or(&FieldMask::default())).unwrap()
        };
        let object = decode(seen.of_field("object"));
        let found = decode(seen.of_field("lookups").and_then(|it| it.of_field("found")));
        let look_up = |_| Ok(found.clone());
        let mut evaluation = Evaluation::new(variables);
        evaluation.set(Input::Object, &object);
        evaluation.set_lookups(&look_up);
        evaluation.text(program)
    }

    proptest! {
        #![proptest_config(crate::seeded(1500))]

        #[test]
        fn what_is_left_undecoded_changes_no_value_and_no_error(
            variable in expression(&["object.a", "object.b", "object.a.a", "lookups.found.b"]),
            source in expression(&[
                "object", "object.a", "object.b", "object.a.a", "variables.v", "lookups.found.b",
            ]),
        ) {
            let program = compile(&variable, &[]);
            let variables = [Variable { name: "v".to_owned(), program }];
            let source = format!("'%s'.format([({source}).orValue('none')])");
            let program = compile(&source, &variables);

            let mut seen = program.seen.clone();
            seen.widen_by(&variables[0].program.seen);
            prop_assert_eq!(
                outcome(&program, &variables, &seen),
                outcome(&program, &variables, FieldMask::whole()),
                "v = {}; {}", variable, source
            );
        }
    }

    #[test]
    fn a_leading_dot_means_the_input_whatever_a_loop_binds() {
        let source = "object.b.all(.object, has(.object.a.b)) ? 'found' : 'lost'";
        let program = compile(source, &[]);
        let found = outcome(&program, &[], &program.seen);
        assert_eq!(found, Ok(Some("found".to_owned())));
    }

    #[test]
    fn only_what_is_read_is_decoded() {
        let source = "object.b.all(x, x.?b.orValue('') != 'c') && has(object.a)";
        let seen = compile(source, &[]).seen;
        let shown = compile("'%s'.format([object])", &[]);
        let decoded = r#"{"a":{}, "b":[{"b":"b"}, {"b":{}}]}"#;
        assert_eq!(outcome(&shown, &[], &seen), Ok(Some(decoded.to_owned())));
    }
}
