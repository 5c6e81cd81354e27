//! Groups words into server blocks and plugins, expanding snippets and imports.

use std::collections::HashMap;

use wildmatch::WildMatch;

use super::lexer::{self, Token};
use super::{Block, Corefile, Fault, Plugin, Surroundings, names};
use crate::model::words::nearest;

/// CoreDNS's own limit on imports, and ours on the words that they may bring in.
const MOST_IMPORTS: usize = 1000;
const MOST_WORDS: usize = 200_000;
const MOST_BYTES: usize = 4 << 20;

pub(super) fn parse(text: &str, surroundings: Surroundings) -> Corefile {
    let mut parser = Parser {
        pending: Vec::new(),
        last: Token {
            line: 1,
            ..Token::default()
        },
        snippets: HashMap::new(),
        spent: (0, 0, 0),
        surroundings,
        corefile: Corefile::default(),
    };
    let tokens = lexer::tokens(text, None);
    let unclosed = tokens.last().filter(|token| token.unclosed).cloned();
    parser.pending.extend(tokens.into_iter().rev());
    while !parser.pending.is_empty() {
        if let Err(fault) = parser.block() {
            let cause = unclosed.map(|quote| {
                Fault::at(
                    &quote,
                    "this quote is never closed",
                    "add the closing quote",
                )
            });
            parser.corefile.faults.push(cause.unwrap_or(fault));
            break;
        }
    }
    parser.corefile
}

struct Parser<'a> {
    /// In reverse, so that an import's words are pushed in front of the rest.
    pending: Vec<Token>,
    last: Token,
    snippets: HashMap<String, Vec<Token>>,
    /// Imports, and the words and bytes that they brought in.
    spent: (usize, usize, usize),
    surroundings: Surroundings<'a>,
    corefile: Corefile,
}

