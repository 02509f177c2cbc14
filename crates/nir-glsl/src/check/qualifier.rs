//! Reads a declaration's list of qualifiers.

use nir_core::limits::gl::MAX_VERTEX_STREAMS;
use nir_core::{Interpolation, Position, Precision, Qualifiers};
use smallvec::SmallVec;

use super::Checker;
use crate::error::{Result, bail, ensure};
use crate::language::feature;
use crate::parse::syntax::{Qualifier, Word};

bitflags::bitflags! {
    /// The kinds of qualifier.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Class: u64 {
        const CONST = 1;
        const STORAGE = 1 << 1;
        const AUXILIARY = 1 << 2;
        const INTERPOLATION = 1 << 3;
        const INVARIANT = 1 << 4;
        const PRECISE = 1 << 5;
        const PRECISION = 1 << 6;
        const MEMORY = 1 << 7;
        const SUBROUTINE = 1 << 8;
        const LOCATION = 1 << 9;
        const COMPONENT = 1 << 10;
        const INDEX = 1 << 11;
        const BINDING = 1 << 12;
        const OFFSET = 1 << 13;
        const ALIGN = 1 << 14;
        const PACKING = 1 << 15;
        const MATRIX_ORDER = 1 << 16;
        const FORMAT = 1 << 17;
        const LOCAL_SIZE = 1 << 18;
        const FRAG_COORD = 1 << 19;
        const DEPTH = 1 << 20;
        const EARLY_TESTS = 1 << 21;
        /// The keyword `layout` itself, which is allowed wherever its items are.
        const LAYOUT = 1 << 22;
        const FEEDBACK = 1 << 23;
        const PUSH_CONSTANT = 1 << 24;
        const CONSTANT_ID = 1 << 25;
        const REFERENCE = 1 << 26;
        const BLEND = 1 << 27;
        /// `noncoherent`, which allows what nirsim never does.
        const FETCH = 1 << 28;
        const PATCH = 1 << 32;
        const PRIMITIVE = 1 << 33;
        /// The spacing, the vertex order and `point_mode`.
        const TESSELLATION = 1 << 34;
        const VERTICES = 1 << 35;
        const MAX_VERTICES = 1 << 36;
        const INVOCATIONS = 1 << 37;
        const STREAM = 1 << 38;
    }
}

/// All that a list of qualifiers says.
#[derive(Clone, Default)]
pub(super) struct Declared<'a> {
    pub words: SmallVec<[(Class, Word<'a>); 4]>,
    /// The storage keyword other than `const`, or nothing.
    pub storage: &'a str,
    /// What the IR's variable records.
    pub facts: Qualifiers,
    pub row_major: Option<bool>,
    pub align: Option<u32>,
    pub local_size: [Option<u32>; 3],
    pub frag_coord: [bool; 2],
    pub primitives: nir_core::PrimitiveLayout,
    pub stream: Option<u32>,
    pub blend_support: Vec<nir_core::AdvancedBlend>,
    pub local_size_ids: [Option<u32>; 3],
    pub constant_id: Option<u32>,
    pub reference_align: Option<u32>,
    pub subroutine_types: Vec<Word<'a>>,
}

impl<'a> Declared<'a> {
    pub fn find(&self, classes: Class) -> Option<Word<'a>> {
        self.words
            .iter()
            .find(|(class, _)| classes.intersects(*class))
            .map(|&(_, word)| word)
    }

    pub fn has(&self, classes: Class) -> bool {
        self.find(classes).is_some()
    }

    pub fn forbid(&self, classes: Class, place: impl std::fmt::Display) -> Result<()> {
        match self.find(classes) {
            Some(word) => bail!(word.at, "{word} is not allowed on {place}"),
            None => Ok(()),
        }
    }

    pub fn allow_only(&self, classes: Class, place: impl std::fmt::Display) -> Result<()> {
        self.forbid(!(classes | Class::LAYOUT), place)
    }

    /// Where a qualifier stands, or else `otherwise`.
    pub fn position(&self, classes: Class, otherwise: Position) -> Position {
        self.find(classes).map_or(otherwise, |word| word.at)
    }

    fn record(&mut self, word: Word<'a>) -> Class {
        let facts = &mut self.facts;
        let (flag, class) = match word.text {
            "centroid" => (&mut facts.centroid, Class::AUXILIARY),
            "sample" => (&mut facts.sample, Class::AUXILIARY),
            "patch" => (&mut facts.patch, Class::PATCH),
            "invariant" => (&mut facts.invariant, Class::INVARIANT),
            "precise" => (&mut facts.precise, Class::PRECISE),
            "readonly" => (&mut facts.readonly, Class::MEMORY),
            "writeonly" => (&mut facts.writeonly, Class::MEMORY),
            "coherent"
            | "devicecoherent"
            | "queuefamilycoherent"
            | "workgroupcoherent"
            | "subgroupcoherent"
            | "nonprivate" => (&mut facts.coherent, Class::MEMORY),
            "volatile" => (&mut facts.volatile, Class::MEMORY),
            "restrict" => (&mut facts.restrict, Class::MEMORY),
            "const" => return Class::CONST,
            "layout" => return Class::LAYOUT,
            "subroutine" => return Class::SUBROUTINE,
            text if let Some(interpolation) = Interpolation::from_name(text) => {
                facts.interpolation = Some(interpolation);
                return Class::INTERPOLATION;
            }
            text if let Some(precision) = Precision::from_name(text) => {
                facts.precision = Some(precision);
                return Class::PRECISION;
            }
            text => {
                self.storage = text;
                return Class::STORAGE;
            }
        };
        *flag = true;
        class
    }
}

