//! Splits C and C++ into tokens, and sets its directives aside.

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub struct Definition<'a> {
    pub name: &'a str,
    pub takes_arguments: bool,
    pub body: Vec<Token<'a>>,
}

#[derive(Default)]
pub struct Lexed<'a> {
    pub code: Vec<Token<'a>>,
    pub definitions: Vec<Definition<'a>>,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The length of a backslash and the end of its line.
fn splice(text: &[u8]) -> Option<usize> {
    [&b"\\\n"[..], b"\\\r\n"].into_iter().find(|splice| text.starts_with(splice)).map(<[u8]>::len)
}

/// Up to the `closer` or the end of the line, whichever is first and has no backslash before it.
fn escaped_until(text: &[u8], closer: u8) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'\n' {
        match text[at] {
            b'\\' => at += splice(&text[at..]).unwrap_or(2),
            byte if byte == closer => return at + 1,
            _ => at += 1,
        }
    }
    at.min(text.len())
}

fn through(text: &str, from: usize, closer: &str) -> usize {
    text[from..].find(closer).map_or(text.len(), |at| from + at + closer.len())
}

/// The length of what the text begins with, and whether that is a token. The end of a line is one.
fn next_piece(text: &str) -> (usize, bool) {
    match text.as_bytes() {
        [b'/', b'/', ..] => (escaped_until(text.as_bytes(), b'\n'), false),
        [b'/', b'*', ..] => (through(text, 2, "*/"), false),
        bytes @ [b'\\', ..] => (splice(bytes).unwrap_or(1), false),
        bytes @ [quote @ (b'"' | b'\''), ..] => (escaped_until(bytes, *quote), true),
        bytes @ [first, ..] if is_in_word(*first) => {
            let is_part = |byte: &&u8| is_in_word(**byte) || (first.is_ascii_digit() && **byte == b'\'');
            let length = bytes.iter().take_while(is_part).count();
            let is_raw = matches!(&text[..length], "R" | "LR" | "uR" | "UR" | "u8R");
            match is_raw.then(|| text[length..].strip_prefix('"')?.split_once('(')).flatten() {
                Some((tag, _)) => (through(text, length, &format!("){tag}\"")), true),
                None => (length, true),
            }
        }
        bytes => (1, bytes[0] == b'\n' || !bytes[0].is_ascii_whitespace()),
    }
}

fn all_tokens(text: &str) -> Vec<Token<'_>> {
    let (mut rest, mut line, mut tokens) = (text.trim_start_matches('\u{feff}'), 1, Vec::new());
    while !rest.is_empty() {
        let (length, is_token) = next_piece(rest);
        let (text, after) = rest.split_at(length);
        if is_token {
            tokens.push(Token { text, line });
        }
        line += text.matches('\n').count() as u32;
        rest = after;
    }
    tokens
}

/// How many more brackets it opens than it closes.
pub fn opened(tokens: &[Token<'_>]) -> i64 {
    let step = |token: &Token<'_>| match token.text {
        "(" | "{" => 1,
        ")" | "}" => -1,
        _ => 0,
    };
    tokens.iter().map(step).sum()
}

fn definition<'a>(name: Token<'a>, rest: &[Token<'a>]) -> Definition<'a> {
    let touches_name = |next: &Token<'_>| name.text.as_bytes().as_ptr_range().end == next.text.as_ptr();
    let takes_arguments = rest.first().is_some_and(|next| next.text == "(" && touches_name(next));
    let parameters = rest.iter().position(|token| token.text == ")").filter(|_| takes_arguments);
    Definition {
        name: name.text,
        takes_arguments,
        body: rest[parameters.map_or(0, |end| end + 1)..].to_vec(),
    }
}

/// An `#if` that has not ended yet.
struct Conditional {
    /// Where its latest branch begins in the code.
    start: usize,
    drops_branch: bool,
    has_open_branch: bool,
}

impl Conditional {
    /// Which branch was compiled is unknown, so all are kept. But after one that leaves a bracket open, the others
    /// would open it again.
    fn end_branch(&mut self, code: &mut Vec<Token<'_>>) {
        if self.drops_branch {
            code.truncate(self.start);
        }
        self.has_open_branch |= opened(&code[self.start..]) != 0;
        (self.start, self.drops_branch) = (code.len(), self.has_open_branch);
    }
}

impl<'a> Lexed<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut lexed, mut conditionals) = (Self::default(), Vec::<Conditional>::new());
        for line in all_tokens(text).split(|token| token.text == "\n") {
            let [Token { text: "#", .. }, directive, rest @ ..] = line else {
                lexed.code.extend(line);
                continue;
            };
            match (directive.text, rest) {
                ("define", [name, rest @ ..]) => lexed.definitions.push(definition(*name, rest)),
                ("if" | "ifdef" | "ifndef", _) => conditionals.push(Conditional {
                    start: lexed.code.len(),
                    drops_branch: matches!(rest, [Token { text: "0", .. }]),
                    has_open_branch: false,
                }),
                ("else" | "elif" | "elifdef" | "elifndef" | "endif", _) => {
                    let Some(mut innermost) = conditionals.pop() else { continue };
                    innermost.end_branch(&mut lexed.code);
                    conditionals.extend((directive.text != "endif").then_some(innermost));
                }
                _ => {}
            }
        }
        lexed
    }
}

pub fn quoted_includes(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let directive = line.trim_start_matches('\u{feff}').trim_start().strip_prefix('#')?;
        let name = directive.trim_start().strip_prefix("include")?.trim_start().strip_prefix('"')?;
        Some(name.split_once('"')?.0)
    })
}
