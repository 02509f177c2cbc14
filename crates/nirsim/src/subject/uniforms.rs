//! The commands that set uniforms, from flags or from invented values.

use std::fmt::Write;

use anyhow::{Context, ensure};
use nir_core::{Base, Scalar, Type};
use nir_link::{Member, type_name};

use super::invent::Inventor;
use super::script::Script;

/// The most elements of an invented array that are listed.
const LISTED_ELEMENTS: usize = 4;

/// The most settings of switches that are tried beside the invented one.
const MAX_SWITCH_TRIALS: usize = 4;

/// A `--uniform` flag, and what it sets.
#[derive(Clone)]
pub(super) struct Given<'a> {
    pub name: &'a str,
    pub value: String,
    pub member: &'a Member,
    /// The array element that it starts at.
    first: u32,
}

/// The kind of number that a uniform is set with. A sampler takes the number of a unit.
pub(super) fn base_of(ty: &Type) -> Base {
    match ty {
        Type::Vector(scalar, _) => scalar.base,
        Type::Matrix(_) => Base::Float,
        _ => Base::Int,
    }
}

/// The type as a `uniform` command names it.
fn command_type(ty: &Type) -> Type {
    match ty {
        Type::Vector(scalar, count) if scalar.base == Base::Bool => {
            Type::Vector(Scalar::I32, *count)
        }
        Type::Vector(..) | Type::Matrix(_) => ty.clone(),
        _ => Type::Vector(Scalar::I32, 1),
    }
}

/// The numbers of a value, as a test writes them. A constructor's name, as in `vec2(1, 2)`, is dropped.
pub(super) fn numbers(value: &str, base: Base) -> anyhow::Result<Vec<String>> {
    let value = value.split_once('(').map_or(value, |(_, inside)| inside);
    let words = value.split([',', ' ', ')']).filter(|word| !word.is_empty());
    words.map(|word| number(word, base)).collect()
}

/// A float may be given as its bits, in hexadecimal.
fn number(word: &str, base: Base) -> anyhow::Result<String> {
    let is_bits = word
        .strip_prefix("0x")
        .is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok());
    let (text, kind) = match base {
        _ if is_bits => (Some(word.to_owned()), ""),
        Base::Bool if word == "true" => (Some("1".to_owned()), ""),
        Base::Bool if word == "false" => (Some("0".to_owned()), ""),
        Base::Float => {
            let mut spellings = [word, word.trim_end_matches(['f', 'F'])].into_iter();
            (
                spellings
                    .find(|text| text.parse::<f64>().is_ok())
                    .map(str::to_owned),
                "a number",
            )
        }
        // A test would read a leading zero as octal.
        Base::Uint => {
            let number = word.trim_end_matches(['u', 'U']).parse::<u32>();
            (
                number.ok().map(|number| number.to_string()),
                "an unsigned integer",
            )
        }
        _ => (
            word.parse::<i32>().ok().map(|number| number.to_string()),
            "an integer",
        ),
    };
    text.with_context(|| format!("`{word}` is not {kind}"))
}

impl<'a> Script<'a> {
    /// The label and the settings of a trial for each other way to set the invented switches.
    pub fn switch_trials(&self, switches: &[Vec<driver::Input>]) -> Vec<(String, Vec<Given<'a>>)> {
        let changed = |input: &driver::Input| {
            let mut members = self.resources().uniforms.iter();
            let member = members.find(|member| member.name == input.name)?;
            let invented = self.invented.iter().find(|own| own.name == input.name)?;
            let value = number(&input.value, base_of(&member.ty)).ok()?;
            (value != invented.value).then_some(Given {
                name: &member.name,
                value,
                member,
                first: 0,
            })
        };
        let mut trials = Vec::<(String, _)>::new();
        for inputs in switches {
            let own: Vec<Given> = inputs.iter().filter_map(changed).collect();
            let labels = own.iter().map(|own| format!("{}={}", own.name, own.value));
            let label = labels.collect::<Vec<_>>().join(" ");
            if !own.is_empty() && trials.iter().all(|(known, _)| *known != label) {
                trials.push((label, [self.settings.clone(), own].concat()));
            }
        }
        trials.truncate(MAX_SWITCH_TRIALS);
        trials
    }

    /// Finds what the flags set, and invents the rest.
    pub fn invent_uniforms(&mut self) -> anyhow::Result<()> {
        for setting @ (name, value) in &self.bare.flags.uniform {
            let found = self.find("--uniform", setting)?;
            let given = found.map(|(member, first)| Given {
                name,
                value: value.clone(),
                member,
                first,
            });
            self.settings.extend(given);
        }
        let Some(seed) = self.bare.seed else {
            return Ok(());
        };
        for member in &self.resources().uniforms {
            let is_number = matches!(member.ty, Type::Vector(..) | Type::Matrix(_));
            let initializer = self
                .declaration(member)
                .and_then(|data| data.qualifiers.initializer.as_ref());
            if is_number && initializer.is_none() && !member.name.starts_with("gl_") {
                self.invent_uniform(member, seed);
            }
        }
        Ok(())
    }