/// The order that older versions demand, for the classes that have a place in it.
fn rank(class: Class) -> Option<usize> {
    const ORDER: [Class; 7] = [
        Class::PRECISE,
        Class::INVARIANT,
        Class::INTERPOLATION,
        Class::AUXILIARY,
        Class::CONST,
        Class::STORAGE,
        Class::PRECISION,
    ];
    ORDER.iter().position(|&ordered| ordered == class)
}

impl<'a> Checker<'a> {
    pub(super) fn qualifiers(&mut self, qualifiers: &[Qualifier<'a>]) -> Result<Declared<'a>> {
        let mut declared = Declared::default();
        let free = self.language.has(feature::FREE_QUALIFIERS) || self.language.is_vulkan();
        for &Qualifier { word, items } in qualifiers {
            let class = declared.record(word);
            let repeats = class == Class::MEMORY || (class == Class::LAYOUT && free);
            if !repeats && let Some(earlier) = declared.find(class) {
                bail!(
                    word.at,
                    "{word} cannot be combined with the earlier {earlier}"
                );
            }
            let misplaced = |&&(earlier, _): &&(Class, Word)| match (rank(earlier), rank(class)) {
                (Some(earlier), Some(own)) => earlier > own,
                (Some(_), None) => {
                    class == Class::LAYOUT
                        && earlier.intersects(Class::STORAGE | Class::AUXILIARY | Class::PRECISION)
                }
                _ => false,
            };
            if !free && let Some((_, earlier)) = declared.words.iter().find(misplaced) {
                bail!(
                    word.at,
                    "{word} must come before {earlier} in {}",
                    self.language.name()
                );
            }
            if !declared.has(class) {
                declared.words.push((class, word));
            }
            match class {
                Class::LAYOUT => self.layout(items, &mut declared)?,
                _ => {
                    for (name, value) in items {
                        ensure!(
                            value.is_none(),
                            name.at,
                            "expected the name of a subroutine type"
                        );
                        declared.subroutine_types.push(*name);
                    }
                }
            }
        }
        if declared.facts.patch {
            declared.forbid(Class::AUXILIARY, "a variable that is `patch`")?;
        }
        if let Some(stream) = declared.stream {
            let (limit, at) = (
                MAX_VERTEX_STREAMS,
                declared.position(Class::STREAM, Position::default()),
            );
            ensure!(stream < limit, at, "`stream` must be below {limit}");
            declared.facts.stream = stream;
        }
        // Desktop GLSL takes precision qualifiers, and gives them no meaning.
        declared.facts.precision.take_if(|_| !self.language.es);
        Ok(declared)
    }
}
