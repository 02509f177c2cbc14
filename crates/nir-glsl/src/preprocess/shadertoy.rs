//! Completes a shader that has Shadertoy's `mainImage` in place of `main`.

use super::{Preprocessor, Token};
use crate::error::Result;

/// The type, the name and the array size of each uniform that Shadertoy declares.
const UNIFORMS: [(&str, &str, &str); 15] = [
    ("vec3", "iResolution", ""),
    ("float", "iTime", ""),
    ("float", "iGlobalTime", ""),
    ("float", "iTimeDelta", ""),
    ("float", "iFrameRate", ""),
    ("int", "iFrame", ""),
    ("float", "iChannelTime", "[4]"),
    ("vec3", "iChannelResolution", "[4]"),
    ("vec4", "iMouse", ""),
    ("vec4", "iDate", ""),
    ("float", "iSampleRate", ""),
    ("sampler2D", "iChannel0", ""),
    ("sampler2D", "iChannel1", ""),
    ("sampler2D", "iChannel2", ""),
    ("sampler2D", "iChannel3", ""),
];

/// Whether the tokens use a name that no uniform, constant or global variable of theirs has.
fn is_undeclared(tokens: &[Token], name: &str) -> bool {
    let Some(first) = tokens.iter().position(|token| token.text == name) else {
        return false;
    };
    let before = &tokens[..first];
    let count = |texts: [&str; 2]| {
        before
            .iter()
            .filter(|own| texts.contains(&own.text))
            .count()
    };
    let is_global = count(["{", "("]) == count(["}", ")"]);
    let follows_type = before
        .last()
        .is_some_and(|own| own.kind == super::Kind::Name);
    let mut statement = before.iter().rev().take_while(|own| own.text != ";");
    !((is_global && follows_type) || statement.any(|own| own.text == "uniform"))
}

impl Preprocessor<'_, '_> {
    /// What is added takes the position of `mainImage`, so that errors point into the user's file.
    pub(super) fn complete_shadertoy(&mut self) -> Result<()> {
        let function = |name| {
            let mut triples = self.output.windows(3);
            triples.rfind(|own| own.iter().map(|token| token.text).eq(["void", name, "("]))
        };
        let (None, Some([_, Token { at, .. }, _])) = (function("main"), function("mainImage"))
        else {
            return Ok(());
        };
        let (at, mut before) = (*at, String::new());
        if self.language.es {
            before += "precision highp float; precision highp int; precision highp sampler2D;";
        }
        for (ty, name, size) in UNIFORMS {
            if is_undeclared(&self.output, name) {
                before += &format!(" uniform {ty} {name}{size};");
            }
        }
        let (declaration, output) = match self.language.version {
            ..130 => ("", "gl_FragColor"),
            _ => ("out vec4 shadertoyColor;", "shadertoyColor"),
        };
        // Shadertoy shows no alpha.
        let after = format!(
            "{declaration} void main() {{ vec4 color = vec4(0.0); mainImage(color, gl_FragCoord.xy); \
             {output} = vec4(color.rgb, 1.0); }}"
        );
        let (before, after) = (self.tokens_of(&before, at)?, self.tokens_of(&after, at)?);
        self.output.splice(..0, before);
        self.output.extend(after);
        Ok(())
    }
}
