//! The parser: tokens in, syntax tree out. It needs no symbol table.

mod declaration;
mod expression;
mod keywords;
mod statement;
pub(crate) mod syntax;

use bumpalo::Bump;

use crate::error::{Error, Nesting, Result, ensure};
use crate::language::{Language, since};
use crate::preprocess::{Kind, Token};
pub(crate) use keywords::feature_of;
use syntax::{Declaration, Word};

struct Parser<'a, 't> {
    arena: &'a Bump,
    language: Language,
    /// What is left. It always ends with [`Kind::End`].
    tokens: &'t [Token<'a>],
    depth: usize,
}

impl Nesting for Parser<'_, '_> {
    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }
}

pub(crate) fn parse<'a>(
    mut tokens: Vec<Token<'a>>,
    language: Language,
    arena: &'a Bump,
) -> Result<Vec<Declaration<'a>>> {
    for token in tokens.iter_mut().filter(|token| token.kind == Kind::Name) {
        ensure!(
            !language.has(since(0, 300)) || token.text.len() <= 1024,
            token.at,
            "a name passes GLSL ES's limit of 1024 characters"
        );
        token.kind = keywords::classify(token.text, &language);
    }
    drop_hints(&mut tokens, &language);
    let mut parser = Parser {
        arena,
        language,
        tokens: &tokens,
        depth: 0,
    };
    let mut declarations = Vec::new();
    while parser.peek().kind != Kind::End {
        // Only GLSL 4.60 has stray semicolons in its grammar, but all compilers take them.
        if !parser.eat(";") {
            declarations.push(parser.declaration()?);
        }
    }
    Ok(declarations)
}

/// Removes `nonuniformEXT` and attributes such as `[[unroll]]`. Neither can change a result here: any
/// index may differ between lanes, and lanes always reconverge as early as they can.
fn drop_hints(tokens: &mut Vec<Token>, language: &Language) {
    use crate::extension::Extensions as X;
    let has_attributes = language
        .extensions
        .intersects(X::FLOW_ATTRIBUTES | X::UNIFORM_CONTROL_FLOW | X::MAXIMAL_RECONVERGENCE);
    if !has_attributes && !language.extensions.contains(X::NONUNIFORM) {
        return;
    }
    let are =
        |pair: &[Token], text| pair.len() >= 2 && pair[0].text == text && pair[1].text == text;
    let (mut kept, mut rest) = (Vec::with_capacity(tokens.len()), &tokens[..]);
    while let [token, after @ ..] = rest {
        if has_attributes && are(rest, "[") {
            match rest.windows(2).position(|pair| are(pair, "]")) {
                Some(end) => rest = &rest[end + 2..],
                // The parser refuses the brackets.
                None => kept.extend(std::mem::take(&mut rest)),
            }
            continue;
        }
        kept.extend(
            (token.kind != Kind::Keyword || token.text != "nonuniformEXT").then_some(*token),
        );
        rest = after;
    }
    *tokens = kept;
}

/// The value of a decimal, octal or hexadecimal number without a suffix.
pub(crate) fn integer_value(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', ..] => u64::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}

impl<'a, 't> Parser<'a, 't> {
    fn peek(&self) -> &'t Token<'a> {
        &self.tokens[0]
    }

    fn ahead(&self, distance: usize) -> &'t Token<'a> {
        &self.tokens[distance.min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Word<'a> {
        let Token { text, at, kind, .. } = *self.peek();
        if kind != Kind::End {
            self.tokens = &self.tokens[1..];
        }
        Word { text, at }
    }

    /// The next token's text, unless it is a word that only other versions make a keyword.
    fn symbol(&self) -> &'a str {
        let token = self.peek();
        if matches!(token.kind, Kind::Symbol | Kind::Keyword) {
            token.text
        } else {
            ""
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.symbol() == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{text}`")))
        }
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = self.peek();
        let message = match found.kind {
            Kind::Reserved => format!("{found} is a reserved word in {}", self.language.name()),
            _ => format!("expected {wanted}, found {found}"),
        };
        Error::new(found.at, message)
    }

    fn name(&mut self) -> Result<Word<'a>> {
        if self.peek().kind == Kind::Name {
            Ok(self.advance())
        } else {
            Err(self.unexpected("a name"))
        }
    }

    /// One or more items between commas.
    fn separated<T: Copy>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        let mut items = smallvec::SmallVec::<[T; 4]>::new();
        loop {
            items.push(item(self)?);
            if !self.eat(",") {
                return Ok(self.arena.alloc_slice_copy(&items));
            }
        }
    }

    /// Items up to and including a closing brace.
    fn until_brace<T: Copy>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        let mut items = Vec::new();
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return Err(self.unexpected("`}`"));
            }
            items.push(item(self)?);
        }
        Ok(self.arena.alloc_slice_copy(&items))
    }

    /// Reads `)` or `void)`, if the list is empty.
    fn eat_empty_list(&mut self) -> bool {
        if self.peek().text == "void" && self.ahead(1).text == ")" {
            self.advance();
        }
        self.eat(")")
    }
}
