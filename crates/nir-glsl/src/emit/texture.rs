//! Texture and image functions: sorts their arguments into the operands of an instruction.

use nir_core::{Dimension, IntoSource, Role, Stage, Swizzled, Texture, TextureOp, Type, Value};
use smallvec::SmallVec;

use super::{Emitter, Vector, Vectors};
use crate::builtin::{Lookup, Offsets};
use crate::tree::{Argument, Expression};
use crate::types;

type Operands = SmallVec<[(Role, Swizzled); 8]>;

fn first(source: Swizzled, count: u8) -> Swizzled {
    source.select(&[0, 1, 2, 3][..count.into()])
}

impl Emitter<'_, '_> {
    /// An operand that is not given, which is a level, is 0.
    fn texture_instruction(&mut self, texture: Texture, given: &Operands) -> Value {
        let operand = |(role, count)| match given.iter().rfind(|(own, _)| *own == role) {
            Some(&(_, source)) => self.b.materialize(first(source, count)),
            None => self.b.word(0),
        };
        let operands: SmallVec<[Value; 8]> = texture.operands().into_iter().map(operand).collect();
        self.b.texture(texture, &operands)
    }

    fn texture_result(&self, result: Value, node: &Expression) -> Option<Vector> {
        let source = first(result.into_source(&self.b), node.ty.scalar_count() as u8);
        types::scalar(&node.ty).map(|scalar| Vector { source, scalar })
    }

    pub(super) fn texture(
        &mut self,
        lookup: Lookup,
        node: &Expression,
        arguments: &[Argument],
        values: &[Vector],
    ) -> Vector {
        let (Type::Sampler(kind) | Type::Texture(kind)) = arguments[0].ty else {
            unreachable!("the first argument is a sampler")
        };
        let mut rest = values.iter().map(|vector| vector.source);
        let (mut op, mut given) = (lookup.op, Operands::new());
        given.extend(rest.next().map(|handle| (Role::Handle, handle)));
        if !matches!(op, TextureOp::Size | TextureOp::Levels)
            && let Some(mut position) = rest.next()
        {
            if lookup.projective {
                let last = position.count() - 1;
                position = self
                    .b
                    .fdiv(first(position, last), position.component(last))
                    .into_source(&self.b);
            }
            given.push((Role::Coordinate, position));
            if kind.shadow && op != TextureOp::QueryLod {
                let index = (kind.axes() + u8::from(kind.array)).max(2);
                let reference = if index < position.count() {
                    Some(position.component(index))
                } else {
                    rest.next()
                };
                given.extend(reference.map(|reference| (Role::Reference, reference)));
            }
        }
        let has_level = !matches!(kind.dimension, Dimension::Rect | Dimension::Buffer);
        let roles: &[Role] = match op {
            TextureOp::SampleLod | TextureOp::Fetch | TextureOp::Size if has_level => &[Role::Lod],
            TextureOp::SampleGrad => &[Role::GradientX, Role::GradientY],
            _ => &[],
        };
        given.extend(roles.iter().copied().zip(&mut rest));
        match op {
            TextureOp::SampleBias => given.extend(rest.next_back().map(|bias| (Role::Lod, bias))),
            TextureOp::Gather(_) if lookup.trailing => {
                let component = self
                    .node(arguments[arguments.len() - 1].expression)
                    .value
                    .as_ref();
                op = TextureOp::Gather(component.map_or(0, |scalars| scalars[0] as u8));
                rest.next_back();
            }
            // Only a fragment has neighbours to choose a level by.
            TextureOp::Sample if self.linked.stage != Stage::Fragment => op = TextureOp::SampleLod,
            _ => {}
        }
        let texture = Texture {
            op,
            kind,
            offset: lookup.offsets != Offsets::None,
        };
        let result = if lookup.offsets == Offsets::Four {
            // Each offset asks for one texel, which a gather puts in its last component.
            let gather = |offset| {
                given.push((Role::Offset, offset));
                self.texture_instruction(texture, &given).component(3)
            };
            let texels: SmallVec<[_; 4]> = rest.map(gather).collect();
            self.b.vec(&texels)
        } else {
            given.extend(rest.map(|offset| (Role::Offset, offset)));
            self.texture_instruction(texture, &given)
        };
        self.texture_result(result, node)
            .expect("a lookup has a result")
    }

    pub(super) fn image(
        &mut self,
        op: TextureOp,
        node: &Expression,
        image: &Type,
        values: &[Vector],
    ) -> Vectors {
        let Type::Image(kind) = *image else {
            unreachable!("the first argument is an image")
        };
        let texture = Texture {
            op,
            kind,
            offset: false,
        };
        let mut roles: SmallVec<[_; 8]> =
            texture.operands().iter().map(|&(role, _)| role).collect();
        // GLSL gives the word that is compared before the new one.
        if let [.., data, expected @ Role::Expected] = &mut roles[..] {
            std::mem::swap(data, expected);
        }
        let given = roles
            .into_iter()
            .zip(values.iter().map(|vector| vector.source))
            .collect();
        let result = self.texture_instruction(texture, &given);
        self.texture_result(result, node).into_iter().collect()
    }
}