    fn invent_uniform(&mut self, member: &Member, seed: u64) {
        let mut is_given = vec![false; member.array_length.unwrap_or(1) as usize];
        for given in self
            .settings
            .iter()
            .filter(|given| std::ptr::eq(given.member, member))
        {
            let count = given.value.split("..").next().unwrap_or_default();
            let count = numbers(count, base_of(&member.ty)).map_or(1, |numbers| numbers.len());
            let elements = count.div_ceil(member.ty.scalar_count() as usize);
            is_given
                .iter_mut()
                .skip(given.first as usize)
                .take(elements)
                .for_each(|own| *own = true);
        }
        let (name, mut listed) = (self.label(member), Vec::new());
        let inventor = Inventor::new(&name, seed, self.extent);
        for element in (0..is_given.len() as u32).filter(|&element| !is_given[element as usize]) {
            let values = match member.name.as_str() {
                "iChannelResolution" => self.picture_size(&format!("iChannel{element}")),
                _ => inventor.values(&member.ty, element),
            };
            let numbers: Vec<String> = values.iter().map(f64::to_string).collect();
            self.commands += &self.set(member, element, &numbers);
            listed.push((element, numbers.join(",")));
        }
        for (element, value) in listed.iter().take(LISTED_ELEMENTS) {
            let subscript = member.array_length.map(|_| format!("[{element}]"));
            self.note(&(name.clone() + &subscript.unwrap_or_default()), value);
        }
        if let [(first, _), .., (last, _)] | [(first @ last, _)] =
            listed.get(LISTED_ELEMENTS..).unwrap_or_default()
        {
            self.note(
                &format!("{name}[{first}..{last}]"),
                "more values of that kind",
            );
        }
    }

    /// SPIR-V need not name its uniforms.
    pub fn label(&self, member: &Member) -> String {
        match member.location {
            Some(location) if member.name.is_empty() => format!("location {location}"),
            _ => member.name.clone(),
        }
    }

    /// The commands that set one element, in each block of an array of blocks.
    fn set(&self, member: &Member, element: u32, numbers: &[String]) -> String {
        let (ty, numbers) = (type_name(&command_type(&member.ty)), numbers.join(" "));
        let subscript = member
            .array_length
            .map(|_| format!("[{element}]"))
            .unwrap_or_default();
        let name = match member.location {
            Some(location) if self.is_spirv() => (location + element).to_string(),
            _ => format!("{}{subscript}", member.name),
        };
        let (command, mut text) = (format!("uniform {ty} {name} {numbers}\n"), String::new());
        let all = &self.resources().uniform_blocks;
        let blocks = member.block.map_or(&[][..], |first| {
            let rest = &all[first as usize..];
            &rest[..rest
                .iter()
                .take_while(|own| own.members == rest[0].members)
                .count()]
        });
        for (index, block) in blocks.iter().enumerate().rev() {
            if self.is_spirv() {
                let offset = member.offset + element * member.array_stride;
                _ = writeln!(
                    text,
                    "block binding {}\nblock offset {offset}",
                    block.binding
                );
                if let Type::Matrix(matrix) = member.ty {
                    let (stride, row_major) =
                        (matrix.stride.unwrap_or(0), u8::from(matrix.row_major));
                    _ = writeln!(
                        text,
                        "block matrix stride {stride}\nblock row major {row_major}"
                    );
                }
            } else if blocks.len() > 1 {
                _ = writeln!(text, "block array index {index}");
            }
            text += &command;
        }
        if blocks.is_empty() { command } else { text }
    }

    /// One number fills a vector or a matrix's diagonal, and a long list goes on into the next
    /// elements of an array.
    pub fn set_given(
        &self,
        Given {
            name,
            value,
            member,
            first,
        }: &Given,
    ) -> anyhow::Result<String> {
        let flag = || format!("--uniform {name}={value}");
        let mut numbers = numbers(value, base_of(&member.ty)).with_context(flag)?;
        let count = command_type(&member.ty).scalar_count() as usize;
        if let [only] = &numbers[..] {
            let is_set = |index: usize| match member.ty {
                Type::Matrix(matrix) => {
                    index / usize::from(matrix.rows) == index % usize::from(matrix.rows)
                }
                _ => true,
            };
            numbers = (0..count)
                .map(|index| {
                    if is_set(index) {
                        only.clone()
                    } else {
                        "0".to_owned()
                    }
                })
                .collect();
        }
        let room = (member.array_length.unwrap_or(1).saturating_sub(*first)) as usize;
        ensure!(
            !numbers.is_empty()
                && numbers.len().is_multiple_of(count)
                && numbers.len() <= room * count,
            "{}: `{name}` is {}a {}, and {} numbers do not fit it",
            flag(),
            if room > 1 {
                "an array, each element "
            } else {
                ""
            },
            type_name(&member.ty),
            numbers.len()
        );
        let elements = (*first..).zip(numbers.chunks(count));
        Ok(elements
            .map(|(element, numbers)| self.set(member, element, numbers))
            .collect())
    }
}
