//! Generated programs give the same violations in `check` as in the real `opa`.

use std::collections::BTreeSet;

use serde_json::json;

use super::opa::{of_opa, of_plimsoll, subject};
use crate::support::dice::Dice;

const PROGRAMS: usize = 300;

/// Writes one program. `O` is the `spec` of the object, or of its copy in the inventory.
struct Writer<'a> {
    dice: &'a mut Dice,
    /// The variables that have a value.
    variables: Vec<String>,
    count: usize,
    /// The rules that are defined so far, as forms in which `T` stands for a term.
    rules: Vec<&'static str>,
}

impl Writer<'_> {
    fn new_variable(&mut self) -> String {
        self.count += 1;
        format!("x{}", self.count)
    }

    /// Replaces each `T` by a term, `R` by a reference, `V` by a variable that gets its value here,
    /// and `B` by a body. `loops` says whether a reference may have a free key.
    fn fill(&mut self, form: &str, depth: usize, loops: bool) -> String {
        let (mut text, mut new) = (String::new(), Vec::new());
        for letter in form.chars() {
            match letter {
                'T' => text += &self.term(depth, loops),
                'R' => text += &self.reference(loops),
                'V' => {
                    new.push(self.new_variable());
                    text += new.last().unwrap();
                }
                'B' => {
                    let outer = self.variables.clone();
                    self.variables.append(&mut new);
                    text += &self.body(depth.saturating_sub(1), 2);
                    self.variables = outer;
                }
                _ => text.push(letter),
            }
        }
        self.variables.extend(new);
        text
    }

    fn reference(&mut self, loops: bool) -> String {
        let mut text = match self.variables.is_empty() || self.dice.one_in(2) {
            true => format!(
                "O.{}",
                self.dice
                    .pick(&["list", "list", "map", "map", "pairs", "one", "no", "none"])
            ),
            false => self.dice.pick(&self.variables.clone()),
        };
        while self.dice.one_in(3) {
            text += &match self.dice.roll(0..=if loops { 7 } else { 3 }) {
                0 => ".a".to_owned(),
                1 => ".b".to_owned(),
                2 => "[0]".to_owned(),
                3 => format!("[{}]", self.reference(false)),
                4 | 5 => "[_]".to_owned(),
                _ => self.fill("[V]", 0, false),
            };
        }
        text
    }

    fn term(&mut self, depth: usize, loops: bool) -> String {
        #[rustfmt::skip]
        const FORMS: &[&str] = &[
            "[T, T]", "{T, T}", "{\"a\": T}", "{R: T}", "count(R)", "(R + 1)", "(R -1 * 2)",
            "(T == T)", "(R != T)", "(R < R)", "(T in R)", "is_number(T)",
            "object.get(R, \"a\", T)",
            "({T} | {T})", "({T} - {T})", "[T, T][0]", "([T]).a", "startswith(R, \"a\")",
        ];
        match self.dice.roll(0..=if depth == 0 { 4 } else { 11 }) {
            0 => self
                .dice
                .pick(&["1", "2", "\"a\"", "true", "false", "null", "[]"])
                .to_owned(),
            1..=4 => self.reference(loops),
            5..=7 if !self.rules.is_empty() => {
                let form = self.dice.pick(&self.rules.clone());
                self.fill(form, depth - 1, loops)
            }
            8 => {
                let outer = self.variables.clone();
                let (body, value) = (self.body(depth - 1, 2), self.reference(true));
                let key = self.reference(false);
                self.variables = outer;
                let forms = [
                    format!("[{value} | {body}]"),
                    format!("{{{value} | {body}}}"),
                    format!("{{{key}: {value} | {body}}}"),
                ];
                self.dice.pick(&forms)
            }
            _ => {
                let form = self.dice.pick(FORMS);
                self.fill(form, depth - 1, loops)
            }
        }
    }

    fn body(&mut self, depth: usize, most: usize) -> String {
        #[rustfmt::skip]
        const FORMS: &[&str] = &[
            "V := T", "V := T", "V = T", "T = V", "[V, V] := R", "[V, _] = O.pairs[_]", "T; 1",
            "[V, T] = [T, V]", "{\"a\": V} = R", "R = T", "R != T", "some V in R", "some V, V in R",
            "some V in O.list", "some [V, V] in O.pairs", "V := O.map[V]", "count(R, V)",
            "R, T in R",
            "every V in R { B }", "every V, V in O.map { B }", "walk(R, [V, V])",
            "not T", "not T", "not T == T", "not R = T", "not R != T", "not count(R, 2)",
            "O.list[_] == R", "O.none[_]",
        ];
        let mut statements = Vec::new();
        for _ in 0..self.dice.roll(1..=most) {
            let form = self.dice.pick(FORMS);
            statements.push(self.fill(form, depth, !form.starts_with("not")));
        }
        // Without declarations, the order of statements is free.
        let is_free = |it: &String| ![":=", "some", "every"].iter().any(|word| it.contains(word));
        if statements.iter().all(is_free) && self.dice.one_in(2) {
            statements.reverse();
        }
        statements.join(self.dice.pick(&["; ", "\n"]))
    }

    /// A definition. In its head, `X` and `Y` are parameters, and `T` is a term of the body.
    fn definition(&mut self, head: &str, has_else: bool) -> String {
        let parameters = Vec::from_iter(
            ["X", "Y"]
                .into_iter()
                .filter(|it| head.contains(it))
                .map(str::to_owned),
        );
        self.variables = parameters.clone();
        let body = self.body(1, 2);
        let mut text = format!("{} if {{ {body} }}", self.fill(head, 0, false));
        if has_else {
            self.variables = parameters;
            let body = self.body(1, 1);
            text += &format!(" else := {} if {{ {body} }}", self.term(0, false));
        }
        text + "\n"
    }

    fn program(&mut self) -> String {
        /// The heads that a rule can have, its default, and the forms in which it is used.
        #[rustfmt::skip]
        const RULES: &[(&[&str], &str, &[&str])] = &[
            (&["f(X) := T", "f(X)", "f(X) := 1", "f([X, Y]) := T", "f(1) := T"], "f(_)", &["f(T)"]),
            (&["g(X, Y)", "g(X, X)", "g(X, _)"], "g(_, _)", &["g(T, T)"]),
            (&["c := T", "c"], "c", &["c"]),
            (&["s contains T"], "", &["s", "s[R]", "count(s)"]),
            (&["o[T] := T"], "", &["o", "o[R]"]),
        ];
        let mut text = "package p\nimport future.keywords\n".to_owned();
        text += self.dice.pick(&[
            "import input.review.object.spec as O\n",
            "O := it.spec { it := data.inventory.namespace[_][\"example.com/v1\"].Widget[_] }\n",
            "O := [it.spec | it := data.inventory.namespace[_][_].Widget[_]][0]\n",
        ]);
        for (heads, default, uses) in RULES {
            if self.dice.one_in(2) {
                continue;
            }
            for _ in 0..self.dice.roll(1..=2) {
                let (head, has_else) = (
                    self.dice.pick(heads),
                    !default.is_empty() && self.dice.one_in(3),
                );
                text += &self.definition(head, has_else);
            }
            if !default.is_empty() && self.dice.one_in(3) {
                text += &format!("default {default} := {}\n", self.dice.pick(&["false", "7"]));
            }
            self.rules.extend(*uses);
        }
        for number in 0..4 {
            self.variables.clear();
            let body = self.body(2, 2);
            let values = self.variables.join(", ");
            text += &format!(
                "violation[{{\"msg\": sprintf(\"{number} %v\", [[{values}]])}}] {{ {body} }}\n"
            );
        }
        // OPA 1.17 takes a body that has only this statement for true.
        text.replace("not true", "false")
    }
}

