//! Parses one module with regorus, and works around the faults of its parser.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::Source;
use regorus::unstable::{Expr, Lexer, Parser, Rule, Span, Token, TokenKind};

use crate::rego::source::{Mistake, Place};

/// Follows the last rule. The parser does not tell the end of a text from a string.
const END: &str = "__end_of_module__";
/// The keywords that Rego v0 has only where they are imported.
const LATER_KEYWORDS: [&str; 4] = ["contains", "every", "if", "in"];

/// A parsed module. Each path is a list of names, such as `data`, `lib` and `images`.
pub struct Module {
    pub package: Vec<String>,
    /// Each path that is imported, with the name that it gets.
    pub imports: Vec<(String, Vec<String>)>,
    pub rules: Vec<Rule>,
}

/// Parses a module as Rego v1, or else as v0. Where both versions accept a text, they agree on what
/// it means. `number` is the position of the module in its Rule.
pub fn parse(text: &str, number: usize) -> Result<Module, Mistake> {
    let text = text.trim_start_matches('\u{feff}');
    let mistake = |error: String| mistake_of(&error, number, text);
    let source = source_of(text, number).and_then(|it| source_of(&respelt(&it)?, number));
    let source = source.map_err(mistake)?;
    let parse_as = |is_v1| module(&source, is_v1).map_err(|error| mistake(error.to_string()));
    parse_as(true).or_else(|of_v1| {
        // The version that got further is the one that was meant, unless a body lacks its `if`.
        let position = |it: &Mistake| {
            let is_of_other_version = it.cause.contains("`if` keyword is required");
            it.place
                .filter(|_| !is_of_other_version)
                .map(|place| (place.line, place.column))
        };
        parse_as(false).map_err(|of_v0| std::cmp::max_by_key(of_v1, of_v0, position))
    })
}

/// Where a part of a parsed module is.
pub fn place_of(span: &Span) -> Place {
    Place {
        module: span.source.file().parse().unwrap_or_default(),
        line: span.line as usize,
        column: span.col as usize,
    }
}

/// The names in a reference such as `data.lib["images"]`. `None` if a part is computed.
pub fn path_of(reference: &Expr) -> Option<Vec<String>> {
    let (holder, last) = match reference {
        Expr::Var { span, .. } => return Some(vec![span.text().to_owned()]),
        Expr::RefDot { refr, field, .. } => (refr, &field.1),
        Expr::RefBrack { refr, index, .. } => match &**index {
            Expr::String { value, .. } | Expr::RawString { value, .. } => (refr, value),
            _ => return None,
        },
        _ => return None,
    };
    let mut path = path_of(holder)?;
    path.push(last.as_string().ok()?.to_string());
    Some(path)
}

fn source_of(text: &str, number: usize) -> Result<Source, String> {
    let (name, most) = (number.to_string(), NonZeroUsize::MAX);
    Source::from_contents_with_limits(name, text.to_owned(), most, most)
        .map_err(|it| it.to_string())
}

/// Respells what regorus would misread. It takes `(` at the start of a line for a call of what came
/// before, does not see that `-2` in `a -2 * b` has an operator, and allows no key after `(a | b)`.
fn respelt(source: &Source) -> Result<String, String> {
    let text = source.contents();
    let mut lexer = Lexer::new(source);
    lexer.set_max_col(NonZeroU32::MAX);
    let mut insertions = Vec::new();
    // Where each open parenthesis is, unless it is that of a call.
    let mut open = Vec::new();
    let (mut last_line, mut follows_operand, mut follows_dot) = (0, false, false);
    loop {
        let Token(kind, span) = lexer.next_token().map_err(|it| it.to_string())?;
        let (start, end, word) = (span.start as usize, span.end as usize, span.text());
        match (&kind, word) {
            // The lexer also takes a NUL for the end.
            (TokenKind::Eof, _) if start < text.len() => {
                return Err(span.message("error", "invalid character"));
            }
            (TokenKind::Eof, _) => break,
            (TokenKind::Symbol, "(") => {
                let starts_statement = follows_operand && span.line > last_line;
                insertions.extend(starts_statement.then_some((start, ";")));
                open.push((starts_statement || !follows_operand).then_some(start));
            }
            (TokenKind::Ident, "set(") => open.push(None),
            (TokenKind::Symbol, ")") => {
                if let Some(opening) = open.pop().flatten()
                    && text[end..].starts_with(['[', '.'])
                {
                    insertions.extend([(opening, "["), (end, "][0]")]);
                }
            }
            (TokenKind::Number, _) if follows_operand && word.starts_with('-') => {
                insertions.push((start + 1, " "))
            }
            _ => {}
        }
        let is_keyword = LATER_KEYWORDS.contains(&word) || ["not", "some", "as"].contains(&word);
        // `contains` is also a function.
        let is_keyword = is_keyword && !(word == "contains" && text[end..].starts_with('('));
        follows_operand = match kind {
            TokenKind::Symbol => [")", "]", "}"].contains(&word),
            TokenKind::Ident => follows_dot || !is_keyword,
            _ => true,
        };
        follows_dot = kind == TokenKind::Symbol && word == ".";
        last_line = span.line;
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut result, mut copied) = (String::new(), 0);
    for (at, inserted) in insertions {
        result.extend([&text[copied..at], inserted]);
        copied = at;
    }
    Ok(format!("{result}{}\n{END}", &text[copied..]))
}

