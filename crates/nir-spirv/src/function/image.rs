//! The instructions on textures and images.

use nir_core::{AtomicOp, Role, Swizzled, Texture, TextureKind, TextureOp, Type, Value};
use rspirv::dr::Operand;
use rspirv::spirv::{ImageOperands, Op};

use super::Translator;
use crate::compute::Data;
use crate::error::{Result, bail, ensure};
use crate::read::Instruction;

/// The scalars of each operand. There may be more than are needed.
type Operands = Vec<(Role, Vec<Swizzled>)>;

/// The optional operands, in the order in which they follow their mask.
const OPTIONAL: [(ImageOperands, Role); 8] = [
    (ImageOperands::BIAS, Role::Lod),
    (ImageOperands::LOD, Role::Lod),
    (ImageOperands::GRAD, Role::GradientX),
    (ImageOperands::GRAD, Role::GradientY),
    (ImageOperands::CONST_OFFSET, Role::Offset),
    (ImageOperands::OFFSET, Role::Offset),
    (ImageOperands::CONST_OFFSETS, Role::Offset),
    (ImageOperands::SAMPLE, Role::Lod),
];

fn kind_of(image: &Data) -> Result<TextureKind> {
    let (Type::Sampler(kind) | Type::Image(kind) | Type::Texture(kind)) = image.ty else {
        bail!("expected an image, found {}", image.ty)
    };
    Ok(kind)
}

impl Translator<'_, '_> {
    pub(super) fn image(&mut self, instruction: &Instruction) -> Result<Value> {
        let mask = instruction.operands().iter().find_map(|operand| {
            if let Operand::ImageOperands(mask) = operand {
                Some(*mask)
            } else {
                None
            }
        });
        let mask = mask.unwrap_or(ImageOperands::NONE);
        for (flag, name) in [
            (ImageOperands::MIN_LOD, "MinLod"),
            (ImageOperands::OFFSETS, "Offsets"),
        ] {
            ensure!(!mask.contains(flag), "the operand {name} is not supported");
        }
        let image = self.value(instruction.id(0)?)?;
        let (name, is_storage) = (instruction.name(), matches!(image.ty, Type::Image(_)));
        let (compares, coordinate) = (name.contains("Dref"), Some(Role::Coordinate));
        let lookup: &[_] = if compares {
            &[coordinate, Some(Role::Reference)]
        } else {
            &[coordinate]
        };
        let (op, required): (_, &[Option<Role>]) = match instruction.op() {
            Op::ImageFetch => (TextureOp::Fetch, lookup),
            Op::ImageRead => (TextureOp::ImageLoad, lookup),
            Op::ImageWrite => (TextureOp::ImageStore, &[coordinate, Some(Role::Data)]),
            Op::ImageGather => (
                TextureOp::Gather(self.module.constant_word(instruction.id(2)?)?.min(3) as u8),
                &[coordinate, None],
            ),
            Op::ImageDrefGather => (TextureOp::Gather(0), lookup),
            Op::ImageQuerySize => (
                if is_storage {
                    TextureOp::ImageSize
                } else {
                    TextureOp::Size
                },
                &[],
            ),
            Op::ImageQuerySizeLod => (TextureOp::Size, &[Some(Role::Lod)]),
            Op::ImageQueryLod => (TextureOp::QueryLod, lookup),
            Op::ImageQueryLevels => (TextureOp::Levels, &[]),
            Op::ImageQuerySamples if is_storage => (TextureOp::ImageSamples, &[]),
            Op::ImageQuerySamples => (TextureOp::Samples, &[]),
            _ if !name.starts_with("ImageSample") || !name.ends_with("Lod") => {
                bail!("this instruction is not supported")
            }
            _ if mask.contains(ImageOperands::BIAS) => (TextureOp::SampleBias, lookup),
            _ if mask.contains(ImageOperands::LOD) => (TextureOp::SampleLod, lookup),
            _ if mask.contains(ImageOperands::GRAD) => (TextureOp::SampleGrad, lookup),
            _ => (TextureOp::Sample, lookup),
        };
        let optional = OPTIONAL
            .iter()
            .filter(|(flag, _)| mask.contains(*flag))
            .map(|&(_, role)| Some(role));
        let mut given = vec![(Role::Handle, image.scalars.to_vec())];
        for (role, id) in required
            .iter()
            .copied()
            .chain(optional)
            .zip(instruction.ids().skip(1))
        {
            let scalars = self.value(id)?.scalars.to_vec();
            given.extend(role.map(|role| (role, scalars)));
        }
        let kind = kind_of(&image)?;
        let kind = if op == TextureOp::Fetch || required.is_empty() {
            kind
        } else {
            TextureKind {
                shadow: compares,
                ..kind
            }
        };
        if name.contains("Proj") {
            self.project(&mut given, kind)?;
        }
        let texture = Texture {
            op,
            kind,
            offset: given.iter().any(|(role, _)| *role == Role::Offset),
        };
        if !mask.contains(ImageOperands::CONST_OFFSETS) {
            return self.texture(texture, &given);
        }
        // Each offset asks for one texel, which a gather puts in its last component.
        let offsets = given.pop().map(|(_, scalars)| scalars).unwrap_or_default();
        ensure!(
            offsets.len() == 8 && matches!(op, TextureOp::Gather(_)),
            "ConstOffsets are the four offsets of a gather"
        );
        let mut texels = Vec::new();
        for offset in offsets.chunks(2) {
            given.push((Role::Offset, offset.to_vec()));
            texels.push(self.texture(texture, &given)?.component(3));
        }
        Ok(self.b.vec(&texels))
    }

