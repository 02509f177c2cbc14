//! Defines macros and expands them.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;
use nir_core::limits::MAX_INSTRUCTIONS;
use nir_core::{Position, Stage};

use super::Preprocessor;
use super::lexer::{Kind, Token, check_length, scan};
use crate::error::{Error, Nesting, Result, bail, ensure};
use crate::extension::Extensions;

/// How many tokens all expansions together may move. Arguments are moved more than once.
const MAX_WORK: usize = 4 * MAX_INSTRUCTIONS;

pub(super) struct Macro<'a> {
    /// `None` for a macro that is used without parentheses.
    parameters: Option<Vec<&'a str>>,
    /// Each token, and the parameter that it names.
    body: Vec<(Token<'a>, Option<usize>)>,
    expanding: Cell<bool>,
}

impl Macro<'_> {
    fn is_same(&self, other: &Self) -> bool {
        let mut pairs = self.body.iter().zip(&other.body).enumerate();
        self.parameters == other.parameters
            && self.body.len() == other.body.len()
            && pairs.all(|(index, ((a, _), (b, _)))| {
                a.text == b.text && (index == 0 || a.spaced == b.spaced)
            })
    }
}

/// The tokens that are still to be scanned: those of unfinished expansions, then the input's.
struct Stream<'a, 'i> {
    expansions: Vec<(Rc<Macro<'a>>, std::vec::IntoIter<Token<'a>>)>,
    input: std::slice::Iter<'i, Token<'a>>,
}

impl<'a> Stream<'a, '_> {
    fn peek(&mut self) -> Option<Token<'a>> {
        while let Some((finished, _)) = self.expansions.pop_if(|(_, rest)| rest.len() == 0) {
            finished.expanding.set(false);
        }
        let rest = self
            .expansions
            .last()
            .map_or(self.input.as_slice(), |(_, rest)| rest.as_slice());
        rest.first().copied()
    }

    fn next(&mut self) -> Option<Token<'a>> {
        self.peek();
        match self.expansions.last_mut() {
            Some((_, rest)) => rest.next(),
            None => self.input.next().copied(),
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.text == text) && self.next().is_some()
    }
}

/// Whether `defined` is an operator.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Text,
    Condition,
}

