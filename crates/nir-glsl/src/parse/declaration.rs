//! Parses declarations.

use super::syntax::*;
use super::{Parser, feature_of};
use crate::error::{Nesting, Result, ensure};
use crate::preprocess::Kind;

fn is_qualifier(keyword: &str) -> bool {
    matches!(
        keyword,
        "const"
            | "in"
            | "out"
            | "inout"
            | "attribute"
            | "varying"
            | "uniform"
            | "buffer"
            | "shared"
            | "centroid"
            | "sample"
            | "patch"
            | "flat"
            | "smooth"
            | "noperspective"
            | "invariant"
            | "precise"
            | "lowp"
            | "mediump"
            | "highp"
            | "coherent"
            | "volatile"
            | "restrict"
            | "readonly"
            | "writeonly"
            | "layout"
            | "subroutine"
            | "devicecoherent"
            | "queuefamilycoherent"
            | "workgroupcoherent"
            | "subgroupcoherent"
            | "nonprivate"
    )
}

impl<'a> Parser<'a, '_> {
    /// Whether a declaration comes next: a qualifier, or a type and then a name.
    pub(super) fn at_declaration(&self) -> bool {
        let kind = self.peek().kind;
        if !matches!(kind, Kind::Name | Kind::TypeName) {
            return is_qualifier(self.symbol()) || matches!(self.symbol(), "struct" | "precision");
        }
        let mut depth = 0;
        for token in &self.tokens[1..] {
            match token.text {
                "[" => depth += 1,
                "]" if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                next if kind == Kind::TypeName => return next != "(",
                _ => return token.kind == Kind::Name,
            }
        }
        false
    }

    pub(super) fn declaration(&mut self) -> Result<Declaration<'a>> {
        let declaration = if self.eat("precision") {
            if !matches!(self.symbol(), "lowp" | "mediump" | "highp") {
                return Err(self.unexpected("`lowp`, `mediump` or `highp`"));
            }
            Declaration::Precision(self.advance(), self.type_specifier()?)
        } else {
            self.qualified_declaration()?
        };
        if !matches!(
            declaration,
            Declaration::Function(Function { body: Some(_), .. })
        ) {
            self.expect(";")?;
        }
        Ok(declaration)
    }

    fn qualified_declaration(&mut self) -> Result<Declaration<'a>> {
        let qualifiers = self.qualifiers()?;
        if let Some(first) = qualifiers.first() {
            let requalifies = matches!(first.word.text, "invariant" | "precise");
            match (self.peek().kind, self.ahead(1).text) {
                _ if self.symbol() == ";" => return Ok(Declaration::Defaults(qualifiers)),
                (Kind::Name, "{") => return self.block(qualifiers).map(Declaration::Block),
                (Kind::Name, ";") if qualifiers.iter().any(|own| own.word.text == "buffer") => {
                    return Ok(Declaration::Block(Block {
                        qualifiers,
                        name: self.advance(),
                        members: &[],
                        instance: None,
                    }));
                }
                (Kind::Name, ";" | ",") if requalifies => {
                    return Ok(Declaration::Requalify(
                        qualifiers,
                        self.separated(Self::name)?,
                    ));
                }
                _ => {}
            }
        }
        let ty = self.type_specifier()?;
        if self.peek().kind == Kind::Name && self.ahead(1).text == "(" {
            return self.function(qualifiers, ty).map(Declaration::Function);
        }
        let declarators = if self.symbol() == ";" {
            &[]
        } else {
            self.separated(Self::initialized_declarator)?
        };
        Ok(Declaration::Variables(Variables {
            qualifiers,
            ty,
            declarators,
        }))
    }

    pub(super) fn qualifiers(&mut self) -> Result<&'a [Qualifier<'a>]> {
        let mut qualifiers = Vec::new();
        while is_qualifier(self.symbol()) {
            let word = self.advance();
            let mut items: &[_] = &[];
            if word.text == "layout" || (word.text == "subroutine" && self.symbol() == "(") {
                self.expect("(")?;
                items = self.separated(Self::qualifier_item)?;
                self.expect(")")?;
            }
            qualifiers.push(Qualifier { word, items });
        }
        Ok(self.arena.alloc_slice_copy(&qualifiers))
    }

    fn qualifier_item(&mut self) -> Result<(Word<'a>, Option<Expression<'a>>)> {
        let name = if self.symbol() == "shared" {
            self.advance()
        } else {
            self.name()?
        };
        Ok((
            name,
            if self.eat("=") {
                Some(self.conditional()?)
            } else {
                None
            },
        ))
    }

    pub(super) fn type_specifier(&mut self) -> Result<TypeSpecifier<'a>> {
        let token = self.peek();
        let (name, members) = match token.kind {
            _ if self.eat("struct") => {
                let name = if self.symbol() == "{" {
                    Word {
                        text: "",
                        at: token.at,
                    }
                } else {
                    self.name()?
                };
                (name, Some(self.nested(token.at, Self::members)?))
            }
            Kind::Name | Kind::TypeName => (self.advance(), None),
            _ => return Err(self.unexpected("a type")),
        };
        // A keyword of a later version reads as the name of a type, and deserves a better message.
        let misread = token.kind == Kind::Name
            && (self.peek().kind != Kind::Name || self.ahead(1).text == "{");
        if misread
            && !matches!(self.symbol(), "[" | ")" | "," | ";")
            && let Some(feature) = feature_of(name.text)
        {
            self.language.require(feature, name.at, name)?;
        }
        Ok(TypeSpecifier {
            name,
            members,
            dimensions: self.dimensions()?,
        })
    }

    fn members(&mut self) -> Result<&'a [Variables<'a>]> {
        let at = self.peek().at;
        self.expect("{")?;
        let members = self.until_brace(|this| {
            let (qualifiers, ty) = (this.qualifiers()?, this.type_specifier()?);
            let declarators = this.separated(Self::declarator)?;
            this.expect(";")?;
            Ok(Variables {
                qualifiers,
                ty,
                declarators,
            })
        })?;
        ensure!(!members.is_empty(), at, "a struct or block needs a member");
        Ok(members)
    }

    fn dimensions(&mut self) -> Result<Dimensions<'a>> {
        let mut sizes = Vec::new();
        while self.eat("[") {
            sizes.push(if self.symbol() == "]" {
                None
            } else {
                Some(self.conditional()?)
            });
            self.expect("]")?;
        }
        Ok(self.arena.alloc_slice_copy(&sizes))
    }

    fn declarator(&mut self) -> Result<Declarator<'a>> {
        Ok(Declarator {
            name: self.name()?,
            dimensions: self.dimensions()?,
            initializer: None,
        })
    }

    pub(super) fn initialized_declarator(&mut self) -> Result<Declarator<'a>> {
        let mut declarator = self.declarator()?;
        if self.eat("=") {
            declarator.initializer = Some(self.initializer()?);
        }
        Ok(declarator)
    }

    fn block(&mut self, qualifiers: &'a [Qualifier<'a>]) -> Result<Block<'a>> {
        let (name, members) = (self.advance(), self.members()?);
        let instance = if self.symbol() == ";" {
            None
        } else {
            Some(self.declarator()?)
        };
        Ok(Block {
            qualifiers,
            name,
            members,
            instance,
        })
    }

    fn parameter(&mut self) -> Result<Variables<'a>> {
        let (qualifiers, ty) = (self.qualifiers()?, self.type_specifier()?);
        let declarators = match self.symbol() {
            "," | ")" => &[],
            _ => std::slice::from_ref(self.arena.alloc(self.declarator()?)),
        };
        Ok(Variables {
            qualifiers,
            ty,
            declarators,
        })
    }

    fn function(
        &mut self,
        qualifiers: &'a [Qualifier<'a>],
        result: TypeSpecifier<'a>,
    ) -> Result<Function<'a>> {
        let name = self.advance();
        self.expect("(")?;
        let mut parameters: &[_] = &[];
        if !self.eat_empty_list() {
            parameters = self.separated(Self::parameter)?;
            self.expect(")")?;
        }
        let body = if self.eat("{") {
            Some(self.until_brace(Self::statement)?)
        } else {
            None
        };
        Ok(Function {
            qualifiers,
            result,
            name,
            parameters,
            body,
        })
    }
}
