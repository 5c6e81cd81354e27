//! The names by which an expression reads a request.

/// The name through which an expression reads variables, as in `variables.NAME`.
pub const VARIABLES: &str = "variables";
/// The name through which an expression reads other objects, as in `lookups.NAME`.
pub const LOOKUPS: &str = "lookups";

/// A top-level name that an expression can read, such as `object` or `params`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Object,
    OldObject,
    Request,
    Params,
    NamespaceObject,
    Container,
    /// Only the API server can evaluate `authorizer`. Plimsoll never gives it a value.
    Authorizer,
}

impl Input {
    pub(super) const ALL: [Input; 7] = [
        Input::Object,
        Input::OldObject,
        Input::Request,
        Input::Params,
        Input::NamespaceObject,
        Input::Container,
        Input::Authorizer,
    ];

    /// The input's name in an expression.
    pub fn name(self) -> &'static str {
        match self {
            Input::Object => "object",
            Input::OldObject => "oldObject",
            Input::Request => "request",
            Input::Params => "params",
            Input::NamespaceObject => "namespaceObject",
            Input::Container => "container",
            Input::Authorizer => "authorizer",
        }
    }
}

/// A set of inputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputSet(u8);

impl InputSet {
    /// The inputs that every Rule and admission policy may read.
    pub const USUAL: Self = Self(0)
        .with(Input::Object)
        .with(Input::OldObject)
        .with(Input::Request)
        .with(Input::Params)
        .with(Input::NamespaceObject);

    /// This set with one input added.
    pub const fn with(self, input: Input) -> Self {
        Self(self.0 | 1 << input as u8)
    }

    /// This set with one input removed.
    pub fn without(self, input: Input) -> Self {
        Self(self.0 & !Self(0).with(input).0)
    }

    /// The union of two sets.
    pub fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    /// Whether the input is in the set.
    pub fn has(self, input: Input) -> bool {
        self.with(input).0 == self.0
    }

    /// The inputs in the set, in the order in which `Input` declares them.
    pub fn iter(self) -> impl Iterator<Item = Input> {
        Input::ALL.into_iter().filter(move |&input| self.has(input))
    }
}
