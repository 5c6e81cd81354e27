//! An expression whose names are resolved.

use super::inputs::Input;
use super::library::Overloads;
use super::value::Value;

/// The stack that each level of a tree needs in a debug build, with room to spare.
const STACK_FOR_A_LEVEL: usize = 16 << 10;
/// The extra stack for comparing and dropping values, and for compiling a regular expression.
const STACK_FOR_A_CALL: usize = 512 << 10;

/// A tree that is ready to run.
#[derive(Debug)]
pub struct Plan {
    pub tree: Node,
    pub depth: usize,
    /// The cost of one run, apart from what its loops and calls charge.
    pub units: u64,
    /// Whether a string that spells a time may stand for a timestamp.
    pub is_of_rule: bool,
}

/// An operation and its operands.
#[derive(Debug)]
pub struct Node {
    pub operation: Operation,
    pub operands: Vec<Node>,
    /// The position in the source at which a mistake in this node is shown, in bytes.
    pub offset: usize,
}

/// What a node does. Each comment lists the operands.
#[derive(Debug)]
pub enum Operation {
    Constant(Value<'static>),
    Input(Input),
    /// The variable at this position.
    Variable(usize, Access),
    /// The lookup at this position.
    Lookup(usize, Access),
    /// A name that a loop binds. The innermost name is 0.
    Local(usize),
    /// The map.
    Field(Field, Access),
    /// The map or list, and the key.
    Index(Access),
    /// The operand.
    Not,
    /// The two sides.
    And,
    Or,
    Equal,
    NotEqual,
    /// The condition, and the two results.
    Conditional,
    /// The optional, and what replaces it if it is empty.
    OrOptional,
    OrValue,
    /// The optional, and the expression that `optMap` or `optFlatMap` applies to its value.
    OptionalMap {
        is_flat: bool,
    },
    /// Any receiver, and the arguments.
    Call(&'static Overloads),
    /// The same, for a method of the `authorizer`, which always fails.
    Authorization,
    /// The items. Each flag says whether an item is an optional, as in `[?a]`.
    List(Vec<bool>),
    /// The keys and values in turn. Each flag says whether a value is an optional.
    Map(Vec<bool>),
    /// The map of the fields of an `Object{...}` or a `JSONPatch{...}` with this type name.
    Struct(Box<str>),
    /// A literal that the API server cannot convert where it stands, so that this always fails.
    Unconvertible,
    /// The list or map, any condition that chooses the steps, and the expression of each step.
    Loop(Loop),
}

/// How a field is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Test,
}

#[derive(Debug)]
pub struct Field {
    pub name: Box<str>,
    /// The name without Kubernetes' escapes, such as `max-age` for `max__dash__age`. It is read if
    /// the map has no key `name`.
    pub unescaped: Option<Box<str>>,
}

#[derive(Debug)]
pub struct Loop {
    pub form: LoopForm,
    /// Whether it binds a position or key, and also a value.
    pub has_two_names: bool,
    /// The cost of each step, apart from what its calls and inner loops charge.
    pub price: u64,
}

/// What a loop makes of its steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopForm {
    All,
    Exists,
    ExistsOne,
    Filter,
    /// `map` and `transformList`.
    List,
    /// `transformMap`.
    Map,
    /// `transformMapEntry`.
    Entries,
}

/// Why a text is not a valid expression, or why its types do not fit.
#[derive(Debug)]
pub struct Mistake {
    /// The position of the mistake in the source, in bytes.
    pub offset: usize,
    pub cause: String,
}

impl Plan {
    /// Calls `walk` with enough stack to walk the tree.
    pub fn with_stack<T>(&self, walk: impl FnOnce() -> T) -> T {
        let stack = STACK_FOR_A_CALL + self.depth * STACK_FOR_A_LEVEL;
        stacker::maybe_grow(stack, 2 * stack, walk)
    }
}

impl Node {
    /// The node's value, if it is a constant.
    pub fn constant(&self) -> Option<&Value<'static>> {
        match &self.operation {
            Operation::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The node's text, if it is a constant string.
    pub fn constant_text(&self) -> Option<&str> {
        self.constant()?.as_text()
    }

    /// The number of levels in the tree.
    pub fn depth(&self) -> usize {
        1 + self.operands.iter().map(Self::depth).max().unwrap_or(0)
    }
}

impl Field {
    /// The keys that the field may have in a map, in the order in which they are tried.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.unescaped.as_deref())
    }
}

impl Access {
    /// The access that this one becomes when it is applied to an optional.
    pub fn in_optional(self) -> Self {
        match self {
            Self::Plain | Self::Optional => Self::Optional,
            Self::Test => Self::Test,
        }
    }
}
