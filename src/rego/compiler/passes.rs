//! Runs the passes over the rules that `violation` needs. Other rules, such as tests, are only
//! parsed.

use regorus::Value;
use regorus::unstable::Rule as Written;

use super::names::{Declared, Found, Names};
use super::order::order;
use super::parse::parse;
use super::print::Module;
use super::resolve::Resolver;
use super::tree::{Body, Operator, Rule, Shape, Variables};
use super::{conflicts, print, survey};
use crate::rego::reads::Reads;
use crate::rego::source::Mistake;

/// The most definitions of `violation`. The entry point needs a register for each.
const MOST_CHECKS: usize = 250;

/// The rewritten module, and what it reads. The first text is the Rule's source.
pub fn compile(texts: &[String], parameters: &Value) -> Result<(Module, Reads), Mistake> {
    let parsed = texts
        .iter()
        .enumerate()
        .map(|(number, text)| parse(text, number));
    let modules = parsed.collect::<Result<Vec<_>, _>>()?;
    let mut names = Names::of(&modules)?;
    let package = modules.first().map_or(&[][..], |it| &it.package);
    let violation = names.find(&[package, &["violation".to_owned()]].concat());
    let is_set = names.used(0).is_some_and(|it| it.shape == Shape::Set);
    if !matches!(violation, Found::Rule { .. }) || !is_set {
        let cause = "needs a set rule called violation, as in: violation contains {\"msg\": msg} \
            if { ... }";
        return Err(Mistake::of_whole(cause));
    }

    let (mut rules, mut variables) = (Vec::new(), Variables::default());
    while let Some(declared) = names.used(rules.len()) {
        rules.push(rule_of(declared, &mut names, &mut variables)?);
    }
    refuse_recursion(0, &rules, &mut vec![Visit::New; rules.len()])?;

    if let Some(excess) = rules[0].definitions.get(MOST_CHECKS) {
        let cause = format!("violation has more than {MOST_CHECKS} definitions; write two Rules");
        return Err(excess.place.mistake(cause));
    }
    // Each definition of `violation` gets a rule of its own, and `violation` is not run as a whole.
    let first_check = rules.len();
    for definition in std::mem::take(&mut rules[0].definitions) {
        let (name, definitions) = (rules[0].name.clone(), vec![definition]);
        rules.push(Rule {
            name,
            shape: Shape::Set,
            arity: 0,
            definitions,
            default: None,
        });
    }
    let checks = first_check..rules.len();
    let reads = survey::reads(&rules, checks.clone(), parameters);
    conflicts::guard(&mut rules, &mut variables);
    Ok((print::module(&rules, checks), reads))
}

fn rule_of<'m>(
    declared: Declared<'m>,
    names: &mut Names<'m>,
    variables: &mut Variables,
) -> Result<Rule, Mistake> {
    let Declared {
        name, shape, arity, ..
    } = declared;
    let mut rule = Rule {
        name,
        shape,
        arity,
        definitions: Vec::new(),
        default: None,
    };
    for (module, written) in declared.definitions {
        let mut resolver = Resolver::new(names, variables, module);
        match written {
            Written::Spec { head, bodies, .. } => {
                rule.definitions.extend(resolver.definitions(head, bodies)?)
            }
            Written::Default { value, .. } => {
                rule.default = Some(resolver.default_value(written, value)?)
            }
        }
    }
    for definition in &mut rule.definitions {
        for branch in &mut definition.branches {
            order(
                branch,
                definition.parameters.iter().copied().collect(),
                variables,
            )?;
        }
    }
    Ok(rule)
}

#[derive(Clone, Copy)]
enum Visit {
    New,
    Open,
    Done,
}

fn refuse_recursion(position: usize, rules: &[Rule], visits: &mut [Visit]) -> Result<(), Mistake> {
    let rule = &rules[position];
    match visits[position] {
        Visit::New => visits[position] = Visit::Open,
        Visit::Done => return Ok(()),
        Visit::Open => {
            let place = rule
                .definitions
                .first()
                .map(|it| it.place)
                .unwrap_or_default();
            return Err(place.mistake(format!("{} is recursive, which Rego forbids", rule.name)));
        }
    }
    let mut called = Vec::new();
    let bodies = rule.definitions.iter().flat_map(|it| &it.branches);
    for term in bodies.flat_map(Body::terms).chain(&rule.default) {
        term.visit(true, &mut |it| {
            if let Operator::Rule(other) = it.operator {
                called.push(other);
            }
        });
    }
    called
        .into_iter()
        .try_for_each(|other| refuse_recursion(other, rules, visits))?;
    visits[position] = Visit::Done;
    Ok(())
}