/// The parser's own method for a module refuses a set rule with several bodies.
fn module(source: &Source, is_v1: bool) -> Result<Module, Box<dyn std::error::Error>> {
    let mut parser = Parser::new(source)?;
    parser.set_max_col(NonZeroU32::MAX);
    if is_v1 {
        parser.enable_rego_v1()?;
    }
    let path = |it: &Expr| path_of(it).ok_or_else(|| it.span().error("expecting a path"));
    let mut module = Module {
        package: [
            vec!["data".to_owned()],
            path(&parser.parse_package()?.refr)?,
        ]
        .concat(),
        imports: Vec::new(),
        rules: Vec::new(),
    };
    loop {
        match parser.token_text() {
            END => return Ok(module),
            ";" => parser.next_token()?,
            "default" => module.rules.push(parser.parse_default_rule()?),
            "import" => {
                parser.next_token()?;
                let written = parser.parse_expr()?;
                let imported = path(&written)?;
                let mut name = imported.last().cloned().unwrap_or_default();
                if parser.token_text() == "as" {
                    parser.next_token()?;
                    parser.token_text().clone_into(&mut name);
                    parser.next_token()?;
                }
                let keywords = match &Vec::from_iter(imported.iter().map(String::as_str))[..] {
                    ["data" | "input", ..] => {
                        module.imports.push((name, imported));
                        continue;
                    }
                    ["rego", "v1"] | ["future", "keywords"] => LATER_KEYWORDS.to_vec(),
                    ["future", "keywords", one] if LATER_KEYWORDS.contains(one) => vec![&*name],
                    _ => return Err(written.span().error("this import is not supported").into()),
                };
                for keyword in keywords {
                    parser.set_future_keyword(keyword, &None)?;
                }
            }
            _ => module.rules.push(rule(&mut parser)?),
        }
    }
}

fn rule(parser: &mut Parser) -> Result<Rule, Box<dyn std::error::Error>> {
    use regorus::unstable::RuleHead::{Compr, Func, Set};
    let head = parser.parse_rule_head()?;
    let bodies = parser.parse_rule_bodies()?;
    let (Compr { span, .. } | Set { span, .. } | Func { span, .. }) = &head;
    // Otherwise `if` without its import would be a rule of its own, and the one before it true.
    if bodies.is_empty() && matches!(head, Compr { assign: None, .. }) {
        return Err(span
            .error("expecting a body or a value after this name")
            .into());
    }
    let span = span.clone();
    Ok(Rule::Spec { span, head, bodies })
}

/// Takes the place and the cause out of an error of regorus, which draws the line in between.
fn mistake_of(error: &str, module: usize, text: &str) -> Mistake {
    let place = error.split_once("--> ").and_then(|(_, rest)| {
        let mut numbers = rest
            .lines()
            .next()?
            .split(':')
            .skip(1)
            .map(str::parse::<usize>);
        let (line, column) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
        let last = text.lines().count();
        let (line, column) = if line > last {
            (last, usize::MAX)
        } else {
            (line, column)
        };
        Some(Place {
            module,
            line,
            column,
        })
    });
    let cause = error.rsplit("error: ").next().unwrap_or(error).trim();
    let start = Place {
        module,
        line: 1,
        column: 1,
    };
    place.unwrap_or(start).mistake(cause)
}
