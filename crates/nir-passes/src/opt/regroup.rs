//! Regroups sums of products so that they take fewer instructions.

use nir_core::limits::recurse;
use nir_core::methods::Rewrites;
use nir_core::{Alu, AluOp, Editor, Freedoms, Function, IntoSource, Swizzled, Value};

use crate::Context;

const NEEDS: Freedoms =
    (Freedoms::REASSOCIATE.union(Freedoms::CONTRACT)).union(Freedoms::SIGNED_ZERO);

/// An operation that may be regrouped.
fn free(function: &Function, value: Value, ops: &[AluOp]) -> Option<Alu> {
    let alu = function.as_alu(value)?;
    (ops.contains(&alu.op) && alu.freedoms.contains(NEEDS)).then_some(alu)
}

/// One that only `user` reads, whole and in the same block.
fn private(function: &Function, user: &Alu, view: Swizzled, ops: &[AluOp]) -> Option<Alu> {
    free(function, view.value, ops).filter(|_| {
        view.is_whole(function)
            && function.is_used_once(view.value)
            && function.block_of(view.value) == function.block_of(user.inst)
    })
}

const SUMS: &[AluOp] = &[AluOp::FAdd, AluOp::FSub];

/// A tree of sums, taken apart.
#[derive(Default)]
struct Terms {
    /// Each with whether it is subtracted.
    products: Vec<(Swizzled, bool)>,
    others: Vec<(Swizzled, bool)>,
    /// The sums of two products, one of which cannot be fused.
    clashes: usize,
    sums: Vec<Value>,
}

impl Terms {
    fn gather(&mut self, function: &Function, sum: &Alu, is_negated: bool) {
        self.sums.push(sum.inst);
        let mut products = 0;
        for (side, &view) in sum.operands().iter().enumerate() {
            let is_negated = is_negated != (side == 1 && sum.op == AluOp::FSub);
            if let Some(inner) = private(function, sum, view, SUMS) {
                recurse(|| self.gather(function, &inner, is_negated));
            } else if private(function, sum, view, &[AluOp::FMul]).is_some() {
                self.products.push((view, is_negated));
                products += 1;
            } else {
                self.others.push((view, is_negated));
            }
        }
        self.clashes += usize::from(products == 2);
    }
}

/// Turns `a * b + c * d + e` into `e + a * b + c * d`, in which both products can be fused.
pub fn opt_regroup_sums(editor: &mut Editor, context: &mut Context) {
    if context.target.optimizer.rewrites != Rewrites::Standard {
        return;
    }
    let mut is_seen = cranelift_entity::EntitySet::new();
    // From the end, the root of a tree comes first.
    let insts: Vec<Value> = editor.all_insts().collect();
    for inst in insts.into_iter().rev() {
        let root =
            (editor.is_live(inst) && !is_seen.contains(inst)).then(|| free(editor, inst, SUMS));
        let Some(root) = root
            .flatten()
            .filter(|root| context.target.float(root.bits).ffma)
        else {
            continue;
        };
        let mut terms = Terms::default();
        terms.gather(editor, &root, false);
        is_seen.extend(terms.sums.iter().copied());
        let reason = "in this order, more of the products can be fused";
        if terms.clashes <= usize::from(terms.others.is_empty())
            || !context.permit(editor[inst].position, "products last", reason)
        {
            continue;
        }
        editor.stand_in_for(inst);
        for &sum in &terms.sums {
            editor.freedoms &= editor[sum].freedoms;
        }
        let mut all = terms.others.into_iter().chain(terms.products);
        let (mut sum, is_negated) = all.next().expect("a sum has terms");
        if is_negated {
            sum = editor.fneg(sum).into_source(editor);
        }
        for (term, is_negated) in all {
            let next = editor.alu(SUMS[usize::from(is_negated)], &[sum, term]);
            sum = next.into_source(editor);
        }
        editor.replace(inst, sum);
        for view in root.operands() {
            editor.remove_if_unused(view.value);
        }
    }
}