    /// Divides the coordinates and the reference value by the component after the coordinates.
    fn project(&mut self, given: &mut Operands, kind: TextureKind) -> Result<()> {
        let axes = usize::from(kind.axes());
        let Some(&divisor) = given[1].1.get(axes) else {
            bail!("the coordinates have no divisor")
        };
        for (_, scalars) in given
            .iter_mut()
            .filter(|(role, _)| matches!(role, Role::Coordinate | Role::Reference))
        {
            *scalars = scalars
                .iter()
                .take(axes)
                .map(|&scalar| self.b.fdiv(scalar, divisor).component(0))
                .collect();
        }
        Ok(())
    }

    fn texture(&mut self, texture: Texture, given: &Operands) -> Result<Value> {
        let mut operands = Vec::new();
        for (role, count) in texture.operands() {
            let mut scalars = given
                .iter()
                .rfind(|(own, _)| *own == role)
                .map(|(_, scalars)| scalars.clone())
                .unwrap_or_default();
            ensure!(
                scalars.len() >= count.into() || matches!(role, Role::Lod | Role::Data),
                "the operand {role:?} needs {count} components"
            );
            scalars.resize_with(count.into(), || self.b.word(0).component(0));
            operands.push(self.b.vec(&scalars));
        }
        Ok(self.b.texture(texture, &operands))
    }

    pub(super) fn image_atomic(
        &mut self,
        texel: &Instruction,
        op: AtomicOp,
        data: &[Value],
    ) -> Result<Value> {
        let image = self.load(&self.pointer(texel.id(0)?)?)?;
        let mut given = vec![(Role::Handle, image.scalars.to_vec())];
        for (role, id) in [Role::Coordinate, Role::Lod]
            .into_iter()
            .zip(texel.ids().skip(1))
        {
            given.push((role, self.value(id)?.scalars.to_vec()));
        }
        given.extend(
            [Role::Data, Role::Expected]
                .into_iter()
                .zip(data.iter().map(|value| vec![value.component(0)])),
        );
        self.texture(
            Texture {
                op: TextureOp::ImageAtomic(op),
                kind: kind_of(&image)?,
                offset: false,
            },
            &given,
        )
    }
}
