//! All that a module declares outside its functions.

mod controls;
mod decoration;
mod pointers;
mod primitives;
mod support;
mod types;
mod variables;

use std::cell::Cell;

use hashbrown::HashMap;
use nir_builtins::{Folder, Term};
use nir_core::limits::MAX_INSTRUCTIONS;
use nir_core::{Base, Shader, ShaderInfo, Stage, Type};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op, StorageClass};

use crate::compute::Data;
use crate::error::{Result, bail, ensure};
use crate::read::{Id, Instruction};
use decoration::Annotations;
pub(crate) use pointers::Pointee;
pub(crate) use types::Declared;
pub(crate) use variables::Root;

/// How many scalars all values together may have.
const MAX_WORK: usize = 8 * MAX_INSTRUCTIONS;

pub(crate) struct EntryPoint<'i> {
    pub stage: Stage,
    pub name: &'i str,
    instruction: &'i Instruction,
}

impl<'i> EntryPoint<'i> {
    pub fn of(instruction: &'i Instruction) -> Option<Self> {
        let stage = match instruction.operands().first()? {
            Operand::ExecutionModel(ExecutionModel::Vertex) => Stage::Vertex,
            Operand::ExecutionModel(ExecutionModel::TessellationControl) => Stage::TessControl,
            Operand::ExecutionModel(ExecutionModel::TessellationEvaluation) => {
                Stage::TessEvaluation
            }
            Operand::ExecutionModel(ExecutionModel::Geometry) => Stage::Geometry,
            Operand::ExecutionModel(ExecutionModel::Fragment) => Stage::Fragment,
            Operand::ExecutionModel(ExecutionModel::GLCompute) => Stage::Compute,
            _ => return None,
        };
        Some(Self {
            stage,
            name: instruction.string(),
            instruction,
        })
    }
}

#[derive(Default)]
pub(crate) struct Module<'i> {
    pub entry: Id,
    /// The GPU whose expansions and undefined results the code has.
    pub target: nir_core::Target,
    pub annotations: Annotations<'i>,
    modes: controls::Modes,
    types: HashMap<Id, Declared>,
    /// It holds the scalars of `constants`.
    pub folder: Folder,
    pub constants: HashMap<Id, Data>,
    /// Those of the constants that are `OpUndef`.
    pub undefined: hashbrown::HashSet<Id>,
    /// Each variable, and the type that it holds.
    pub variables: HashMap<Id, (Root, Type)>,
    /// The variables that have an initializer, with its id.
    pub initialized: Vec<(Id, Id)>,
    /// The private variables that stand for the built-in ones of subgroups.
    pub subgroup_variables: Vec<(nir_core::BuiltIn, nir_core::Variable)>,
    /// It has an instruction on subgroups.
    pub has_subgroups: bool,
    /// The storage classes whose pointers are values.
    addressed: Vec<StorageClass>,
    /// The type of each result.
    result_types: HashMap<Id, Id>,
    /// From `OpFunction` to just before `OpFunctionEnd`.
    pub functions: HashMap<Id, &'i [Instruction]>,
    /// The texts of `OpString` and `OpExtInstImport`.
    pub strings: HashMap<Id, &'i str>,
    /// The index among the shader's files of each `OpString` that an `OpLine` names.
    pub files: HashMap<Id, u16>,
    work: Cell<usize>,
}

impl<'i> Module<'i> {
    pub fn new(
        instructions: &'i [Instruction],
        entry: &str,
        specializations: &[(u32, u64)],
        shader: &mut Shader,
    ) -> Result<Self> {
        let stage = shader.stage;
        let Some(entry) = instructions
            .iter()
            .filter_map(EntryPoint::of)
            .find(|own| own.stage == stage && own.name == entry)
        else {
            bail!("the module has no {stage} entry point `{entry}`");
        };
        let first_function = instructions
            .iter()
            .position(|instruction| instruction.op() == Op::Function);
        let (declarations, code) =
            instructions.split_at(first_function.unwrap_or(instructions.len()));
        let id = entry.instruction.id(1)?;
        for instruction in declarations {
            instruction.blame(support::check(instruction, id))?;
        }
        let mut module = Self {
            entry: id,
            annotations: Annotations::new(declarations)?,
            modes: controls::Modes::new(declarations, id, &mut shader.info)?,
            has_subgroups: code.iter().any(crate::function::is_group_instruction),
            addressed: pointers::addressed_classes(declarations),
            result_types: (instructions.iter())
                .filter_map(|own| Some((own.result(), own.result_type()?)))
                .collect(),
            ..Self::default()
        };
        if let Some((unknown, _)) = specializations
            .iter()
            .find(|(id, _)| !module.annotations.has_specialization(*id))
        {
            bail!("the module has no specialization constant {unknown}");
        }
        for (index, file) in (0..=u16::MAX).zip(crate::inspect::line_files(instructions)) {
            module.files.insert(file.result(), index);
            shader.info.files.push(file.string().to_owned());
        }
        let interface = entry.instruction.ids().skip(1).collect();
        for instruction in declarations {
            let result = match instruction.op() {
                Op::Variable => module.variable(instruction, &interface, shader),
                _ => module.declaration(instruction, specializations),
            };
            instruction.blame(result)?;
        }
        module.execution_modes(declarations, &mut shader.info)?;
        for function in code.split(|instruction| instruction.op() == Op::FunctionEnd) {
            let start = function
                .iter()
                .position(|instruction| instruction.op() == Op::Function);
            module
                .functions
                .extend(start.map(|start| (function[start].result(), &function[start..])));
        }
        Ok(module)
    }

