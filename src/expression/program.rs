//! An expression, resolved and ready to run.

use super::field_mask::FieldMask;
use super::inputs::InputSet;
use super::resolve::{self, Names, References};
use super::survey::{Parts, Survey};
use super::tree::{Mistake, Plan};
use super::{outline, plan, syntax};

/// What an expression may read.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub inputs: InputSet,
    /// The variables that are declared before the expression.
    pub variables: &'a [Variable],
    pub lookups: &'a [&'a str],
    /// Whether the expression belongs to a Rule. A Rule may read fields as their schemas declare
    /// them: with escapes in their names, and with times as timestamps. The API server fails on
    /// both when it runs an admission policy.
    pub is_of_rule: bool,
    /// Whether the expression is a mutation, whose value is a patch.
    pub is_patch: bool,
}

/// A compiled CEL expression, which an `Evaluation` can run.
#[derive(Debug)]
pub struct Program {
    source: String,
    pub(super) plan: Plan,
    /// What the expression refers to, directly or through variables.
    references: References,
    /// The fields that the expression observes, under each input's name. The fields that its
    /// variables observe are left out: `observed` adds them.
    pub seen: FieldMask,
    /// The parts of the inputs that the result may be, for expressions that read it as a variable.
    value: Parts,
}

/// An expression that later ones read as `variables.NAME`.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub program: Program,
}

impl Program {
    /// Parses an expression, and resolves its names.
    pub fn compile(source: &str, scope: &Scope) -> Result<Self, Mistake> {
        let at_start = |cause| Mistake { offset: 0, cause };
        if source.trim().is_empty() {
            return Err(at_start("the expression is empty".to_owned()));
        }
        let compiled = syntax::with_stack(source, || Self::run_passes(source, scope));
        compiled.ok_or_else(|| at_start(format!("it is longer than {} bytes", syntax::LONGEST)))?
    }

    fn run_passes(source: &str, scope: &Scope) -> Result<Self, Mistake> {
        let earlier = scope.variables;
        let names = Names {
            inputs: scope.inputs,
            variables: earlier.iter().map(|variable| &*variable.name).collect(),
            lookups: scope.lookups,
            is_of_rule: scope.is_of_rule,
            is_patch: scope.is_patch,
        };
        let (written, places) = syntax::parse(source)?;
        let (tree, mut references) = resolve::resolve(written, &places, &names)
            .map_err(|mistake| with_advice_on_keys(source, mistake))?;
        for position in references.variables.clone() {
            let through = &earlier[position].program.references;
            references.inputs = references.inputs.and(through.inputs);
            references.variables.extend(&through.variables);
            references.words.extend(through.words.iter().cloned());
        }

        let values = earlier.iter().map(|variable| &variable.program.value);
        let mut survey = Survey::new(values.collect(), scope.lookups);
        let value = survey.follow(&tree);
        if scope.is_patch {
            survey.observe(&value);
        }
        Ok(Self {
            source: source.to_owned(),
            plan: plan::plan(tree, scope.is_of_rule, scope.is_patch)?,
            references,
            seen: survey.seen,
            value,
        })
    }

    /// The expression as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether the expression may read a field of this name, on any value.
    pub fn selects(&self, field: &str) -> bool {
        self.references.words.contains(field)
    }

    /// The fields that the expression observes of each input, directly or through `variables`.
    pub fn observed(&self, variables: &[Variable]) -> FieldMask {
        let mut observed = self.seen.clone();
        for &position in &self.references.variables {
            observed.widen_by(&variables[position].program.seen);
        }
        observed
    }

    /// What is known of the expression's value before it runs. See `outline::of`.
    pub fn outline(&self) -> serde_json::Value {
        self.plan.with_stack(|| outline::of(&self.plan.tree))
    }

    /// The inputs that the expression reads, directly or through variables.
    pub fn inputs(&self) -> InputSet {
        self.references.inputs
    }
}

/// In `labels.app/name`, the parser reads `name` as a name of its own.
fn with_advice_on_keys(source: &str, mut mistake: Mistake) -> Mistake {
    let before = source[..mistake.offset].strip_suffix(['/', '-']);
    if before.is_some_and(|it| it.ends_with(char::is_alphanumeric)) {
        mistake.cause += " (a key that has / or - is written as map['key'])";
    }
    mistake
}
