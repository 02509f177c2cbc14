//! The mistakes that a pass could make, one instruction at a time.

use nir_core::{AluOp, Editor, Inst, Intrinsic, Op, Role, Shader, Swizzled, Value, float};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// Changes an instruction of scalar IR if it is of the right sort.
type Mutation = fn(&mut Editor, Inst, &mut SmallRng) -> Option<()>;

pub const KINDS: [(&str, Mutation); 9] = [
    ("operands", operands),
    ("comparisons", comparisons),
    ("constants", constants),
    ("swizzles", swizzles),
    ("phis", phis),
    ("addresses", addresses),
    ("stores", stores),
    ("signedness", signedness),
    ("lookups", lookups),
];

/// A valid mutant, and the instruction that was changed.
pub fn mutate(
    shader: &Shader,
    mutation: Mutation,
    random: &mut SmallRng,
) -> Option<(Shader, Inst)> {
    let mut insts: Vec<Inst> = shader.entry().all_insts().collect();
    insts.shuffle(random);
    let mut mutant = shader.clone();
    let mut b = mutant.edit(Shader::ENTRY);
    let inst = insts.into_iter().find(|&inst| {
        b.stand_in_for(inst);
        mutation(&mut b, inst, random).is_some()
    })?;
    drop(b);
    let is_new = mutant.to_stable_string() != shader.to_stable_string();
    (is_new && nir_validate::validate(&mutant).is_ok()).then_some((mutant, inst))
}

fn replace(b: &mut Editor, inst: Inst, op: AluOp, operands: &[Swizzled]) -> Option<()> {
    let new = b.alu_sized(op, operands, b[inst].shape.bits);
    b.replace(inst, new);
    Some(())
}

/// Swaps two operands, or takes a value from just before in place of one.
fn operands(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let alu = b.as_alu(inst).filter(|alu| alu.operands().len() > 1)?;
    let (mut sources, last) = (alu.operands().to_vec(), alu.operands().len() - 1);
    let size = |source: Swizzled| b[source.value].shape.bits;
    if (last == 2 || !alu.op.is_commutative())
        && size(sources[last]) == size(sources[last - 1])
        && random.random()
    {
        sources.swap(last, last - 1);
    } else {
        let place = random.random_range(0..=last);
        let earlier = std::iter::successors(b.previous_inst(inst), |&own| b.previous_inst(own));
        let is_alike = |&own: &Value| {
            own != sources[place].value
                && b[own].op == b[sources[place].value].op
                && b[own].shape == b[sources[place].value].shape
        };
        let other = earlier.take(32).find(is_alike)?;
        sources[place] = Swizzled::new(other, sources[place].components());
    }
    replace(b, inst, alu.op, &sources)
}

/// Moves the edge of a comparison, as from `<` to `<=`, or turns it round.
fn comparisons(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    use AluOp::*;
    let alu = b.as_alu(inst)?;
    let pairs = [[FLt, FGe], [ILt, IGe], [ULt, UGe], [FEq, FNeu], [IEq, INe]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&alu.op))?;
    let (opposite, &[x, y]) = (pair[usize::from(alu.op == pair[0])], alu.operands()) else {
        return None;
    };
    match (alu.op, random.random_ratio(2, 3)) {
        (FEq, true) => replace(b, inst, FGe, &[x, y]),
        (IEq, true) if alu.bits > 1 => replace(b, inst, IGe, &[x, y]),
        (_, true) => replace(b, inst, opposite, &[y, x]),
        _ => replace(b, inst, opposite, &[x, y]),
    }
}

/// An integer is off by one. A float is off by one, by a hundredth or a thousandth, or has the other sign.
fn constants(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let alu = b.as_alu(inst)?;
    let mut sources = alu.operands().to_vec();
    let (place, bits) = (0..sources.len())
        .rev()
        .find_map(|place| Some((place, b.splat_constant(sources[place])?)))?;
    let size = b[sources[place].value].shape.bits;
    let changed = if alu.op.operands()[place].is_float()
        || (alu.op == AluOp::Bcsel && size == 32 && float::decode(bits, 32).is_normal())
    {
        let value = float::decode(bits, size);
        let choices = if value == 0.0 {
            [1.0, 0.01, -0.001, -1.0]
        } else {
            [value + 1.0, value * 1.01, value * 0.999, -value]
        };
        float::encode(*choices.choose(random)?, size)
    } else {
        bits.wrapping_add_signed(*[1, -1].choose(random)?)
    };
    sources[place] = b.constant_bits(size, &[changed]).component(0);
    replace(b, inst, alu.op, &sources)
}