/// Reads `a, b)`, and gives the names and what follows.
fn parameter_list<'a, 't>(
    at: Position,
    tokens: &'t [Token<'a>],
) -> Result<(Vec<&'a str>, &'t [Token<'a>])> {
    let Some(close) = tokens.iter().position(|token| token.text == ")") else {
        bail!(at, "the macro's parameter list never ends");
    };
    let mut names = Vec::new();
    for parameter in tokens[..close]
        .split(|token| token.text == ",")
        .filter(|_| close > 0)
    {
        match parameter {
            [name] if name.kind == Kind::Name => names.push(name.text),
            _ => bail!(at, "a macro's parameters are names between commas"),
        }
    }
    Ok((names, &tokens[close + 1..]))
}

impl<'a> Preprocessor<'a, '_> {
    fn predefined(&self, token: &Token) -> Option<i64> {
        let language = &self.language;
        let has_profiles = !language.es && language.version >= 150;
        let present = match token.text {
            "VULKAN" if language.is_vulkan() => return Some(100),
            name if !name.starts_with("GL_") && !name.starts_with("__") => false,
            "__LINE__" => return Some(i64::from(token.at.line) + self.line_shift),
            "__FILE__" => return Some(self.file_number),
            "__VERSION__" => return Some(language.version.into()),
            "GL_ES" => language.es,
            "GL_es_profile" => language.es && language.version >= 300,
            "GL_core_profile" => has_profiles,
            "GL_compatibility_profile" => has_profiles && language.compatibility,
            "GL_FRAGMENT_PRECISION_HIGH" => {
                language.es || (language.version >= 130 && language.stage != Stage::Compute)
            }
            name => Extensions::find(name, language).is_some(),
        };
        present.then_some(1)
    }

    pub(super) fn is_defined(&self, name: &Token) -> bool {
        self.macros.contains_key(name.text) || self.predefined(name).is_some()
    }

    pub(super) fn define(&mut self, name: Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        let reserved = name.text.starts_with("GL_")
            || name.text == "defined"
            || self.predefined(&name).is_some();
        ensure!(!reserved, name.at, "the macro name {name} is reserved");
        let (parameters, body) = match rest {
            [open, rest @ ..] if open.text == "(" && !open.spaced => {
                let (names, body) = parameter_list(open.at, rest)?;
                (Some(names), body)
            }
            _ => (None, rest),
        };
        let mut indices = HashMap::new();
        for (index, &parameter) in parameters.iter().flatten().enumerate() {
            ensure!(
                indices.insert(parameter, index).is_none(),
                name.at,
                "two parameters are named `{parameter}`"
            );
        }
        if let Some(paste) = body
            .first()
            .into_iter()
            .chain(body.last())
            .find(|token| token.text == "##")
        {
            bail!(paste.at, "`##` needs a token on each side");
        }
        if let Some(hash) = body.iter().find(|token| token.text == "#") {
            bail!(hash.at, "GLSL has no strings, and so no operator `#`");
        }
        let body = body
            .iter()
            .map(|token| (*token, indices.get(token.text).copied()))
            .collect();
        let new = Rc::new(Macro {
            parameters,
            body,
            expanding: Cell::new(false),
        });
        let old = self.macros.insert(name.text, new.clone());
        ensure!(
            old.is_none_or(|old| old.is_same(&new)),
            name.at,
            "the macro {name} is already defined differently"
        );
        Ok(())
    }

    pub(super) fn undefine(&mut self, name: Token<'a>) -> Result<()> {
        if self.predefined(&name).is_some() || name.text.starts_with("GL_") {
            let error = Error::new(
                name.at,
                format!("the macro {name} is predefined, and stays"),
            );
            if self.language.es || name.text.starts_with("__") {
                return Err(error);
            }
            self.warnings.push(error);
        }
        self.macros.remove(name.text);
        Ok(())
    }

    fn spend(&mut self, tokens: usize, at: Position) -> Result<()> {
        self.work += tokens;
        ensure!(
            self.work <= MAX_WORK,
            at,
            "macro expansion passes the limit of {MAX_INSTRUCTIONS} tokens"
        );
        Ok(())
    }

    fn number(&self, value: i64, token: Token<'a>) -> Token<'a> {
        Token {
            kind: Kind::Number,
            text: self.arena.alloc_str(&value.to_string()),
            ..token
        }
    }

    /// Appends the full expansion of `input` to `output`.
    pub(super) fn expand(
        &mut self,
        input: &[Token<'a>],
        context: Context,
        output: &mut Vec<Token<'a>>,
    ) -> Result<()> {
        let mut stream = Stream {
            expansions: Vec::new(),
            input: input.iter(),
        };
        while let Some(mut token) = stream.next() {
            ensure!(
                output.len() < MAX_INSTRUCTIONS,
                token.at,
                "the shader passes the limit of {MAX_INSTRUCTIONS} tokens"
            );
            if token.kind != Kind::Name || token.painted {
                output.push(token);
                continue;
            }
            match self.macros.get(token.text).cloned() {
                Some(found) if found.expanding.get() => token.painted = true,
                Some(found) if found.parameters.is_none() || stream.eat("(") => {
                    let arguments = self.arguments(&found, token, &mut stream)?;
                    let replacement = self.substitute(&found, token.at, &arguments, context)?;
                    found.expanding.set(true);
                    stream.expansions.push((found, replacement.into_iter()));
                    continue;
                }
                None if context == Context::Condition && token.text == "defined" => {
                    token = self.defined(token, &mut stream)?
                }
                _ => {
                    token = self
                        .predefined(&token)
                        .map_or(token, |value| self.number(value, token))
                }
            }
            output.push(token);
        }
        Ok(())
    }

    fn defined(&self, operator: Token<'a>, stream: &mut Stream<'a, '_>) -> Result<Token<'a>> {
        let parenthesized = stream.eat("(");
        match stream.next() {
            Some(name) if name.kind == Kind::Name && (!parenthesized || stream.eat(")")) => {
                Ok(self.number(self.is_defined(&name).into(), operator))
            }
            _ => bail!(operator.at, "`defined` takes one macro name"),
        }
    }

    /// Reads the arguments that follow the opening parenthesis.
    fn arguments(
        &mut self,
        called: &Macro,
        name: Token,
        stream: &mut Stream<'a, '_>,
    ) -> Result<Vec<Vec<Token<'a>>>> {
        let Some(parameters) = &called.parameters else {
            return Ok(Vec::new());
        };
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let Some(mut token) = stream.next() else {
                bail!(name.at, "the arguments of the macro {name} never end")
            };
            self.spend(1, name.at)?;
            match token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                text => {
                    token.painted |= self
                        .macros
                        .get(text)
                        .is_some_and(|found| found.expanding.get())
                }
            }
            argument.push(token);
        }
        if !(parameters.is_empty() && arguments.is_empty() && argument.is_empty()) {
            arguments.push(argument);
        }
        let (wanted, given) = (parameters.len(), arguments.len());
        ensure!(
            wanted == given,
            name.at,
            "the macro {name} takes {wanted} arguments, not {given}"
        );
        Ok(arguments)
    }

    /// The macro's body with its arguments put in and its `##` done.
    fn substitute(
        &mut self,
        called: &Macro<'a>,
        at: Position,
        arguments: &[Vec<Token<'a>>],
        context: Context,
    ) -> Result<Vec<Token<'a>>> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut output = Vec::with_capacity(called.body.len());
        let is_paste = |index: usize| {
            called
                .body
                .get(index)
                .is_some_and(|(token, _)| token.text == "##")
        };
        // Where the operands of the present chain of `##` begin; an empty one pastes nothing.
        let mut chain_start = 0;
        for (index, &(token, parameter)) in called.body.iter().enumerate() {
            if is_paste(index) {
                continue;
            }
            let after_paste = index > 0 && is_paste(index - 1);
            let own = [Token { at, ..token }];
            let mut piece = match parameter {
                None => &own[..],
                Some(parameter) if after_paste || is_paste(index + 1) => &arguments[parameter],
                Some(parameter) => match &mut expanded[parameter] {
                    Some(tokens) => tokens,
                    slot => {
                        let tokens = slot.insert(Vec::new());
                        self.nested(at, |this| {
                            this.expand(&arguments[parameter], context, tokens)
                        })?;
                        tokens
                    }
                },
            };
            // A long name counts as several tokens.
            self.spend(
                piece
                    .iter()
                    .fold(1, |sum, token| sum + 1 + token.text.len() / 32),
                at,
            )?;
            if !after_paste {
                chain_start = output.len();
            } else if let ([.., left], [right, rest @ ..]) = (&mut output[chain_start..], piece) {
                *left = self.paste(left, right)?;
                piece = rest;
            }
            output.extend_from_slice(piece);
        }
        Ok(output)
    }

    fn paste(&mut self, left: &Token<'a>, right: &Token) -> Result<Token<'a>> {
        self.spend(left.text.len() + right.text.len(), left.at)?;
        let text = self.arena.alloc_str(&[left.text, right.text].concat());
        let (kind, length) = scan(text);
        check_length(length, left.at)?;
        ensure!(
            length == text.len(),
            left.at,
            "pasting {left} and {right} does not give one token"
        );
        Ok(Token {
            kind,
            text,
            painted: false,
            ..*left
        })
    }
}