impl Parser<'_> {
    fn next_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token> {
        let token = self.pending.pop_if(|token| wanted(token))?;
        self.last = token.clone();
        Some(token)
    }

    fn next(&mut self) -> Option<Token> {
        self.next_if(|_| true)
    }

    fn block(&mut self) -> Result<(), Fault> {
        let mut block = Block {
            keys: self.keys()?,
            ..Block::default()
        };
        if self.pending.is_empty() {
            // CoreDNS lets keys without a body pass, and so also a stray brace at the end.
            block.keys.retain(|key| key.text != "}");
            self.corefile
                .blocks
                .extend(Some(block).filter(|block| !block.keys.is_empty()));
            return Ok(());
        }
        if let [key] = &block.keys[..] {
            if let Some(name) = key
                .text
                .strip_prefix('(')
                .and_then(|name| name.strip_suffix(')'))
            {
                return self.snippet(key, name);
            }
            // Two stray braces read as an empty block for the zone "}". A third repeats that zone.
            if key.text == "}"
                && (self.pending.last().is_some_and(|next| next.text != "}")
                    || self
                        .pending
                        .iter()
                        .rev()
                        .nth(1)
                        .is_some_and(|after| after.text == "}"))
            {
                return Err(Fault::at(
                    key,
                    "this } closes no block",
                    "remove it, or add the { that is missing above",
                ));
            }
        }
        let opening = self.next_if(|token| token.text == "{");
        while let Some(token) = self.next() {
            match &*token.text {
                "}" => {
                    block.closing = opening.is_some().then_some(token);
                    break;
                }
                "import" => block.has_unseen_plugins |= self.import(&token)?,
                _ => {
                    let fault = names::check_plugin(&token, self.surroundings.extra_plugins);
                    // After a word that is no name at all, the braces can no longer be trusted.
                    if let Some(fault) = fault.clone().filter(|_| !names::is_name(&token.text)) {
                        return Err(fault);
                    }
                    self.corefile.faults.extend(fault);
                    block.plugins.push(self.plugin(token)?);
                }
            }
        }
        // At the end of the file, a plugin's closing brace serves for its server block too.
        if let Some(opening) = opening.filter(|_| self.last.text != "}") {
            return Err(Fault::at(
                &opening,
                "this server block is never closed",
                "add a } on a line of its own",
            ));
        }
        block.keys.retain(|key| key.text != "}");
        self.corefile
            .blocks
            .extend(Some(block).filter(|block| !block.keys.is_empty()));
        Ok(())
    }

    fn keys(&mut self) -> Result<Vec<Token>, Fault> {
        let (mut keys, mut comma) = (Vec::<Token>::new(), false);
        while let Some(mut token) = self
            .next_if(|token| token.text != "{" && (keys.is_empty() || comma || !token.starts_line))
        {
            if token.text == "import" && token.starts_line {
                self.corefile.has_unseen_blocks |= self.import(&token)?;
                continue;
            }
            comma = token.text.ends_with(',');
            token.text.truncate(token.text.len() - usize::from(comma));
            keys.push(token);
        }
        if comma {
            Err(Fault::at(
                &self.last,
                "no zone follows this comma",
                "remove the comma",
            ))
        } else {
            Ok(keys)
        }
    }

    fn snippet(&mut self, key: &Token, name: &str) -> Result<(), Fault> {
        if self.snippets.contains_key(name) {
            return Err(Fault::at(
                key,
                format!("the snippet {name:?} is defined twice"),
                "remove or rename one",
            ));
        }
        let unclosed = || {
            Fault::at(
                key,
                format!("the snippet {name:?} is not enclosed in braces"),
                "put { after its name, and } after its last line",
            )
        };
        self.next_if(|token| token.text == "{")
            .ok_or_else(unclosed)?;
        let (mut body, mut depth) = (Vec::new(), 1);
        loop {
            let token = self.next().ok_or_else(unclosed)?;
            depth += i32::from(token.text == "{") - i32::from(token.text == "}");
            if depth == 0 {
                self.snippets.insert(name.to_owned(), body);
                return Ok(());
            }
            body.push(token);
        }
    }

    fn plugin(&mut self, name: Token) -> Result<Plugin, Fault> {
        let (mut rest, mut depth) = (Vec::new(), 0);
        while let Some(token) =
            self.next_if(|token| depth > 0 || !token.starts_line || token.text == "{")
        {
            match &*token.text {
                "{" => depth += 1,
                "}" if depth == 0 => {
                    return Err(Fault::at(
                        &token,
                        format!("this }} is on the line of {:?}", name.text),
                        "put it on a line of its own",
                    ));
                }
                "}" => depth -= 1,
                "import" if token.starts_line => {
                    self.import(&token)?;
                    continue;
                }
                _ => {}
            }
            rest.push(token);
        }
        if depth > 0 {
            return Err(Fault::at(
                &name,
                format!("the block of {:?} is never closed", name.text),
                "add a } on a line of its own",
            ));
        }
        Ok(Plugin { name, rest })
    }

    /// Puts the imported words next in line. Returns whether some may come from files that we cannot see.
    fn import(&mut self, import: &Token) -> Result<bool, Fault> {
        let target = self.next_if(|token| !token.starts_line && !token.text.is_empty());
        let Some(target) =
            target.filter(|_| self.pending.last().is_none_or(|next| next.starts_line))
        else {
            return Err(Fault::at(
                import,
                "import takes exactly one argument",
                "name one snippet, file or pattern",
            ));
        };
        let name = target
            .text
            .trim_start_matches("/etc/coredns/")
            .trim_start_matches("./");
        if name.matches('*').count() > 1
            || name.matches('?').count() > 1
            || name.contains('[') && name.contains(']')
        {
            return Err(Fault::at(
                import,
                "an import pattern may have only one wildcard",
                "use a single *",
            ));
        }
        let (glob, folders) = (WildMatch::new(name), name.matches('/').count());
        let files = self
            .surroundings
            .files
            .iter()
            .enumerate()
            .filter(|(_, (path, _))| path.matches('/').count() == folders && glob.matches(path));
        let (tokens, unseen) = match self.snippets.get(&target.text) {
            Some(body) => (body.clone(), false),
            None => {
                let files: Vec<_> = files.collect();
                if files.is_empty() && !name.contains(['*', '?']) && !target.is_placeholder() {
                    let fault = self.missing(&target);
                    self.corefile.faults.push(fault);
                }
                self.spent.2 += files.iter().map(|(_, (_, text))| text.len()).sum::<usize>();
                (
                    files
                        .iter()
                        .flat_map(|(index, (_, text))| lexer::tokens(text, Some(*index)))
                        .collect(),
                    files.is_empty(),
                )
            }
        };
        self.spent = (
            self.spent.0 + 1,
            self.spent.1 + tokens.len(),
            self.spent.2 + tokens.iter().map(|token| token.text.len()).sum::<usize>(),
        );
        if self.spent.0 > MOST_IMPORTS || self.spent.1 > MOST_WORDS || self.spent.2 > MOST_BYTES {
            return Err(Fault::at(
                import,
                format!("imports expand without end at {:?}", target.text),
                "break the cycle of snippets or files that import each other",
            ));
        }
        let any = !tokens.is_empty();
        self.pending.extend(tokens.into_iter().rev());
        if let Some(first) = self.pending.last_mut().filter(|_| any) {
            first.starts_line = true;
        }
        Ok(unseen)
    }

    fn missing(&self, target: &Token) -> Fault {
        let name = &target.text;
        let fault = |fix: String| {
            Fault::at(
                target,
                format!("{name:?} is neither a snippet defined above nor a known file"),
                fix,
            )
        };
        match nearest(name, self.snippets.keys().map(String::as_str))
            .filter(|(_, distance)| (1..=2).contains(distance))
        {
            Some((snippet, _)) => fault(format!("did you mean {snippet:?}?")),
            // A fragment may use a snippet of the Corefile that imports it.
            None if name.contains(['/', '.']) || target.file.is_some() => {
                fault("make sure that the pod mounts it".to_owned()).doubtful()
            }
            None => fault("define the snippet before it is imported".to_owned()),
        }
    }
}
