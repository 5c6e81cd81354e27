//! Splits a Corefile into words. Braces count only as whole words, and `#` starts a comment even inside one.

#[derive(Clone, Debug, Default)]
pub struct Token {
    pub text: String,
    /// The position among the imported files. `None` is the Corefile itself.
    pub file: Option<usize>,
    pub line: usize,
    pub offset: usize,
    pub starts_line: bool,
    /// Its opening quote is never closed, so it runs to the end of the file.
    pub unclosed: bool,
}

impl Token {
    /// Whether the environment, or node-local-dns, puts a value here before CoreDNS reads it.
    pub fn is_placeholder(&self) -> bool {
        let encloses = |open, close| {
            self.text
                .split_once(open)
                .is_some_and(|(_, rest)| rest.contains(close))
        };
        encloses("{$", "}") || encloses("{%", "%}") || self.text.contains("__PILLAR__")
    }
}

pub(super) fn tokens(text: &str, file: Option<usize>) -> Vec<Token> {
    let mut characters = text
        .char_indices()
        .filter(|&(at, character)| (at, character) != (0, '\u{feff}'))
        .peekable();
    let (mut tokens, mut line, mut starts_line) = (Vec::new(), 1, true);
    while let Some((offset, first)) = characters.next() {
        let mut token = Token {
            file,
            line,
            offset,
            starts_line,
            ..Token::default()
        };
        match first {
            '\n' => (line, starts_line) = (line + 1, true),
            '#' => {
                while characters
                    .next_if(|(_, character)| *character != '\n')
                    .is_some()
                {}
            }
            _ if first.is_whitespace() => {}
            '"' => {
                token.unclosed = true;
                while let Some((_, character)) = characters.next() {
                    let escaped = characters
                        .next_if(|_| character == '\\')
                        .map(|(_, next)| next);
                    line += usize::from(character == '\n' || escaped == Some('\n'));
                    match (character, escaped) {
                        ('"', _) => {
                            token.unclosed = false;
                            break;
                        }
                        (_, Some('"')) => token.text.push('"'),
                        _ => token.text.extend([character].into_iter().chain(escaped)),
                    }
                }
                starts_line = false;
                tokens.push(token);
            }
            _ => {
                token.text.push(first);
                let continues = |(_, character): &(usize, char)| {
                    *character == '\r' || !character.is_whitespace() && *character != '#'
                };
                token.text.extend(
                    std::iter::from_fn(|| characters.next_if(continues))
                        .map(|(_, character)| character)
                        .filter(|character| *character != '\r'),
                );
                starts_line = false;
                tokens.push(token);
            }
        }
    }
    tokens
}
