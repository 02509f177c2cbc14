//! `#version` and `#extension`, which choose the language.

use nir_core::{Position, Stage};

use super::Preprocessor;
use super::lexer::{Kind, Token};
use crate::error::{Error, Result, bail, ensure};
use crate::extension::Extensions;
use crate::language::Language;
use crate::{Api, Options};

const DESKTOP_VERSIONS: [u16; 13] = [
    110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460,
];
const ES_VERSIONS: [u16; 4] = [100, 300, 310, 320];

fn language(
    stage: Stage,
    version: u16,
    es: bool,
    compatibility_profile: bool,
    api: Api,
) -> Language {
    let inherited = version < 140 || (version == 140 && api == Api::Compatibility);
    // Rectangle textures are older than `#extension`, and so are on from the start.
    let mut extensions = Extensions::empty();
    extensions.set(Extensions::TEXTURE_RECTANGLE, !es);
    extensions.set(Extensions::VULKAN, api == Api::Vulkan);
    Language {
        stage,
        version,
        es,
        compatibility: !es && (inherited || compatibility_profile),
        extensions,
    }
}

/// The language of a shader without `#version`.
pub(super) fn default_language(stage: Stage, options: &Options) -> Language {
    let version = options
        .default_version
        .unwrap_or(if options.api == Api::Es { 100 } else { 110 });
    language(
        stage,
        version,
        ES_VERSIONS.contains(&version),
        false,
        options.api,
    )
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn version(&mut self, at: Position, operands: &[Token]) -> Result<()> {
        ensure!(
            !self.started,
            at,
            "`#version` must come before everything but comments"
        );
        let (number, profile) = match operands {
            [number] => (number, None),
            [number, profile] => (number, Some(profile)),
            _ => bail!(at, "`#version` takes a number and perhaps a profile"),
        };
        let version = number.text.parse().unwrap_or(0);
        let es = ES_VERSIONS.contains(&version);
        ensure!(
            es || DESKTOP_VERSIONS.contains(&version),
            number.at,
            "version {number} is not supported; GLSL 110 to 460 and GLSL ES 100 to 320 are"
        );
        let fits = match profile.map(|profile| profile.text) {
            None => !es || version == 100,
            Some("es") => es && version != 100,
            Some("core" | "compatibility") => !es && version >= 150,
            Some(_) => false,
        };
        match profile {
            Some(profile) => ensure!(
                fits,
                profile.at,
                "version {version} has no profile {profile}"
            ),
            None => ensure!(
                fits,
                number.at,
                "version {version} must be followed by `es`"
            ),
        }
        let compatibility = profile.is_some_and(|profile| profile.text == "compatibility");
        let api = self.options.api;
        ensure!(
            es || api != Api::Es,
            number.at,
            "an OpenGL ES context takes only GLSL ES"
        );
        ensure!(
            !compatibility || api != Api::Core,
            at,
            "a core context does not take the compatibility profile"
        );
        ensure!(
            api != Api::Vulkan || (version >= if es { 310 } else { 140 } && !compatibility),
            number.at,
            "Vulkan takes GLSL from 1.40 on and GLSL ES from 3.10 on, without the compatibility profile"
        );
        self.language = language(self.language.stage, version, es, compatibility, api);
        Ok(())
    }

    pub(super) fn extension(&mut self, at: Position, operands: &[Token]) -> Result<()> {
        let [
            name @ Token {
                kind: Kind::Name, ..
            },
            Token { text: ":", .. },
            behavior,
        ] = operands
        else {
            bail!(at, "expected `#extension NAME : BEHAVIOR`");
        };
        ensure!(
            self.output.is_empty() || self.language.is_vulkan(),
            at,
            "`#extension` must come before the first declaration"
        );
        let known = matches!(behavior.text, "require" | "enable" | "warn" | "disable");
        ensure!(
            known,
            behavior.at,
            "expected `require`, `enable`, `warn` or `disable`, found {behavior}"
        );

        let chosen = if name.text == "all" {
            ensure!(
                matches!(behavior.text, "warn" | "disable"),
                behavior.at,
                "cannot {} all extensions",
                behavior.text
            );
            Some(Extensions::available(&self.language))
        } else {
            Extensions::find(name.text, &self.language)
        };
        let Some(chosen) = chosen else {
            let error = Error::new(
                name.at,
                format!(
                    "the extension {name} is not supported in {}",
                    self.language.name()
                ),
            );
            if behavior.text == "require" {
                return Err(error);
            }
            self.warnings.push(error);
            return Ok(());
        };
        let chosen = chosen.with_implied(&self.language);
        self.language.compatibility |= chosen == Extensions::COMPATIBILITY
            && behavior.text != "disable"
            && self.options.api == Api::Compatibility;
        self.language
            .extensions
            .set(chosen, behavior.text != "disable");
        Ok(())
    }
}