    fn declaration(
        &mut self,
        instruction: &'i Instruction,
        specializations: &[(u32, u64)],
    ) -> Result<()> {
        let id = instruction.result();
        match (instruction.op(), instruction.result_type()) {
            (Op::String | Op::ExtInstImport, _) => {
                _ = self.strings.insert(id, instruction.string())
            }
            // Outside functions there is only debug information.
            (Op::ExtInst, _) => {}
            // The pointer's own declaration takes this one's place.
            (Op::TypeForwardPointer, _) => {
                self.types.insert(
                    instruction.id(0)?,
                    Declared::Pointer(StorageClass::PhysicalStorageBuffer, 0),
                );
            }
            (Op::DecorationGroup, _) => bail!("decoration groups are not supported"),
            (_, Some(ty)) => {
                let specialization = self.annotations.of(id).specialization;
                let given = specializations
                    .iter()
                    .rfind(|(own, _)| Some(*own) == specialization)
                    .map(|&(_, bits)| bits);
                let constant = self.constant(instruction, self.value_type(ty)?, given)?;
                self.constants.insert(id, constant);
                (self.undefined).extend((instruction.op() == Op::Undef).then_some(id));
            }
            _ if id != 0 => {
                let declared = self.declare_type(instruction)?;
                ensure!(
                    matches!(
                        self.types.insert(id, declared),
                        None | Some(Declared::Pointer(_, 0))
                    ),
                    "%{id} is defined twice"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn constant(&self, instruction: &Instruction, ty: &Type, given: Option<u64>) -> Result<Data> {
        self.spend(ty.scalar_count())?;
        let own = match instruction.op() {
            Op::ConstantNull | Op::Undef => return Data::zero(&self.folder, ty),
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::Constant | Op::SpecConstant => {
                instruction.literals().next().unwrap_or(0)
            }
            _ => {
                let operands = instruction
                    .ids()
                    .map(|id| self.constant_data(id).cloned())
                    .collect::<Result<Vec<_>>>()?;
                let controls = self.constant_controls(instruction.result(), ty);
                return controls.compute(&self.folder, (instruction, None), ty, &operands);
            }
        };
        let (Type::Vector(scalar, 1), bits) = (ty, given.unwrap_or(own)) else {
            bail!("a constant of the type {ty} needs constituents")
        };
        let bits = if scalar.base == Base::Bool {
            u64::from(bits != 0)
        } else {
            bits
        };
        Data::from_terms(ty, &[Term::constant(&self.folder, *scalar, &[bits])])
    }

    pub fn constant_data(&self, id: Id) -> Result<&Data> {
        let Some(data) = self.constants.get(&id) else {
            bail!("%{id} is not defined, or is the wrong kind of thing")
        };
        self.spend(data.ty.scalar_count())?;
        Ok(data)
    }

    /// The bits of a constant's scalars.
    pub fn constant_bits(&self, id: Id) -> Result<Vec<u64>> {
        let terms = self.constant_data(id)?.terms(&self.folder);
        Ok(terms
            .into_iter()
            .flat_map(|term| self.folder.components(term))
            .collect())
    }

    /// A constant that is a count or an index.
    pub fn constant_word(&self, id: Id) -> Result<u32> {
        match self.constant_bits(id)?[..] {
            [bits] => Ok(u32::try_from(bits).unwrap_or(u32::MAX)),
            _ => bail!("%{id} must be one integer"),
        }
    }

    /// Counts scalars that are about to be handled, since few instructions can stand for many.
    pub fn spend(&self, scalars: u32) -> Result<()> {
        self.work.set(self.work.get() + scalars as usize);
        ensure!(
            self.work.get() <= MAX_WORK,
            "the shader passes the limit of {MAX_INSTRUCTIONS} instructions"
        );
        Ok(())
    }

    fn execution_modes(&self, declarations: &[Instruction], info: &mut ShaderInfo) -> Result<()> {
        for instruction in declarations {
            let [Operand::IdRef(entry), Operand::ExecutionMode(mode), ..] = *instruction.operands()
            else {
                continue;
            };
            match mode {
                _ if entry != self.entry => {}
                ExecutionMode::OriginUpperLeft => info.origin_upper_left = true,
                ExecutionMode::PixelCenterInteger => info.pixel_center_integer = true,
                ExecutionMode::EarlyFragmentTests => info.early_fragment_tests = true,
                ExecutionMode::LocalSize => {
                    info.workgroup_size = Some([0, 1, 2].map(|axis| instruction.literal(axis)))
                }
                ExecutionMode::LocalSizeId => {
                    let sizes = instruction.ids().skip(1).map(|id| self.constant_word(id));
                    info.workgroup_size = instruction
                        .blame(sizes.collect::<Result<Vec<_>>>())?
                        .try_into()
                        .ok();
                }
                _ if let Some(layout) = primitives::layout(mode, instruction.literal(0)) => {
                    if let Err(what) = info.primitives.merge(&layout) {
                        bail!("two execution modes disagree on the {what}");
                    }
                }
                // `Modes` has the float controls, and `support` lists the rest.
                _ => {}
            }
        }
        let overrides = |id: &Id| {
            self.annotations.of(*id).builtin == Some(BuiltIn::WorkgroupSize)
                && self.constants.contains_key(id)
        };
        if let Some(size) = declarations.iter().map(Instruction::result).find(overrides) {
            let size: Option<[u64; 3]> = self.constant_bits(size)?.try_into().ok();
            info.workgroup_size = size.map(|size| size.map(|length| length as u32));
        }
        Ok(())
    }
}