/// Evens out the order in a set of collections, since OPA puts sets after objects and regorus
/// before them.
fn in_any_order(messages: &BTreeSet<String>) -> BTreeSet<Vec<char>> {
    let letters = |message: &String| {
        let mut letters = Vec::from_iter(message.chars());
        if message.contains("{{") || message.contains("{set()") {
            letters.sort_unstable();
        }
        letters
    };
    messages.iter().map(letters).collect()
}

#[test]
fn generated_programs_give_the_violations_that_opa_gives() {
    let object = subject(json!({
        "list": [1, "a", {"a": 1}, [2, false], 1],
        "map": {"b": {"a": "a", "b": 0}, "a": 1, "c": false},
        "pairs": [[1, 2], ["a", "a"], [0, null]],
        "one": 1,
        "no": false,
    }));
    let mut dice = Dice::new();
    let mut cases = Vec::new();
    for _ in 0..PROGRAMS {
        let (variables, rules) = Default::default();
        let source = Writer {
            dice: &mut dice,
            variables,
            count: 0,
            rules,
        }
        .program();
        cases.extend(of_opa(&source, &object).map(|outcome| (source, outcome)));
    }
    let with_violations = cases
        .iter()
        .filter(|(_, it)| it.as_ref().is_ok_and(|it| !it.is_empty()));
    assert!(
        with_violations.count() > PROGRAMS / 8,
        "{} compile",
        cases.len()
    );

    let sources = Vec::from_iter(cases.iter().map(|(source, _)| source.as_str()));
    let (mut differences, mut further_errors) = (Vec::new(), 0);
    for ((source, theirs), ours) in cases.iter().zip(of_plimsoll(&sources, &object)) {
        match (theirs, &ours) {
            _ if theirs.as_ref().ok() == ours.as_ref().ok() => {}
            // Each leaves out other values that it can do without, and only a value that is
            // computed can turn out to be two.
            (Ok(_), Err(error)) if error.contains("two different values") => further_errors += 1,
            (Err(_), Ok(_)) => further_errors += 1,
            // OPA can forget to bind a variable, and then prints the variable's name as its value.
            (Ok(theirs), Ok(_)) if theirs.iter().any(|it| it.contains('x')) => further_errors += 1,
            (Ok(theirs), Ok(ours)) if in_any_order(theirs) == in_any_order(ours) => {}
            _ => differences.push(format!("{source}OPA: {theirs:?}\nPlimsoll: {ours:?}\n")),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(
        further_errors <= cases.len() / 20,
        "{further_errors} of {}",
        cases.len()
    );
}
