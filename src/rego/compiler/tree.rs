//! The form of a program between the passes.

use std::collections::BTreeSet;

use regorus::Value;

use crate::rego::source::Place;

/// The root that stands for `input`.
pub const INPUT: &str = "input";
/// The root that stands for `data.inventory`.
pub const INVENTORY: &str = "inventory";
/// The root that stands for `time.now_ns()`.
pub const NOW: &str = "now";

/// The position of a variable in `Variables`.
pub type Variable = usize;

/// The names of a program's variables. A variable that a pass has added has an empty name.
#[derive(Default)]
pub struct Variables(Vec<String>);

/// A rule or a function, with all its definitions.
pub struct Rule {
    /// As a message names it.
    pub name: String,
    pub shape: Shape,
    pub arity: usize,
    pub definitions: Vec<Definition>,
    pub default: Option<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A complete rule or a function. Its definitions must agree on one value.
    Single,
    /// A set of the values of its definitions.
    Set,
    /// An object. Each value of its definitions is an array of a key and a value.
    Object,
}

/// One definition of a rule.
#[derive(Clone)]
pub struct Definition {
    pub place: Place,
    pub parameters: Vec<Variable>,
    /// Its body, and then that of each `else`.
    pub branches: Vec<Body>,
}

/// Gives its value once for each way in which all its statements hold.
#[derive(Clone)]
pub struct Body {
    pub place: Place,
    pub statements: Vec<Statement>,
    pub value: Term,
}

#[derive(Clone)]
pub struct Statement {
    pub place: Place,
    pub form: Form,
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The term is defined and not false.
    Test,
    /// The term is undefined or false.
    Not,
    /// The two terms are equal. It is gone after `order`.
    Unify,
    /// The first term is a variable, which gets the value of the second. That must be defined.
    Bind,
    /// The first two terms are each key and each value of the third. After `order`, they are new
    /// variables.
    Each,
}

#[derive(Clone)]
pub struct Term {
    pub operator: Operator,
    pub operands: Vec<Term>,
}

#[derive(Clone)]
pub enum Operator {
    Literal(Value),
    Variable(Variable),
    /// One of `INPUT`, `INVENTORY` and `NOW`.
    Root(&'static str),
    /// The rule at this position of the program. The operands are its arguments.
    Rule(usize),
    /// A function of the library, by its name.
    Function(&'static str),
    /// The second operand is a key of the first.
    Index,
    Array,
    Set,
    /// The operands are a key, its value, the next key, and so on.
    Object,
    ArrayOf(Box<Body>),
    SetOf(Box<Body>),
}

impl Variables {
    /// Adds a variable.
    pub fn add(&mut self, name: &str) -> Variable {
        self.0.push(name.to_owned());
        self.0.len() - 1
    }

    /// Adds a variable that the source does not have.
    pub fn temporary(&mut self) -> Term {
        Term::variable(self.add(""))
    }

    /// The name that the source gives a variable.
    pub fn name(&self, variable: Variable) -> &str {
        &self.0[variable]
    }
}

impl Term {
    /// An operator with its operands.
    pub fn new(operator: Operator, operands: impl Into<Vec<Term>>) -> Self {
        let operands = operands.into();
        Self { operator, operands }
    }

    /// A scalar, an empty array, or the undefined value.
    pub fn literal(value: impl Into<Value>) -> Self {
        Self::new(Operator::Literal(value.into()), [])
    }

    /// The value of a variable.
    pub fn variable(variable: Variable) -> Self {
        Self::new(Operator::Variable(variable), [])
    }

    /// A call of the library's function with this name.
    pub fn call(name: &'static str, arguments: impl Into<Vec<Term>>) -> Self {
        Self::new(Operator::Function(name), arguments)
    }

    /// The value that this one has under a key.
    pub fn index(self, key: Term) -> Self {
        Self::new(Operator::Index, [self, key])
    }

    /// The array of the values of a body.
    pub fn array_of(body: Body) -> Self {
        Self::new(Operator::ArrayOf(Box::new(body)), [])
    }

    /// The variable, if the term is nothing else.
    pub fn as_variable(&self) -> Option<Variable> {
        match self.operator {
            Operator::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The value, if the term is a literal.
    pub fn as_literal(&self) -> Option<&Value> {
        match &self.operator {
            Operator::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The body, if the term is a comprehension.
    pub fn as_body(&self) -> Option<&Body> {
        match &self.operator {
            Operator::ArrayOf(body) | Operator::SetOf(body) => Some(body),
            _ => None,
        }
    }

    /// Whether the term has a value without being computed.
    pub fn is_plain(&self) -> bool {
        self.as_variable().is_some() || self.as_literal().is_some_and(|it| *it != Value::Undefined)
    }

    /// Visits this term and all within it. `enters` says whether that includes comprehensions.
    pub fn visit(&self, enters: bool, visitor: &mut impl FnMut(&Term)) {
        visitor(self);
        let within = self
            .as_body()
            .filter(|_| enters)
            .into_iter()
            .flat_map(Body::terms);
        for term in self.operands.iter().chain(within) {
            term.visit(enters, visitor);
        }
    }

    /// The variables in the term. `enters` says whether that includes those in comprehensions.
    pub fn variables(&self, enters: bool) -> BTreeSet<Variable> {
        let mut found = BTreeSet::new();
        self.visit(enters, &mut |term| found.extend(term.as_variable()));
        found
    }
}

impl Body {
    /// The terms of its statements, and its value.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let of_statements = self.statements.iter().flat_map(|it| &it.terms);
        of_statements.chain([&self.value])
    }
}

impl Form {
    /// A statement of this form.
    pub fn of(self, terms: impl Into<Vec<Term>>, place: Place) -> Statement {
        let (form, terms) = (self, terms.into());
        Statement { place, form, terms }
    }
}