/// The columns of a matrix with the scalars that they are multiplied by, if a sum is such a product.
fn columns(function: &Function, sum: &Alu) -> Option<Vec<(Swizzled, Swizzled)>> {
    let (mut found, mut rest) = (Vec::new(), *sum);
    let column = |user: &Alu, view| {
        let product = private(function, user, view, &[AluOp::FMul])?;
        let (column, scalar) = (product.operands()[0], product.operands()[1]);
        let is_scalar = scalar == scalar.component(0).broadcast(scalar.count());
        is_scalar.then(|| (column, scalar.component(0)))
    };
    while found.len() < 3 {
        found.insert(0, column(&rest, rest.operands()[1])?);
        match private(function, &rest, rest.operands()[0], &[AluOp::FAdd]) {
            Some(inner) => rest = inner,
            None => {
                found.insert(0, column(&rest, rest.operands()[0])?);
                return Some(found);
            }
        }
    }
    None
}

/// Computes `(A * B) * v` as `A * (B * v)`, if nothing else uses `A * B`.
fn regroup_chain(b: &mut Editor, context: &mut Context, sum: &Alu) -> Option<Value> {
    let goes_on = |(user, _)| {
        let next =
            free(b, user, &[AluOp::FAdd]).filter(|next| next.operands()[0].value == sum.inst);
        next.is_some_and(|next| columns(b, &next).is_some())
    };
    let outer = columns(b, sum).filter(|_| !b.inst_uses(sum.inst).any(goes_on))?;
    let inner = outer.iter().map(|&(column, _)| {
        let is_private = column.is_whole(b) && b.is_used_once(column.value);
        let alu = free(b, column.value, &[AluOp::FAdd]).filter(|_| is_private)?;
        // A product from outside a loop is made only once.
        columns(b, &alu).filter(|_| b.block_of(alu.inst) == b.block_of(sum.inst))
    });
    let inner: Vec<_> = inner.collect::<Option<_>>()?;
    let matrix = |own: &[(Swizzled, Swizzled)]| Vec::from_iter(own.iter().map(|pair| pair.0));
    let left = matrix(&inner[0]);
    let reason = "two products with a vector cost less than one of two matrices";
    if inner.iter().any(|own| matrix(own) != left)
        || !context.permit(b.position, "vector first", reason)
    {
        return None;
    }
    let sum_of_products = |b: &mut Editor, pairs: &[(Swizzled, Swizzled)]| {
        let first = b.fmul(pairs[0].0, pairs[0].1);
        pairs[1..].iter().fold(first, |sum, &(x, y)| {
            let product = b.fmul(x, y);
            b.fadd(sum, product)
        })
    };
    let mut pairs = Vec::new();
    for (row, &column) in left.iter().enumerate() {
        let factors = inner
            .iter()
            .zip(&outer)
            .map(|(own, (_, scalar))| (own[row].1, *scalar));
        let scalar = sum_of_products(b, &factors.collect::<Vec<_>>());
        pairs.push((column, scalar.component(0).broadcast(column.count())));
    }
    Some(sum_of_products(b, &pairs))
}

/// It runs before vectors are split.
pub fn opt_matrix_chains(editor: &mut Editor, context: &mut Context) {
    if context.target.optimizer.rewrites != Rewrites::Standard {
        return;
    }
    editor.for_each_inst(|b, mut inst| {
        while let Some(sum) = free(b, inst, &[AluOp::FAdd]).filter(|sum| sum.shape.components > 1)
            && let Some(regrouped) = regroup_chain(b, context, &sum)
        {
            b.replace(inst, regrouped);
            (sum.operands().iter()).for_each(|view| b.remove_if_unused(view.value));
            inst = regrouped;
            b.stand_in_for(inst);
        }
    });
}