/// Reads another component of a vector, or of an input.
fn swizzles(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    if let Op::Intrinsic(Intrinsic::LoadInput(word)) = b[inst].op {
        let neighbour = Op::Intrinsic(Intrinsic::LoadInput(word ^ 1));
        b.all_insts()
            .find(|&own| b[own].op == neighbour && b[own].shape == b[inst].shape)?;
        let other = b.intrinsic(Intrinsic::LoadInput(word ^ 1), &[], b[inst].shape);
        b.replace(inst, other);
        return Some(());
    }
    let is_vector = |&operand: &nir_core::Use| {
        b.takes_swizzle(operand) && b[b.value(operand)].shape.components > 1
    };
    let operand = b.operands(inst).find(is_vector)?;
    let (source, count) = (b.source(operand), b[b.value(operand)].shape.components);
    let component = (source.components()[0] + random.random_range(1..count)) % count;
    b.set_source(
        operand,
        source.value.component(component).broadcast(source.count()),
    );
    Some(())
}

/// Takes one source of a phi from a phi beside it, or from another of its own edges.
fn phis(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let mut sources: Vec<_> = (b[inst].op == Op::Phi).then(|| b.phi_sources(inst).collect())?;
    let place = random.random_range(0..sources.len().max(1));
    let &(block, value) = sources.get(place)?;
    let siblings = (b.phis(b.block_of(inst))).filter(|&own| b[own].shape == b[inst].shape);
    let is_available =
        |&own: &Value| own != value && b.dominance().dominates(b.block_of(own), block);
    let others: Vec<Value> = siblings
        .filter_map(|sibling| b.phi_source(sibling, block))
        .chain(sources.iter().map(|&(_, own)| own))
        .filter(is_available)
        .collect();
    sources[place].1 = *others.choose(random)?;
    b.set_phi_sources(inst, &sources);
    Some(())
}

/// Loads or stores a word or a vector further on.
fn addresses(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let Op::Intrinsic(Intrinsic::Load { space, .. } | Intrinsic::Store(space)) = b[inst].op else {
        return None;
    };
    let operand = b.operand(inst, space.has_slots().into());
    let step = b.int(32, *[4, -4, 16].choose(random)?);
    let moved = b.iadd(b.value(operand), step);
    b.set_value(operand, moved);
    Some(())
}

/// Drops a store or a discard, or stores what the store before has.
fn stores(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let is_store = |op| {
        matches!(
            op,
            Op::Intrinsic(Intrinsic::StoreOutput(_) | Intrinsic::Store(_))
        )
    };
    (is_store(b[inst].op) || b[inst].op == Op::Intrinsic(Intrinsic::Discard)).then_some(())?;
    let mut earlier = std::iter::successors(b.previous_inst(inst), |&own| b.previous_inst(own));
    match earlier
        .find(|&own| is_store(b[own].op))
        .filter(|_| is_store(b[inst].op) && random.random())
    {
        Some(other) => b.set_value(b.operands(inst).last()?, b.arguments(other).last()?),
        None => b.remove(inst),
    }
    Some(())
}

fn signedness(b: &mut Editor, inst: Inst, _: &mut SmallRng) -> Option<()> {
    use AluOp::*;
    let alu = b.as_alu(inst)?;
    let pairs = [
        [ILt, ULt],
        [IGe, UGe],
        [IShr, UShr],
        [IDiv, UDiv],
        [IRem, UMod],
        [IMin, UMin],
        [IMax, UMax],
        [I2F, U2F],
        [F2I, F2U],
        [I2I, U2U],
        [IMulHigh, UMulHigh],
        [IFindMsb, UFindMsb],
    ];
    let pair = pairs.into_iter().find(|pair| pair.contains(&alu.op))?;
    replace(
        b,
        inst,
        pair[usize::from(alu.op == pair[0])],
        alu.operands(),
    )
}

/// Swaps two coordinates, shifts the level or the reference value, or reads another texture.
fn lookups(b: &mut Editor, inst: Inst, random: &mut SmallRng) -> Option<()> {
    let Op::Texture(texture) = b[inst].op else {
        return None;
    };
    let roles: Vec<_> = texture
        .operands()
        .into_iter()
        .zip(b.operands(inst))
        .collect();
    let &((role, count), operand) = roles.choose(random)?;
    let value = b.value(operand);
    let changed = match role {
        Role::Handle => {
            let is_alike = |&own: &Inst| {
                matches!(b[own].op, Op::Texture(other) if other.kind == texture.kind)
                    && b.argument(own, 0) != value
            };
            let earlier = std::iter::successors(b.previous_inst(inst), |&own| b.previous_inst(own));
            b.argument(earlier.take(4096).find(is_alike)?, 0)
        }
        _ if count > 1 => b.mov(Swizzled::new(value, &[1, 0, 2, 3][..count.into()])),
        Role::Lod
            if matches!(
                texture.op,
                nir_core::TextureOp::Fetch | nir_core::TextureOp::Size
            ) =>
        {
            let one = b.word(1);
            b.iadd(value, one)
        }
        _ => {
            let half = b.float(32, 0.5);
            b.fadd(value, half)
        }
    };
    b.set_value(operand, changed);
    Some(())
}
